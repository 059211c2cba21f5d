"""Turns seeds into a CUDA program of correct kernels."""

from collections.abc import Sequence
from random import Random

from .collectives import collectives, ending
from .compose import Composer, Lines, braces
from .scope import Scope

# A launch has at most MaxThreads in all, which CorrectHarness.h defines.
_BLOCKS = (1, 2, 2, 3, 4)
_BLOCK_SHAPES = ((32, 1), (64, 1), (64, 1), (96, 1), (128, 1), (256, 1), (16, 4), (40, 1), (7, 11))
_WORD = 4


def _case(seed: int) -> tuple[Lines, str]:
    """A kernel in its namespace, and its row in the table of launches."""
    random = Random(seed)
    blocks, (width, height) = random.choice(_BLOCKS), random.choice(_BLOCK_SHAPES)
    threads = width * height
    composer = Composer(random, threads, random.randint(2, 4), collectives)
    body = [
        "const unsigned T = THREAD;",
        f"unsigned *Own = Out + blockIdx.x * {threads} + T;",
        f"unsigned *Slice = Scratch + blockIdx.x * {threads};",
        "unsigned V = T * 2654435761U + blockIdx.x;",
    ]
    while composer.budget > 0:
        body += composer.statement(Scope())
    body += ending(composer, Scope())
    bounds = f"__launch_bounds__({threads}) " if composer.chance(0.15) else ""
    kernel = braces(f"__global__ void {bounds}kernel(KERNEL_PARAMETERS)", body)
    shared = 0 if "Dynamic" in composer.spare_arrays else threads * _WORD
    launch = f"{blocks}, {{{width}, {height}}}, {shared}, {random.randint(1, 9)}"
    lines = [f"namespace case{seed} {{", *composer.functions, *kernel, "}", ""]
    # ptxas has other code for a barrier that is not aligned, as a cooperative group's is.
    if composer.chance(0.3):
        lines = [line.replace("__syncthreads();", "__nvvm_barrier_sync(0);") for line in lines]
    return lines, f"{{{seed}, case{seed}::kernel, {launch}}},"


def write_program(seeds: Sequence[int]) -> str:
    kernels, launches = zip(*map(_case, seeds))
    lines = [
        '#include "CorrectHarness.h"',
        "",
        *(line for kernel in kernels for line in kernel),
        "int main(int Count, char **Arguments) {",
        "  return runSeeds(Count, Arguments, {",
        *(f"    {each}" for each in launches),
        "  });",
        "}",
    ]
    return "\n".join(lines) + "\n"
