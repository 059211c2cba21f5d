"""Runs built programs, and holds what they report against the answers."""

import os
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from .answers import VARIANTS, Answer, Fault, Program, load

_TIMEOUT = 60
_REPORT_START = re.compile(r"^==\d+==ERROR: CudaSanitizer: ", re.MULTILINE)
_REPORT = re.compile(
    r"^(?P<type>.*) of size \d+ .*by thread \((?P<thread>\d+),0,0\) of block \((?P<block>\d+),0,0\)"
    r"(?s:.*)^SUMMARY: CudaSanitizer: (?P<kind>\S+) .*seeds-\d+\.cu:(?P<line>\d+)",
    re.MULTILINE,
)
_FINISHED = re.compile(r"^seed (\d+) took path (\d+)$", re.MULTILINE)


class _Outcome(NamedTuple):
    status: int | str
    # By seed, for the kernels that finished.
    paths: dict[int, int]
    # None stands for a report that names no access in the program.
    reports: list[Fault | None]
    errors: str


class _Verdict(NamedTuple):
    answer: Answer
    # Empty if cudasan agreed with the model.
    complaint: str


def _parse_report(text: str) -> Fault | None:
    if not (found := _REPORT.search(text)):
        return None
    line, block, thread = map(int, found.group("line", "block", "thread"))
    return Fault(found["kind"], line, found["type"] != "READ", block, thread)


def _execute(path: Path, kernels: list[Answer]) -> _Outcome:
    with subprocess.Popen(
        [str(path), *(str(each.seed) for each in kernels)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # Naming host frames would take most of the time.
        env=os.environ | {"CUDASAN_OPTIONS": "malloc_context_size=0"},
    ) as process:
        try:
            output, errors = process.communicate(timeout=_TIMEOUT)
            status = process.returncode
        except subprocess.TimeoutExpired:
            process.kill()
            (output, errors), status = process.communicate(), "on timeout"
    paths = {int(seed): int(value) for seed, value in _FINISHED.findall(output)}
    reports = [_parse_report(text) for text in _REPORT_START.split(errors)[1:]]
    return _Outcome(status, paths, reports, errors)


def _complaint(answer: Answer, reports: list[Fault | None], path: int | None, halts: bool) -> str:
    expected = answer.faults[0] if answer.faults else "no report"
    for report in reports:
        if report not in answer.faults:
            return f"expected {expected}, but got {report or 'another report'}"
    if answer.is_bad and not reports:
        return f"expected {expected}, but got no report"
    if reports and halts:
        return "" if path is None else "the program went on after its report"
    if path is None:
        return "the kernel did not finish"
    return "" if path == answer.path else f"took path {path}, not {answer.path}"


def _run_alone(path: Path, answer: Answer) -> _Verdict:
    outcome = _execute(path, [answer])
    complaint = _complaint(answer, outcome.reports, outcome.paths.get(answer.seed), halts=True)
    if not complaint and outcome.status != int(bool(outcome.reports)):
        complaint = "the exit status is wrong"
    return _Verdict(answer, complaint and f"{complaint} (exit {outcome.status})\n{outcome.errors}")


def _run_together(path: Path, kernels: list[Answer], halts: bool) -> Iterator[_Verdict]:
    """One process gives every verdict. If it ends early, the next takes over."""
    while kernels:
        outcome = _execute(path, kernels)
        finished, kernels = kernels[:len(outcome.paths)], kernels[len(outcome.paths):]
        unclaimed = outcome.reports
        for each in finished:
            own = [r for r in unclaimed if r and each.first_line <= r.line <= each.last_line]
            unclaimed = [report for report in unclaimed if report not in own]
            complaint = _complaint(each, own, outcome.paths.get(each.seed), halts)
            if each is finished[-1] and not kernels and not complaint:
                if unclaimed or outcome.status != int(bool(outcome.reports)):
                    complaint = f"its process had a stray report, or exit {outcome.status}"
            yield _Verdict(each, complaint)
        if kernels:
            culprit, *kernels = kernels
            yield _Verdict(culprit, f"ended the process (exit {outcome.status})\n{outcome.errors}")


def _run_build(folder: Path, program: Program, variant: str, sample: int | None) -> list[_Verdict]:
    path = folder / f"{program.name}.{variant}"
    if variant == "recover":
        return list(_run_together(path, program.answers, halts=False))
    legal = [each for each in program.answers if not each.faults]
    bad = [each for each in program.answers if each.is_bad]
    overflowing = [each for each in program.answers if each.faults and not each.is_bad]
    alone = [_run_alone(path, each) for each in (*bad[:sample], *overflowing)]
    return [*_run_together(path, legal, halts=True), *alone]


def run(folder: Path, sample: int | None, jobs: int) -> bool:
    """Prints each disagreement and a summary. Returns whether there was none."""
    programs = load(folder)
    tasks = [(program, variant) for program in programs for variant in program.variants]
    ran, agreed = Counter(), Counter()
    with ThreadPoolExecutor(jobs) as pool:
        results = pool.map(lambda task: _run_build(folder, *task, sample), tasks)
        for (program, variant), verdicts in zip(tasks, results):
            for answer, complaint in verdicts:
                group = variant, answer.is_bad
                ran[group] += 1
                agreed[group] += not complaint
                if complaint:
                    where = f"{program.name}.{variant} -{program.level}, seed {answer.seed}"
                    print(f"{where}: {complaint}", flush=True)

    bad_count = sum(each.is_bad for program in programs for each in program.answers)
    for variant in VARIANTS:
        legal, bad = (variant, False), (variant, True)
        if ran[legal] or ran[bad]:
            print(
                f"{variant}: agreed on {agreed[legal]} of {ran[legal]} legal and {agreed[bad]} of "
                f"{ran[bad]} bad kernels; {bad_count - ran[bad]} bad kernels were not run"
            )
    return ran.total() > 0 and agreed.total() == ran.total()
