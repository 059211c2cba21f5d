"""What the build step leaves for the run step."""

import json
from pathlib import Path
from typing import NamedTuple

from .toolchain import plugin_option


class Fault(NamedTuple):
    kind: str
    line: int
    is_write: bool
    block: int
    thread: int

    def __str__(self) -> str:
        return (
            f"{self.kind} ({'write' if self.is_write else 'read'}) at line {self.line} "
            f"by thread {self.thread} of block {self.block}"
        )


class Answer(NamedTuple):
    seed: int
    first_line: int
    last_line: int
    path: int
    # A kernel that is not bad may still have faults: those of offsets that overflow a signed
    # integer, and are in bounds if they wrap. It may be reported or finish, but not crash.
    is_bad: bool
    # Threads race and the optimizer reorders, so a report may name any of these.
    faults: list[Fault]


class Program(NamedTuple):
    name: str
    level: str
    variants: list[str]
    answers: list[Answer]


# How each program is built. Recovery merges no checks, so it cannot stand in for the rest.
VARIANTS = {
    "direct": ["-fcudasan-direct-launch"],
    "optimized": ["-fno-cudasan-direct-launch"],
    "unoptimized": plugin_option("optimize-checks=false"),
    "recover": ["-fsanitize-recover=cuda-bounds"],
}

MANIFEST = "answers.json"


def save(folder: Path, programs: list[Program]) -> None:
    (folder / MANIFEST).write_text(json.dumps(programs))


def load(folder: Path) -> list[Program]:
    return [
        Program(*head, [Answer(*rest, [Fault(*f) for f in faults]) for *rest, faults in answers])
        for *head, answers in json.loads((folder / MANIFEST).read_text())
    ]
