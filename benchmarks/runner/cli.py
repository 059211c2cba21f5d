"""The command line of benchmarks/run."""

import argparse
import os
import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from . import build, chart, process, table
from .gpu import open_gpu
from .measure import MINIMUM_MS, measure
from .suite import BASELINE, BENCHMARKS, DEFAULT_TOOLS, KERNELS, TOOLS, Folder, SetupError, Tool

_DESCRIPTION = """Builds the benchmark kernels, times them under each tool, and prints Markdown
tables. Each program also checks its result, and is run again with its output array one element
short, with the end of an input unwritten, and with each barrier deleted, to show that the tools
catch those bugs."""

_EPILOG = f"""The exit status is 1 if a program fails or gives a wrong result, a kernel takes under
{MINIMUM_MS} ms, cudasan misses a planted bug, or Clang or cudasan times out. It is 2 if
nothing could be measured."""


def _subset_of(names: Iterable[str]) -> Callable[[str], list[str]]:
    known = list(names)

    def parse(text: str) -> list[str]:
        chosen = text.split(",")
        for name in chosen:
            if name not in known:
                raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(known)}")
        return [name for name in known if name in chosen]

    return parse


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive integer")
    return int(text)


def _parse_arguments() -> argparse.Namespace:
    tools = [tool.name for tool in TOOLS]
    build_tree = BENCHMARKS.parent / "build"
    cuda = os.environ.get("CUDA_PATH") or os.environ.get("CUDA_HOME") or "/usr/local/cuda"

    parser = argparse.ArgumentParser(description=_DESCRIPTION, epilog=_EPILOG)
    add = parser.add_argument
    add("step", nargs="?", choices=["build", "measure"],
        help="do only this step: build needs no GPU, and measure needs no compiler")
    add("--dir", type=Path, default=build_tree / "benchmarks",
        help="folder of the built programs, which can be moved (default: %(default)s)")
    add("--tools", type=_subset_of(tools), default=DEFAULT_TOOLS, metavar="A,B",
        help=f"any of {', '.join(tools)}; {BASELINE.name} is always included "
        f"(default: {', '.join(DEFAULT_TOOLS)})")
    add("--kernels", type=_subset_of(KERNELS), default=list(KERNELS), metavar="A,B",
        help=f"any of {', '.join(KERNELS)} (default: all)")
    add("-j", "--jobs", type=_positive, default=os.cpu_count() or 1, metavar="N",
        help="compilations or planted runs at a time (default: %(default)s)")

    add = parser.add_argument_group("build").add_argument
    add("--arch", default="sm_90", help="GPU architecture (default: %(default)s)")
    add("--clang", default="clang++-22", metavar="PROGRAM",
        help="the Clang that cudasan wraps (default: %(default)s)")
    add("--cuda-path", type=Path, default=cuda, metavar="DIR",
        help="CUDA toolkit (default: %(default)s)")
    add("--cudasan", type=Path, default=build_tree, metavar="DIR",
        help="build tree or install of cudasan (default: %(default)s)")
    add("--cudasan-flags", type=shlex.split, default=[], metavar="FLAGS",
        help="more flags for the cudasan builds; write --cudasan-flags='-a -b'")

    add = parser.add_argument_group("measure").add_argument
    add("--timeout", type=_positive, default=20, metavar="SECONDS",
        help="limit for each timed program (default: %(default)s)")
    add("--chart", type=Path, metavar="FILE", help="also draw the means in this SVG file")
    return parser.parse_args()


def _describe_tools(folder: Folder, tools: Sequence[Tool], kernels: Sequence[str]) -> list[str]:
    lines = []
    for tool in tools:
        # More than one means that only some kernels were rebuilt, which the reader must see.
        compilers = sorted({build.describe(folder, tool.variant, kernel) for kernel in kernels})
        launcher = f"{process.version_of(tool.launcher[0])}, on " if tool.launcher else ""
        extra = f"; `{tool.options}`" if tool.options else ""
        lines.append(f"{tool.name}: {launcher}{' and '.join(compilers)}{extra}")
    if options := os.environ.get("CUDASAN_OPTIONS"):
        lines.append(f"`CUDASAN_OPTIONS={options}`")
    return lines


def _run_steps(arguments: argparse.Namespace) -> int:
    folder = Folder(arguments.dir.resolve())
    tools = [tool for tool in TOOLS if tool is BASELINE or tool.name in arguments.tools]
    # Ask first, so that a missing GPU does not cost a whole build.
    gpu = None if arguments.step == "build" else open_gpu()

    if arguments.step != "measure":
        toolchain = build.Toolchain(arguments.clang, arguments.cuda_path.absolute(),
                                    arguments.cudasan.absolute(), arguments.arch,
                                    arguments.cudasan_flags)
        variants = list(dict.fromkeys(tool.variant for tool in tools))
        build.build(folder, variants, arguments.kernels, toolchain, arguments.jobs)
    if arguments.step == "build":
        return 0

    setup = [f"GPU: {gpu}", *_describe_tools(folder, tools, arguments.kernels)]
    results = measure(folder, tools, arguments.kernels, arguments.timeout, arguments.jobs)
    print(table.render(results, setup), flush=True)
    if arguments.chart:
        arguments.chart.write_text(chart.render(results, str(gpu)))
    problems = results.problems()
    for problem in problems:
        print(f"error: {problem}", file=sys.stderr)
    return 1 if problems else 0


def main() -> int:
    try:
        return _run_steps(_parse_arguments())
    except (SetupError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
