"""What is compared: the kernels, the ways to build them and the tools that run them."""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path

BENCHMARKS = Path(__file__).resolve().parent.parent
KERNELS = {path.stem: path for path in sorted((BENCHMARKS / "kernels").glob("*.cu"))}


class SetupError(Exception):
    """Stops the whole command, with a message that names the remedy."""


class Variant(Enum):
    """One way to compile every kernel. The value names its folder."""

    CLANG = "clang"
    NVCC = "nvcc"
    CUDASAN = "cudasan"
    NVCC_SANITIZE = "nvcc-sanitize"


@dataclass(frozen=True)
class Tool:
    """One column of the table."""

    name: str
    title: str
    variant: Variant
    # The command that runs the program, if it does not run alone.
    launcher: tuple[str, ...] = ()
    # Matches the report of a planted overflow. None if the tool checks nothing.
    report: str | None = None
    # A peer may time out or miss a plant without failing the run.
    is_peer: bool = False


_MEMCHECK = ("compute-sanitizer", "--tool", "memcheck", "--error-exitcode", "1")
_MEMCHECK_REPORT = r"^=+ Invalid .*\b(write|atomic|access)\b"
_CUDASAN_REPORT = r"^SUMMARY: CudaSanitizer: global-buffer-overflow "

BASELINE = Tool("clang", "Clang", Variant.CLANG)
TOOLS = (
    BASELINE,
    Tool("nvcc", "nvcc", Variant.NVCC, is_peer=True),
    Tool("cudasan", "cudasan", Variant.CUDASAN, report=_CUDASAN_REPORT),
    Tool("memcheck", "compute-sanitizer", Variant.NVCC, _MEMCHECK, _MEMCHECK_REPORT, is_peer=True),
    Tool("memcheck-compiled", "compute-sanitizer, `--sanitize` build", Variant.NVCC_SANITIZE,
         _MEMCHECK, _MEMCHECK_REPORT, is_peer=True),
)


@dataclass(frozen=True)
class Folder:
    """The layout of a build, which holds all that measuring needs and can be moved."""

    root: Path

    @property
    def libraries(self) -> Path:
        return self.root / "lib"

    def program(self, variant: Variant, kernel: str) -> Path:
        return self.root / variant.value / kernel

    def stamp(self, variant: Variant, kernel: str) -> Path:
        """Says how the program was built. It exists only if that build succeeded."""
        return self.root / variant.value / f"{kernel}.json"
