"""Turns a seed into a kernel and its answer.

The kernel is interpreted for every thread, and its objects are then cut to fit what it touched. A
legal kernel so reaches both edges of each. A bad one has an object cut a little shorter, or an
unsigned offset that has wrapped below zero.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from .compose import HOST_TABLE, KERNEL_PARAMETERS, PATH, Kernel, compose
from .expressions import U32, Address, Unsuitable
from .memory import ALLOCATED, Access, Object, Placement, Space
from .statements import Machine

Layout = dict[Object, Placement]

# The default of the `redzone` option.
_REDZONE = 256
# A pointer to a variable no larger than this may be a neighbour's one-based pointer.
_LARGEST_SCALAR = 16
# A program's kernels share 64 KiB of constant memory.
_MAX_SIZES = {Space.CONSTANT: 512, Space.LOCAL: 1024}
_MAX_SIZE = 8192
# The distances, in bytes, that a 32-bit offset reaches by wrapping.
_FAR = range(1 << 31, 1 << 40)


@dataclass(frozen=True)
class Case:
    seed: int
    kernel: Kernel
    layout: Layout
    bad_accesses: list[Access]
    overflowed_accesses: list[Access]
    # The sum of `Path` over all threads.
    path: int


def _interpret(kernel: Kernel) -> tuple[list[Access], int]:
    machine, path = Machine(kernel.element.width), 0
    uniform = {
        "gridDim.x": kernel.blocks,
        "blockDim.x": kernel.threads,
        PATH.text: 0,
        HOST_TABLE: [Address(each, 0) for each in kernel.table],
        **{each.text: value for each, value in zip(KERNEL_PARAMETERS, kernel.arguments)},
        **{o.view: Address(o, 0, 0 if o.viewed_by_host else None) for o in kernel.objects},
    }
    for machine.block in range(kernel.blocks):
        for machine.thread in range(kernel.threads):
            variables = uniform | {"blockIdx.x": machine.block, "threadIdx.x": machine.thread}
            kernel.body.run(machine, variables)
            path += variables[PATH.text]
    if not machine.trace:
        raise Unsuitable("no access")
    return machine.trace, U32.wrap(path)


def _is_far(access: Access) -> bool:
    """Other spaces have 32-bit addresses, in which such an offset can wrap back."""
    return access.object.space in ALLOCATED and abs(access.begin) in _FAR


def _fit(kernel: Kernel, trace: list[Access]) -> Layout:
    width, layout = kernel.element.width, {}
    for each in kernel.objects:
        own = [access for access in trace if access.object is each and not _is_far(access)]
        first = min((access.begin // width for access in own), default=0)
        last = max(((access.end - 1) // width for access in own), default=0)
        layout[each] = Placement(-first, (last + 1 - first) * width)
        if layout[each].size > _MAX_SIZES.get(each.space, _MAX_SIZE) or abs(first) > _MAX_SIZE:
            raise Unsuitable("too large an object")
    return layout


def _shortened(random: Random, layout: Layout, width: int) -> Iterator[Layout]:
    """Layouts with one end of one object cut off, in random order."""
    cuts = [(each, at_start) for each in layout for at_start in (False, True)]
    for each, at_start in random.sample(cuts, len(cuts)):
        bias, size = layout[each]
        elements = 1 if random.random() < 0.9 else random.randint(2, 8)
        if size <= elements * width:
            continue
        sized_in_bytes = each.space in ALLOCATED or each.space is Space.DYNAMIC_SHARED
        if at_start:
            yield layout | {each: Placement(bias - elements, size - elements * width)}
        elif sized_in_bytes and random.random() < 0.2:
            yield layout | {each: Placement(bias, size - 1)}
        else:
            yield layout | {each: Placement(bias, size - elements * width)}


def _is_bad(access: Access, placement: Placement, width: int) -> bool:
    """Raises Unsuitable where docs/checks.md promises neither a report nor silence."""
    view, size = placement.bias * width, placement.size
    begin, end = view + access.begin, view + access.end
    is_bad = begin < 0 or end > size
    if access.root is None:
        return is_bad

    # A root that was looked up at run time can be mistaken for a neighbour's.
    root = view + access.root * width
    if access.object.space in ALLOCATED:
        is_near = -_REDZONE < root < size + _REDZONE
        is_found = root == 0 or 0 <= begin < size + _REDZONE
    else:
        is_near = -width <= root <= size
        is_found = root == 0 and begin >= 0 and size > _LARGEST_SCALAR
    if not is_near or (is_bad and not is_found):
        raise Unsuitable("a blind spot")
    return is_bad


def _unwrapped(access: Access, width: int) -> Access:
    return access._replace(begin=access.begin + (width << 32), end=access.end + (width << 32))


def _attempt(seed: int, random: Random) -> Case:
    kernel = compose(random)
    trace, path = _interpret(kernel)
    width, layout = kernel.element.width, _fit(kernel, trace)
    wants_bug = seed % 2 == 1
    needs_cut = wants_bug and not any(map(_is_far, trace))
    # Few kernels would have such an offset by chance.
    if needs_cut and seed % 20 == 19:
        raise Unsuitable("no offset wraps below zero")
    far = [_unwrapped(each, width) for each in trace if each.overflowed]
    for candidate in _shortened(random, layout, width) if needs_cut else [layout]:
        try:
            bad, overflowed = (
                [each for each in accesses if _is_bad(each, candidate[each.object], width)]
                for accesses in (trace, far)
            )
        except Unsuitable:
            continue
        if bool(bad) == wants_bug:
            return Case(seed, kernel, candidate, bad, overflowed, path)
    raise Unsuitable("no layout")


def generate(seed: int) -> Case:
    """Even seeds give legal kernels, and odd ones bad kernels."""
    random = Random(seed)
    while True:
        try:
            return _attempt(seed, random)
        except Unsuitable:
            continue
