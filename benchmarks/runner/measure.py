"""Runs the built programs: once alone to be timed, and once with each planted bug."""

import os
import re
import statistics
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum

from . import process
from .suite import (
    BLIND_SPOTS,
    RACE_FINDER,
    RACE_REPORT,
    DeletedBarrier,
    Folder,
    Plant,
    Tool,
    deleted_barriers,
)

# Below this, a ratio says more about launch overhead than about the kernel.
MINIMUM_MS = 0.1
# Each planted run holds a context and about 1 GiB of arrays on the GPU.
_MAX_PARALLEL_PLANTS = 8
_EXCERPT_LINES = 12
_EXCERPT_COLUMNS = 200


class Outcome(Enum):
    CAUGHT = "caught"
    MISSED = "missed"
    FAILED = "failed"
    TIMED_OUT = "timed out"


@dataclass(frozen=True)
class Measurement:
    milliseconds: Sequence[float]
    registers: int
    device_bytes: int
    allocated_bytes: int

    @property
    def median(self) -> float:
        return statistics.median(self.milliseconds)

    @property
    def spread(self) -> float:
        """Half of the interquartile range, as a fraction of the median."""
        low, _, high = statistics.quantiles(self.milliseconds, method="inclusive")
        return (high - low) / 2 / self.median


@dataclass(frozen=True)
class Results:
    tools: Sequence[Tool]
    kernels: Sequence[str]
    timed: dict[tuple[Tool, str], Measurement | Outcome]
    planted: dict[tuple[Tool, str, Plant], Outcome]
    races: dict[DeletedBarrier, Outcome]

    def problems(self) -> list[str]:
        """Lists what makes the table unfit to publish."""
        found = []
        for (tool, kernel), timed in self.timed.items():
            if isinstance(timed, Measurement):
                if timed.median < MINIMUM_MS:
                    found.append(f"{tool.name}/{kernel}: {timed.median:.3f} ms is under "
                                 f"the minimum of {MINIMUM_MS} ms")
            elif timed is Outcome.FAILED or not tool.is_peer:
                found.append(f"{tool.name}/{kernel}: {timed.value}")
        for (tool, kernel, plant), planted in self.planted.items():
            is_blind_spot = planted is Outcome.MISSED and (kernel, plant) in BLIND_SPOTS
            if planted is not Outcome.CAUGHT and not tool.is_peer and not is_blind_spot:
                found.append(f"{tool.name}/{kernel} {plant.flag}: {planted.value}")
        return found + [f"{deleted.name}: {outcome.value}"
                        for deleted, outcome in self.races.items() if outcome is not Outcome.CAUGHT]


def _run(folder: Folder, tool: Tool, kernel: str, arguments: Sequence[str],
         timeout: float) -> process.Finished | None:
    """Returns None if the program timed out."""
    search_path = filter(None, [str(folder.libraries), os.environ.get("LD_LIBRARY_PATH")])
    environment = {**os.environ, "LD_LIBRARY_PATH": os.pathsep.join(search_path)}
    if tool.options:
        environment["CUDASAN_OPTIONS"] = f"{os.environ.get('CUDASAN_OPTIONS', '')}:{tool.options}"
    command = [*tool.launcher, str(folder.program(tool.variant, kernel)), *tool.arguments,
               *arguments]
    try:
        return process.run(command, timeout, environment)
    except subprocess.TimeoutExpired:
        return None


def _show_failure(label: str, finished: process.Finished) -> None:
    lines = finished.output.splitlines()[:_EXCERPT_LINES]
    excerpt = "".join(f"  {line[:_EXCERPT_COLUMNS]}\n" for line in lines)
    sys.stderr.write(f"{label} exited with {finished.status}:\n{excerpt}")


def _time(folder: Folder, timeout: float, tool: Tool, kernel: str) -> Measurement | Outcome:
    label = f"{tool.name}/{kernel}"
    finished = _run(folder, tool, kernel, [], timeout)
    if finished is None:
        sys.stderr.write(f"{label}: timed out\n")
        return Outcome.TIMED_OUT
    fields = dict(re.findall(r"^(milliseconds|registers|device-bytes|allocated-bytes): (.+)$",
                             finished.output, re.MULTILINE))
    if finished.status != 0 or len(fields) != 4:
        _show_failure(label, finished)
        return Outcome.FAILED
    result = Measurement([float(word) for word in fields["milliseconds"].split()],
                         int(fields["registers"]), int(fields["device-bytes"]),
                         int(fields["allocated-bytes"]))
    sys.stderr.write(f"{label}: {result.median:.3f} ms, {len(result.milliseconds)} launches\n")
    return result


def _judge(label: str, finished: process.Finished | None, report: str) -> Outcome:
    if finished is None:
        return Outcome.TIMED_OUT
    if finished.status == 0:
        return Outcome.MISSED
    if re.search(report, finished.output, re.MULTILINE):
        return Outcome.CAUGHT
    _show_failure(label, finished)
    return Outcome.FAILED


def _plant(folder: Folder, timeout: float, tool: Tool, kernel: str, plant: Plant) -> Outcome:
    return _judge(f"{tool.name}/{kernel} {plant.flag}",
                  _run(folder, tool, kernel, [plant.flag], timeout), tool.reports[plant])


def _race(folder: Folder, timeout: float, deleted: DeletedBarrier) -> Outcome:
    return _judge(deleted.name, _run(folder, RACE_FINDER, deleted.name, [], timeout), RACE_REPORT)


def measure(folder: Folder, tools: Sequence[Tool], kernels: Sequence[str], timeout: float,
            jobs: int) -> Results:
    # A kernel's tools run back to back, so that drift in the GPU's clocks cancels in the ratios.
    pairs = [(tool, kernel) for kernel in kernels for tool in tools]
    timed = {pair: _time(folder, timeout, *pair) for pair in pairs}

    checked = [(tool, kernel, plant) for tool, kernel in pairs for plant in tool.reports]
    workers = min(jobs, _MAX_PARALLEL_PLANTS)
    with ThreadPoolExecutor(workers) as pool:
        # These share the GPU, so each may take as long as all that run beside it.
        outcomes = pool.map(lambda job: _plant(folder, timeout * workers, *job), checked)
        planted = dict(zip(checked, outcomes))
        broken = deleted_barriers(kernels) if RACE_FINDER in tools else []
        races = dict(zip(broken, pool.map(lambda job: _race(folder, timeout * workers, job),
                                          broken)))
    return Results(tools, kernels, timed, planted, races)
