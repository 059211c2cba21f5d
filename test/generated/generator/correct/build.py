"""Generates and compiles programs into a folder that can be run on another machine."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from ..toolchain import Settings, compile_program, prepare_folder
from .source import write_program
from .variants import PLAIN, VARIANTS, variants_in_turn

_MANIFEST = "programs.json"
# ptxas 13.0's optimizer gets some plain kernels wrong, where lanes recurse to different depths.
_PLAIN_FLAGS = ["-Xcuda-ptxas", "-O0"]


class Program(NamedTuple):
    name: str
    level: str
    seeds: list[int]
    variants: list[str]


def load(folder: Path) -> list[Program]:
    return [Program(*each) for each in json.loads((folder / _MANIFEST).read_text())]


def build(settings: Settings, folder: Path, chosen: list[str] | None) -> None:
    prepare_folder(folder, _MANIFEST)
    if chosen and "all" in chosen:
        chosen = list(VARIANTS)
    programs, compiles = [], []
    with ThreadPoolExecutor(settings.jobs) as pool:
        for batch in settings.batches():
            (folder / f"{batch.name}.cu").write_text(write_program(batch.seeds))
            variants = chosen or variants_in_turn(batch.number)
            programs.append(Program(batch.name, batch.level, list(batch.seeds), variants))
            builds = {PLAIN: _PLAIN_FLAGS} | {name: VARIANTS[name].flags for name in variants}
            compiles += [
                pool.submit(compile_program, settings, folder, batch, name, [*flags, "-s"])
                for name, flags in builds.items()
            ]
    for each in compiles:
        each.result()
    (folder / _MANIFEST).write_text(json.dumps(programs))
