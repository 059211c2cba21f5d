"""What is compared: the kernels, the ways to build them and the tools that run them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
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
    CUDA_BOUNDS = "cuda-bounds"
    CUDA_ADDRESS = "cuda-address"
    CUDA_THREAD = "cuda-thread"
    BOTH = "cuda-address,cuda-thread"
    NVCC_SANITIZE = "nvcc-sanitize"

    @property
    def is_cudasan(self) -> bool:
        """If so, the value is also the argument of -fsanitize=."""
        return self.value.startswith("cuda-")


class Plant(Enum):
    """A bug that every program has on request."""

    OVERFLOW = "overflow"
    UNINIT = "uninit"

    @property
    def flag(self) -> str:
        return f"--plant-{self.value}"


@dataclass(frozen=True, eq=False)
class Tool:
    """One column of the table."""

    name: str
    variant: Variant
    # The command that runs the program, if it does not run alone.
    launcher: tuple[str, ...] = ()
    # For each bug that the tool looks for, what matches its report.
    reports: Mapping[Plant, str] = field(default_factory=dict)
    # A peer may time out or miss a plant without failing the run.
    is_peer: bool = False
    # Added to CUDASAN_OPTIONS.
    options: str = ""
    # Given to the program.
    arguments: tuple[str, ...] = ()
    # Empty if the chart leaves it out.
    chart_label: str = ""


@dataclass(frozen=True)
class DeletedBarrier:
    """A kernel less one of its barriers, all of which are needed."""

    kernel: str
    line: int

    @property
    def name(self) -> str:
        return f"{self.kernel}-without-line-{self.line}"

    def source(self) -> str:
        lines = KERNELS[self.kernel].read_text().split("\n")
        lines[self.line - 1] = ""
        return "\n".join(lines)


def deleted_barriers(kernels: Iterable[str]) -> list[DeletedBarrier]:
    return [DeletedBarrier(kernel, number) for kernel in kernels
            for number, line in enumerate(KERNELS[kernel].read_text().split("\n"), 1)
            if line.strip() == "__syncthreads();"]


# The table counts these as missed, but the run does not fail. CUB's scan only adds its input up,
# as it also does with the unwritten tail of a tile.
BLIND_SPOTS = {("cub-scan", Plant.UNINIT)}


def _compute_sanitizer(tool: str) -> tuple[str, ...]:
    return ("compute-sanitizer", "--tool", tool, "--error-exitcode", "1")


_MEMCHECK = _compute_sanitizer("memcheck")
_MEMCHECK_REPORTS = {Plant.OVERFLOW: r"^=+ Invalid .*\b(write|atomic|access)\b"}
_INITCHECK_REPORTS = {Plant.UNINIT: r"^=+ Uninitialized __global__ memory read\b"}
_BOUNDS_REPORTS = {Plant.OVERFLOW: r"^SUMMARY: CudaSanitizer: global-buffer-overflow "}
_UNINIT_REPORTS = {Plant.UNINIT: r"^SUMMARY: CudaSanitizer: uninitialized-read "}
RACE_REPORT = r"^SUMMARY: CudaSanitizer: shared-race "

BASELINE = Tool("clang", Variant.CLANG)
RACE_FINDER = Tool("cuda-thread", Variant.CUDA_THREAD, chart_label="cuda-thread")
TOOLS = (
    BASELINE,
    Tool("nvcc", Variant.NVCC, is_peer=True),
    Tool("cuda-bounds", Variant.CUDA_BOUNDS, reports=_BOUNDS_REPORTS, chart_label="cuda-bounds"),
    Tool("cuda-address", Variant.CUDA_ADDRESS,
         reports=_BOUNDS_REPORTS | _UNINIT_REPORTS, chart_label="cuda-address"),
    Tool("graph", Variant.CUDA_ADDRESS, reports=_BOUNDS_REPORTS, arguments=("--graph",)),
    Tool("stream-ordered", Variant.CUDA_ADDRESS,
         reports=_BOUNDS_REPORTS, arguments=("--stream-ordered",)),
    Tool("not-direct", Variant.CUDA_ADDRESS,
         reports=_BOUNDS_REPORTS | _UNINIT_REPORTS, options="direct_launch=0"),
    RACE_FINDER,
    Tool("every-block", Variant.CUDA_THREAD, options="sample_blocks=1"),
    Tool("both", Variant.BOTH, reports=_BOUNDS_REPORTS | _UNINIT_REPORTS),
    Tool("memcheck", Variant.NVCC, _MEMCHECK, _MEMCHECK_REPORTS, is_peer=True,
         chart_label="memcheck"),
    Tool("memcheck-compiled", Variant.NVCC_SANITIZE,
         _MEMCHECK, _MEMCHECK_REPORTS, is_peer=True, chart_label="memcheck, rebuilt"),
    Tool("initcheck", Variant.NVCC, _compute_sanitizer("initcheck"),
         _INITCHECK_REPORTS, is_peer=True, chart_label="initcheck"),
    Tool("racecheck", Variant.NVCC, _compute_sanitizer("racecheck"), is_peer=True,
         chart_label="racecheck"),
    Tool("synccheck", Variant.NVCC, _compute_sanitizer("synccheck"), is_peer=True,
         chart_label="synccheck"),
)
# compute-sanitizer has a licence of its own, so its tools run only when they are named.
DEFAULT_TOOLS = [tool.name for tool in TOOLS if not tool.launcher]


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
