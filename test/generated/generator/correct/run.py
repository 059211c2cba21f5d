"""Runs built programs, and holds each kernel's output against the plain build's."""

import re
import signal
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from .build import Program, load
from .variants import PLAIN, VARIANTS

# For starting and ending a process. The program itself limits each kernel's time.
_SPARE_SECONDS = 60
_FINISHED = re.compile(r"^seed \d+ gave ([0-9a-f]+)\n", re.MULTILINE)
_REPORT = "ERROR: CudaSanitizer"


class _Result(NamedTuple):
    digest: str | None
    # Empty if the kernel finished in silence.
    trouble: str


def _execute(path: Path, seeds: list[int], timeout: int) -> tuple[str, str]:
    """The process's output, and how it failed if it did."""
    try:
        process = subprocess.run(
            [str(path), str(timeout), *map(str, seeds)],
            stdout=subprocess.PIPE,
            # In one stream, a report comes before the line of the kernel that caused it.
            stderr=subprocess.STDOUT,
            timeout=timeout * len(seeds) + _SPARE_SECONDS,
        )
        output, status = process.stdout, process.returncode
    except subprocess.TimeoutExpired as expired:
        output, status = expired.stdout or b"", -signal.SIGALRM
    failures = {0: "", -signal.SIGALRM: "hung"}
    return output.decode(errors="replace"), failures.get(status, f"ended with status {status}")


def _run_build(path: Path, seeds: list[int], timeout: int) -> list[_Result]:
    """A result for each seed. When a kernel ends a process, the next process takes over."""
    results: list[_Result] = []
    while remaining := seeds[len(results):]:
        output, failure = _execute(path, remaining, timeout)
        *pieces, tail = _FINISHED.split(output)
        for before, digest in zip(pieces[::2], pieces[1::2]):
            results.append(_Result(digest, f"was reported\n{before}" if _REPORT in before else ""))
        if len(results) < len(seeds):
            results.append(_Result(None, f"{failure or 'did not run'}\n{tail}"))
        elif _REPORT in tail or (failure and _REPORT not in output):
            trouble = f"was last in a process that {failure or 'had a late report'}\n{tail}"
            results[-1] = results[-1]._replace(trouble=trouble)
    return results


def _complaint(result: _Result, plain: _Result) -> str:
    if result.trouble or result.digest == plain.digest:
        return result.trouble
    if plain.digest is None:
        return "has no plain result to compare with"
    return f"gave {result.digest}, but the plain build gave {plain.digest}"


def _summarize(programs: list[Program], ran: Counter, failed: Counter) -> None:
    for name in filter(failed.get, ran):
        print(f"{name}: {failed[name]} of {ran[name]} kernels failed")
    kernels = sum(len(each.seeds) for each in programs)
    print(
        f"{ran.total() - failed.total()} of {ran.total()} runs passed: {kernels} kernels, in the "
        f"plain build and {len(ran) - 1} of the {len(VARIANTS)} variants"
    )


def run(folder: Path, timeout: int, jobs: int) -> bool:
    """Prints each failure and a summary. Returns whether there was none."""
    programs = load(folder)
    tasks = [(program, name) for program in programs for name in (PLAIN, *program.variants)]
    ran, failed = Counter(), Counter()

    def run_task(task: tuple[Program, str]) -> list[_Result]:
        program, name = task
        return _run_build(folder / f"{program.name}.{name}", program.seeds, timeout)

    with ThreadPoolExecutor(jobs) as pool:
        for (program, name), results in zip(tasks, pool.map(run_task, tasks)):
            if name == PLAIN:
                plain = results
            ran[name] += len(results)
            for seed, complaint in zip(program.seeds, map(_complaint, results, plain)):
                if complaint:
                    failed[name] += 1
                    where = f"{program.name}.{name} -{program.level}, seed {seed}"
                    print(f"{where}: {complaint.rstrip()}", flush=True)
    _summarize(programs, ran, failed)
    return ran.total() > 0 and not failed
