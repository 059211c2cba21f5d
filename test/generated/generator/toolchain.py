"""Compiles a generated program, for either generator."""

import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

_HEADERS = Path(__file__).resolve().parent.parent


class Batch(NamedTuple):
    """The kernels of one program."""

    name: str
    # It follows from the seeds, so a run can be split into parts that build the same programs.
    number: int
    seeds: range
    level: str


@dataclass(frozen=True)
class Settings:
    compiler: Path
    cuda: Path
    device: str
    arch: str
    seeds: range
    batch: int
    # Programs take these in turn.
    levels: list[str]
    jobs: int

    def batches(self) -> Iterator[Batch]:
        for start in range(0, len(self.seeds), self.batch):
            seeds = self.seeds[start:start + self.batch]
            number = seeds[0] // self.batch
            yield Batch(f"seeds-{seeds[0]}", number, seeds, self.levels[number % len(self.levels)])


def plugin_option(text: str) -> list[str]:
    return ["-Xclang", "-mllvm", "-Xclang", f"-cudasan-{text}"]


def prepare_folder(folder: Path, manifest: str) -> None:
    """The manifest is written last, so a failed build leaves nothing to run."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / manifest).unlink(missing_ok=True)
    for header in _HEADERS.glob("*.h"):
        shutil.copy(header, folder)


def compile_program(
    settings: Settings, folder: Path, batch: Batch, variant: str, flags: list[str]
) -> None:
    command = [
        str(settings.compiler),
        f"-fcudasan-device={settings.device}",
        f"--offload-arch={settings.arch}",
        "--no-cuda-include-ptx=all",
        f"-{batch.level}",
        # The checks are in place before the host compile, which this makes several times faster.
        "-Xarch_host",
        "-O0",
        "-nocudainc",
        f"--cuda-path={settings.cuda}",
        f"-isystem{settings.cuda}/include",
        # The kernels are odd on purpose.
        "-w",
        # ptxas's line tables are half of a program, and reports do not use them.
        "-Xcuda-ptxas",
        "-suppress-debug-info",
        # The CPU device would otherwise go without the rewrites that a GPU always gets.
        *plugin_option("cold-rewrites") * (settings.device == "cpu"),
        *flags,
        str(folder / f"{batch.name}.cu"),
        "-o",
        str(folder / f"{batch.name}.{variant}"),
    ]
    # ptxas and nvlink warn about each recursive kernel's stack.
    result = subprocess.run(command, stderr=subprocess.PIPE, text=True)
    if result.returncode:
        raise OSError(f"cannot build {batch.name}.{variant}:\n{result.stderr}")
