"""The command line that both generators have: `build`, `run` and `check`."""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path

from .toolchain import Settings

_ROOT = Path(__file__).resolve().parents[3]

AddOptions = Callable[[argparse.ArgumentParser], None]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def add_toolchain_options(parser: argparse.ArgumentParser, count: int, batch: int) -> None:
    build_tree = Path(os.environ.get("CUDASAN_BUILD_DIR", _ROOT / "build"))
    add = parser.add_argument
    add("--compiler", type=Path, default=build_tree / "bin/cudasan-clang++", help="the wrapper")
    add("--cuda-path", default=os.environ.get("CUDA_PATH", "/usr/local/cuda"), help="the toolkit")
    add("--device", choices=["cpu", "gpu"], default="cpu", help="where kernels will run")
    add("--arch", default="sm_90", help="the GPU architecture")
    add("--first", type=int, default=0, help="the first kernel's seed")
    add("--count", type=positive, default=count, help="the number of kernels")
    add("--batch", type=positive, default=batch, help="kernels in a program")
    add("--levels", nargs="+", default=["O2", "O3", "O0", "O2", "O1"], help="taken in turn")


def _parse(description: str, for_build: AddOptions, for_run: AddOptions) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary, option_groups in [
        ("build", "generate and compile programs", [for_build]),
        ("run", "run them; needs no compiler", [for_run]),
        ("check", "build, then run", [for_build, for_run]),
    ]:
        command = commands.add_parser(
            name, help=summary, formatter_class=argparse.ArgumentDefaultsHelpFormatter
        )
        command.add_argument("folder", type=Path)
        command.add_argument("--jobs", type=positive, default=os.cpu_count(), help="processes")
        for add_options in option_groups:
            add_options(command)
    return parser.parse_args()


def _settings(given: argparse.Namespace) -> Settings:
    return Settings(
        compiler=given.compiler,
        cuda=Path(given.cuda_path),
        device=given.device,
        arch=given.arch,
        seeds=range(given.first, given.first + given.count),
        batch=given.batch,
        levels=given.levels,
        jobs=given.jobs,
    )


def main(
    description: str,
    add_build_options: AddOptions,
    add_run_options: AddOptions,
    build: Callable[[Settings, Path, argparse.Namespace], None],
    run: Callable[[Path, argparse.Namespace], bool],
) -> int:
    given = _parse(description, add_build_options, add_run_options)
    folder = given.folder.resolve()
    try:
        if given.command != "run":
            build(_settings(given), folder, given)
        return 0 if given.command == "build" or run(folder, given) else 1
    except OSError as error:
        print(f"{Path(sys.argv[0]).name}: {error}", file=sys.stderr)
        return 2
