"""Formats results as Markdown."""

import statistics
from collections.abc import Callable, Sequence

from .measure import Measurement, Outcome, Results
from .suite import BASELINE, RACE_FINDER, Plant, Tool

_PLANT_ROWS = {Plant.OVERFLOW: "**Overflows**", Plant.UNINIT: "**Unwritten**"}
# More would not fit a page, or a terminal of 100 columns.
_TOOLS_PER_TABLE = 5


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
    return f"{timed.median:.3f} ms" if ratio is None else format_ratio(ratio)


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
        return ""
    outcomes = [results.planted[tool, kernel, plant] for kernel in results.kernels]
    return f"{outcomes.count(Outcome.CAUGHT)} of {len(outcomes)}"


def _register_cell(results: Results, tool: Tool, kernel: str) -> str:
    timed = results.timed[tool, kernel]
    return timed.value if isinstance(timed, Outcome) else str(timed.registers)


def _memory_cell(results: Results, tool: Tool, kernel: str) -> str:
    timed = results.timed[tool, kernel]
    if isinstance(timed, Outcome):
        return timed.value
    cell = f"{timed.device_bytes / 2**20:.0f}"
    baseline = results.timed[BASELINE, kernel]
    if tool.variant.is_cudasan and isinstance(baseline, Measurement):
        extra = timed.device_bytes - baseline.device_bytes
        cell += f" ({extra / baseline.allocated_bytes:+.0%})"
    return cell


def _kernel_rows(results: Results, tools: Sequence[Tool],
                 cell: Callable[[Results, Tool, str], str]) -> list[Sequence[str]]:
    return [["Kernel", *(tool.name for tool in tools)],
            *([kernel, *(cell(results, tool, kernel) for tool in tools)]
              for kernel in results.kernels)]


def _time_table(results: Results, tools: Sequence[Tool]) -> str:
    summary = zip(["**Geomean**", "**Worst**"], *(_summary_cells(results, tool) for tool in tools))
    caught = [[title, *(_caught_cell(results, tool, plant) for tool in tools)]
              for plant, title in _PLANT_ROWS.items()]
    rows = [*_kernel_rows(results, tools, _time_cell), *summary, *caught]
    return _markdown([row for row in rows if any(row[1:])])


def _describe_spread(results: Results) -> list[str]:
    spreads = [each.spread for each in results.timed.values() if isinstance(each, Measurement)]
    if not spreads:
        return []
    return [f"Half the interquartile range is {statistics.median(spreads):.1%} of a typical time, "
            f"and at most {max(spreads):.1%}."]


def _describe_misses(results: Results) -> list[str]:
    tools: dict[str, list[str]] = {}
    for (tool, kernel, plant), outcome in results.planted.items():
        if outcome is not Outcome.CAUGHT:
            tools.setdefault(f"`{kernel} {plant.flag}` {outcome.value}", []).append(tool.name)
    return [f"{miss}: {', '.join(names)}." for miss, names in tools.items()]


def _describe_races(results: Results) -> list[str]:
    outcomes = list(results.races.values())
    if not outcomes:
        return []
    return [f"With each barrier deleted in turn, `{RACE_FINDER.name}` reports a race in "
            f"{outcomes.count(Outcome.CAUGHT)} of {len(outcomes)} programs."]


def _batches(tools: Sequence[Tool]) -> list[Sequence[Tool]]:
    return [tools[at:at + _TOOLS_PER_TABLE] for at in range(0, len(tools), _TOOLS_PER_TABLE)]


def render(results: Results, setup: Sequence[str]) -> str:
    # A run-time option changes no code, and so no registers.
    builds = [tool for tool in results.tools if not tool.options]
    return "\n\n".join([
        "Median kernel time, as a multiple of plain Clang's, and the planted bugs that are caught:",
        *(_time_table(results, tools) for tools in _batches(results.tools)),
        *_describe_spread(results),
        *_describe_misses(results),
        *_describe_races(results),
        "Registers per thread, as a graph launches the kernel:",
        _markdown(_kernel_rows(results, builds, _register_cell)),
        "MiB of device memory in use, context included (the excess over plain Clang, as a share "
        "of the program's own allocations):",
        _markdown(_kernel_rows(results, builds, _memory_cell)),
        "\n".join(f"- {line}" for line in setup),
    ])
