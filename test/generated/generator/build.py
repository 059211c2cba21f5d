"""Generates and compiles programs into a folder that can be run on another machine."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from . import answers
from .model import generate
from .source import write_program

HARNESS = Path(__file__).resolve().parent.parent / "Harness.h"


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
    variants: list[str]
    jobs: int


def _compile(settings: Settings, folder: Path, program: answers.Program, variant: str) -> None:
    command = [
        str(settings.compiler),
        "-fsanitize=cuda-bounds",
        f"-fcudasan-device={settings.device}",
        f"--offload-arch={settings.arch}",
        "--no-cuda-include-ptx=all",
        f"-{program.level}",
        # The checks are in place before the host compile, which this makes several times faster.
        "-Xarch_host",
        "-O0",
        # Harness.h has the little that kernels need; the toolkit's headers take seconds to parse.
        "-nocudainc",
        f"--cuda-path={settings.cuda}",
        f"-isystem{settings.cuda}/include",
        # The kernels are odd on purpose.
        "-w",
        *answers.VARIANTS[variant],
        str(folder / f"{program.name}.cu"),
        "-o",
        str(folder / f"{program.name}.{variant}"),
    ]
    subprocess.run(command, check=True)


def build(settings: Settings, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / answers.MANIFEST).unlink(missing_ok=True)
    shutil.copy(HARNESS, folder)
    programs, compiles = [], []
    with ThreadPoolExecutor(settings.jobs) as pool:
        for number, start in enumerate(range(0, len(settings.seeds), settings.batch)):
            seeds = settings.seeds[start:start + settings.batch]
            text, known = write_program(map(generate, seeds))
            level = settings.levels[number % len(settings.levels)]
            program = answers.Program(f"seeds-{seeds[0]}", level, settings.variants, known)
            (folder / f"{program.name}.cu").write_text(text)
            programs.append(program)
            compiles += [
                pool.submit(_compile, settings, folder, program, variant)
                for variant in settings.variants
            ]
    for each in compiles:
        each.result()
    answers.save(folder, programs)
