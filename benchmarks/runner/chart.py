"""Draws each tool's geometric mean as a bar, in SVG."""

import math
import statistics
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from .measure import Results
from .suite import Tool
from .table import format_ratio, ratios_of

_WIDTH, _ROW, _TOP = 760, 26, 44
_BARS_START, _PER_DECADE = 280, 115
_OURS, _THEIRS, _INK = "#1a7f37", "#8c959f", "#1f2328"


def _add(parent: Element, tag: str, text: str = "", **attributes: object) -> None:
    names = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    SubElement(parent, tag, names).text = text


def _add_bar(chart: Element, row: int, tool: Tool, mean: float, note: str) -> None:
    top = _TOP + row * _ROW
    length = round(max(_PER_DECADE * math.log10(mean), 1), 1)
    owner = "compute-sanitizer" if tool.launcher else "cudasan"
    _add(chart, "text", f"{owner} {tool.chart_label}", x=_BARS_START - 8, y=top + 14,
         text_anchor="end")
    _add(chart, "rect", x=_BARS_START, y=top, width=length, height=_ROW - 8,
         fill=_THEIRS if tool.launcher else _OURS)
    _add(chart, "text", format_ratio(mean) + note, x=_BARS_START + length + 6, y=top + 14)


def render(results: Results, gpu: str) -> str:
    total = len(results.kernels)
    bars = sorted(((statistics.geometric_mean(ratios), len(ratios), tool)
                   for tool in results.tools
                   if tool.chart_label and (ratios := ratios_of(results, tool))),
                  key=lambda bar: bar[0])
    height = _TOP + len(bars) * _ROW + 8
    chart = Element("svg", {"xmlns": "http://www.w3.org/2000/svg",
                            "viewBox": f"0 0 {_WIDTH} {height}", "width": str(_WIDTH),
                            "font-family": "sans-serif", "font-size": "13", "fill": _INK})
    _add(chart, "rect", width=_WIDTH, height=height, fill="white")
    _add(chart, "text", f"Kernel time over plain Clang's: geometric mean of {total}, "
         f"log scale, {gpu.split(',')[0]}", x=12, y=24, font_weight="bold")
    for row, (mean, count, tool) in enumerate(bars):
        _add_bar(chart, row, tool, mean, "" if count == total else f" ({count} of {total})")
    indent(chart)
    return tostring(chart, encoding="unicode") + "\n"
