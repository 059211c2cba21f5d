"""Formats results as Markdown."""

import statistics
from collections.abc import Sequence

from .measure import Measurement, Outcome, Results
from .suite import BASELINE, RACE_FINDER, Plant, Tool

_PLANT_ROWS = {Plant.OVERFLOW: "**Planted overflows caught**",
               Plant.UNINIT: "**Planted uninitialized reads caught**"}


def _markdown(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header. Every column but the first is aligned right."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    lines = []
    for name, *cells in [rows[0], rule, *rows[1:]]:
        padded = [name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]
        lines.append(f"| {' | '.join(padded)} |")
    return "\n".join(lines)


def _ratio(results: Results, tool: Tool, kernel: str) -> float | None:
    timed = results.timed[tool, kernel]
    baseline = results.timed[BASELINE, kernel]
    if isinstance(timed, Measurement) and isinstance(baseline, Measurement):
        return timed.median / baseline.median
    return None


def ratios_of(results: Results, tool: Tool) -> list[float]:
    return [ratio for kernel in results.kernels if (ratio := _ratio(results, tool, kernel))]


def format_ratio(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio < 10 else f"{ratio:.0f}x"


def _time_cell(results: Results, tool: Tool, kernel: str) -> str:
    timed = results.timed[tool, kernel]
    if isinstance(timed, Outcome):
        return timed.value
    ratio = None if tool is BASELINE else _ratio(results, tool, kernel)
    value = f"{timed.median:.3f} ms" if ratio is None else format_ratio(ratio)
    cell = f"{value} ±{timed.spread:.1%}"
    for plant in tool.reports:
        if (outcome := results.planted[tool, kernel, plant]) is not Outcome.CAUGHT:
            cell += f" ({plant.value} {outcome.value})"
    return cell


def _summary_cells(results: Results, tool: Tool) -> tuple[str, str]:
    """Returns a column's geometric mean and its worst ratio."""
    total = len(results.kernels)
    ratios = ratios_of(results, tool)
    if tool is BASELINE or not ratios:
        return "", ""
    partial = "" if len(ratios) == total else f" ({len(ratios)} of {total})"
    return (format_ratio(statistics.geometric_mean(ratios)) + partial,
            format_ratio(max(ratios)) + partial)


def _caught_cell(results: Results, tool: Tool, plant: Plant) -> str:
    if plant not in tool.reports:
        return "not checked"
    outcomes = [results.planted[tool, kernel, plant] for kernel in results.kernels]
    return f"{outcomes.count(Outcome.CAUGHT)} of {len(outcomes)}"


def _resource_cell(results: Results, tool: Tool, kernel: str) -> str:
    timed = results.timed[tool, kernel]
    if isinstance(timed, Outcome):
        return timed.value
    cell = f"{timed.registers} / {timed.device_bytes / 2**20:.0f}"
    baseline = results.timed[BASELINE, kernel]
    if tool.variant.is_cudasan and isinstance(baseline, Measurement):
        extra = timed.device_bytes - baseline.device_bytes
        cell += f" ({extra / baseline.allocated_bytes:+.1%})"
    return cell


def _describe_races(results: Results) -> list[str]:
    outcomes = list(results.races.values())
    if not outcomes:
        return []
    return [f"With each barrier deleted in turn, {RACE_FINDER.title} reports a race in "
            f"{outcomes.count(Outcome.CAUGHT)} of {len(outcomes)} programs."]


def render(results: Results, setup: Sequence[str]) -> str:
    tools = results.tools
    header = ["Kernel", *(tool.title for tool in tools)]
    times = [[kernel, *(_time_cell(results, tool, kernel) for tool in tools)]
             for kernel in results.kernels]
    summary = list(zip(["**Geometric mean**", "**Worst**"],
                       *(_summary_cells(results, tool) for tool in tools)))
    caught = [[title, *(_caught_cell(results, tool, plant) for tool in tools)]
              for plant, title in _PLANT_ROWS.items()]
    resources = [[kernel, *(_resource_cell(results, tool, kernel) for tool in tools)]
                 for kernel in results.kernels]
    return "\n\n".join([
        "Median kernel time, as a multiple of plain Clang's, ± half the interquartile range:",
        _markdown([header, *times, *summary, *caught]),
        *_describe_races(results),
        "Registers per thread as a graph launches it / MiB of device memory in use, context "
        "included (the excess over plain Clang, as a share of the program's own allocations):",
        _markdown([header, *resources]),
        "\n".join(f"- {line}" for line in setup),
    ])
