"""What a statement may do where it stands. These rules are what make a kernel correct.

- Arithmetic is unsigned, and each index is reduced to its array's length.
- A barrier or a warp operation stands only where `Scope.together` promises all of its threads.
- An array passes through phases, with a barrier between them. In each phase the scope offers one
  kind of access: a thread's own element, reads of what has been written, or atomics.
- The atomics on a word commute, and no output depends on the values that they return.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

WARP = 32


class Together(IntEnum):
    """The threads that are sure to reach a statement if one of them does."""

    THREAD = 0
    # The lanes of `Scope.mask`.
    LANES = 1
    WARP = 2
    BLOCK = 3


class View(NamedTuple):
    """The part of an array that a thread may access."""

    array: str
    type: str
    # Turns any unsigned expression into an index within that part.
    index: Callable[[str], str]

    def at(self, expression: str) -> str:
        return f"{self.array}[{self.index(expression)}]"


def whole(array: str, type: str, length: int | str) -> View:
    return View(array, type, lambda i: "0" if length == 1 else f"{i} % {length}")


def own_element(array: str, type: str) -> View:
    return View(array, type, lambda _: "T")


def warp_elements(array: str, type: str) -> View:
    return View(array, type, lambda i: f"T / {WARP} * {WARP} + {i} % {WARP}")


class Counter(NamedTuple):
    view: View
    operation: str


@dataclass(frozen=True)
class Scope:
    together: Together = Together.BLOCK
    mask: str = "AllLanes"
    # Variables that differ between threads, and those that a block agrees on.
    varying: tuple[str, ...] = ("V", "T")
    uniform: tuple[str, ...] = ("N", "blockIdx.x")
    readable: tuple[View, ...] = ()
    # These can be read too.
    writable: tuple[View, ...] = ()
    counters: tuple[Counter, ...] = ()
    # The statement may run again, so the last phase of its arrays needs a barrier after it too.
    repeats: bool = False
    may_break: bool = False
    in_kernel: bool = True
    depth: int = 0

    def add(self, **more) -> "Scope":
        return replace(self, **{name: (*getattr(self, name), new) for name, new in more.items()})

    def narrowed(self, together: Together) -> "Scope":
        return replace(self, together=min(self.together, together))
