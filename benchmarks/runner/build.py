"""Compiles the kernels into a self-contained folder, skipping those that are up to date."""

import hashlib
import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from . import process
from .suite import BENCHMARKS, KERNELS, RACE_FINDER, Folder, SetupError, Variant, deleted_barriers

_RUNTIME = "libcudasan.so"


@dataclass(frozen=True)
class Toolchain:
    clang: str
    cuda: Path
    cudasan: Path
    arch: str
    cudasan_flags: Sequence[str]


@dataclass(frozen=True)
class _Compiler:
    command: Sequence[str]
    description: str
    # Changes with anything but a kernel's own source that could change its program.
    fingerprint: str


def _digest(words: Iterable[str], files: Iterable[Path]) -> str:
    contents = [hashlib.sha256(path.read_bytes()).hexdigest() for path in files]
    return hashlib.sha256(json.dumps([*words, *contents]).encode()).hexdigest()


def _require(path: Path, remedy: str) -> Path:
    if not path.is_file():
        raise SetupError(f"{path} is missing: {remedy}")
    return path


def _cuda_file(toolchain: Toolchain, name: str) -> Path:
    return _require(toolchain.cuda / name, "install CUDA 13, or pass --cuda-path")


def _cudasan_file(toolchain: Toolchain, name: str) -> Path:
    return _require(toolchain.cudasan / name, "run scripts/build, or pass --cudasan")


def _compiler(variant: Variant, toolchain: Toolchain) -> _Compiler:
    inputs = sorted((BENCHMARKS / "harness").glob("*.h"))
    cuda = toolchain.cuda
    if variant is Variant.CLANG or variant.is_cudasan:
        program = toolchain.clang
        flags = ["-O3", f"--offload-arch={toolchain.arch}"]
        # CUB asks to unroll loops that Clang cannot, which is what -Wno-pass-failed hides.
        plumbing = ["-Wall", "-Wextra", "-Wno-pass-failed", "-Wno-unknown-cuda-version",
                    f"--cuda-path={cuda}", "-isystem", f"{cuda}/include/cccl",
                    f"-L{cuda}/lib64", "-lcudart"]
    else:
        program = str(_cuda_file(toolchain, "bin/nvcc"))
        flags = ["-O3", f"-arch={toolchain.arch}"]
        plumbing = ["-Xcompiler=-Wall,-Wextra", "--cudart=shared"]

    if variant is Variant.NVCC_SANITIZE:
        flags += ["--sanitize", "memcheck"]
    if variant.is_cudasan:
        wrapper = _cudasan_file(toolchain, "bin/cudasan-clang++")
        program = str(wrapper)
        flags += [f"-fsanitize={variant.value}", *toolchain.cudasan_flags]
        # The runtime is loaded when a program starts, so a new one needs no rebuild.
        inputs += [wrapper, *(path for path in sorted((toolchain.cudasan / "lib").rglob("*"))
                              if path.is_file() and not path.name.startswith(_RUNTIME))]

    shown = list(flags)
    if variant.is_cudasan:
        shown += os.environ.get("CUDASAN_FLAGS", "").split()
    description = f"{process.version_of(program)}; `{shlex.join(shown)}`"
    command = [program, "-std=c++17", *flags, *plumbing]
    return _Compiler(command, description, _digest([*command, description], inputs))


def _compile(folder: Folder, compiler: _Compiler, variant: Variant, kernel: str,
             source: Path) -> bool:
    program = folder.program(variant, kernel)
    stamp = folder.stamp(variant, kernel)
    record = json.dumps({"compiler": compiler.description,
                         "key": _digest([compiler.fingerprint], [source])})
    if program.exists() and stamp.exists() and stamp.read_text() == record:
        return True

    stamp.unlink(missing_ok=True)
    program.parent.mkdir(parents=True, exist_ok=True)
    command = [*compiler.command, f"-I{BENCHMARKS / 'kernels'}", str(source), "-o", str(program)]
    finished = process.run(command)
    if finished.status != 0:
        sys.stderr.write(f"failed: {shlex.join(command)}\n{finished.output}")
        return False
    stamp.write_text(record)
    sys.stderr.write(f"built {variant.value}/{kernel}\n{finished.output}")
    return True


def build(folder: Folder, variants: Sequence[Variant], kernels: Sequence[str],
          toolchain: Toolchain, jobs: int) -> None:
    compilers = {variant: _compiler(variant, toolchain) for variant in variants}

    folder.libraries.mkdir(parents=True, exist_ok=True)
    shutil.copy(_cuda_file(toolchain, "lib64/libcudart.so.13"), folder.libraries)
    if any(variant.is_cudasan for variant in variants):
        shutil.copy(_cudasan_file(toolchain, f"lib/{_RUNTIME}"), folder.libraries)

    work = [(compilers[variant], variant, kernel, KERNELS[kernel])
            for kernel in kernels for variant in variants]
    if (variant := RACE_FINDER.variant) in variants:
        for deleted in deleted_barriers(kernels):
            source = folder.program(variant, deleted.name).with_suffix(".cu")
            source.parent.mkdir(exist_ok=True)
            source.write_text(deleted.source())
            work.append((compilers[variant], variant, deleted.name, source))
    with ThreadPoolExecutor(jobs) as pool:
        failures = list(pool.map(lambda job: _compile(folder, *job), work)).count(False)
    if failures:
        raise SetupError(f"{failures} of {len(work)} programs did not build")


def describe(folder: Folder, variant: Variant, kernel: str) -> str:
    """Returns the compiler version and the flags behind a built program."""
    stamp = _require(folder.stamp(variant, kernel),
                     "run `benchmarks/run build`, or narrow --tools or --kernels")
    return str(json.loads(stamp.read_text())["compiler"])
