"""Formats results as Markdown."""

import statistics
from collections.abc import Sequence

from .measure import Measurement, Outcome, Results
from .suite import BASELINE, Tool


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


def _format_ratio(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio < 10 else f"{ratio:.0f}x"


def _time_cell(results: Results, tool: Tool, kernel: str) -> str:
    timed = results.timed[tool, kernel]
    if isinstance(timed, Outcome):
        return timed.value
    ratio = None if tool is BASELINE else _ratio(results, tool, kernel)
    value = f"{timed.median:.3f} ms" if ratio is None else _format_ratio(ratio)
    cell = f"{value} ±{timed.spread:.1%}"
    planted = results.planted.get((tool, kernel), Outcome.CAUGHT)
    return cell if planted is Outcome.CAUGHT else f"{cell} (plant {planted.value})"


def _summary_cells(results: Results, tool: Tool) -> tuple[str, str, str]:
    """Returns a column's geometric mean, its worst ratio and the plants it caught."""
    total = len(results.kernels)
    outcomes = [results.planted.get((tool, kernel)) for kernel in results.kernels]
    caught = f"{outcomes.count(Outcome.CAUGHT)} of {total}" if tool.report else "no checks"
    ratios = [ratio for kernel in results.kernels if (ratio := _ratio(results, tool, kernel))]
    if tool is BASELINE or not ratios:
        return "", "", caught
    partial = "" if len(ratios) == total else f" ({len(ratios)} of {total})"
    return (_format_ratio(statistics.geometric_mean(ratios)) + partial,
            _format_ratio(max(ratios)) + partial, caught)


def _resource_cell(results: Results, tool: Tool, kernel: str) -> str:
    timed = results.timed[tool, kernel]
    if isinstance(timed, Outcome):
        return timed.value
    return f"{timed.registers} / {timed.device_bytes / 2**20:.0f}"


def render(results: Results, setup: Sequence[str]) -> str:
    tools = results.tools
    header = ["Kernel", *(tool.title for tool in tools)]
    times = [[kernel, *(_time_cell(results, tool, kernel) for tool in tools)]
             for kernel in results.kernels]
    summary = list(zip(["**Geometric mean**", "**Worst**", "**Planted overflows caught**"],
                       *(_summary_cells(results, tool) for tool in tools)))
    resources = [[kernel, *(_resource_cell(results, tool, kernel) for tool in tools)]
                 for kernel in results.kernels]
    return "\n\n".join([
        "Median kernel time, as a multiple of plain Clang's, ± half the interquartile range:",
        _markdown([header, *times, *summary]),
        "Registers per thread as compiled / MiB of device memory in use, context included:",
        _markdown([header, *resources]),
        "\n".join(f"- {line}" for line in setup),
    ])
