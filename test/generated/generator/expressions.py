"""Expressions, each as its CUDA text and as a function that evaluates it for one thread."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

from .memory import Object, Space

# One call's variables, by name.
Variables = dict[str, Any]


class Unsuitable(Exception):
    """The kernel is too large, or nothing is promised about what it does."""


class IntType(NamedTuple):
    name: str
    bits: int
    signed: bool

    def wrap(self, value: int) -> int:
        least = -(1 << self.bits - 1) if self.signed else 0
        return (value - least) % (1 << self.bits) + least


I8 = IntType("int8_t", 8, True)
U8 = IntType("uint8_t", 8, False)
I16 = IntType("int16_t", 16, True)
U16 = IntType("uint16_t", 16, False)
I32 = IntType("int", 32, True)
U32 = IntType("unsigned", 32, False)
I64 = IntType("int64_t", 64, True)
U64 = IntType("uint64_t", 64, False)


@dataclass(frozen=True)
class Integer:
    text: str
    type: IntType
    value: Callable[[Variables], int]


class Address(NamedTuple):
    """Offsets count elements from the object's view, which is placed after the kernel has run."""

    object: Object
    offset: int
    # Where the pointer stood when the compiler lost sight of it, if it did.
    root: int | None = None
    # A signed overflow went into the offset, which is as if that wrapped. The compiler may instead
    # work it out in 64 bits, and land a multiple of 2**32 elements away.
    overflowed: bool = False

    def moved(self, elements: int) -> "Address":
        return self._replace(offset=self.offset + elements)

    def hidden(self) -> "Address":
        return self._replace(root=self.offset)


@dataclass(frozen=True)
class Pointer:
    text: str
    spaces: frozenset[Space]
    value: Callable[[Variables], Address]


Value = Integer | Pointer


def _divide(left: int, right: int) -> int:
    if right == 0:
        raise Unsuitable("division by zero")
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


_ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": lambda left, right: left - right * _divide(left, right),
    "&": operator.and_,
    "^": operator.xor,
}
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def _common_type(left: Integer, right: Integer) -> IntType:
    """C's usual arithmetic conversions."""
    return max(I32, left.type, right.type, key=lambda type: (type.bits, not type.signed))


def constant(number: int) -> Integer:
    assert I32.wrap(number) == number
    return Integer(str(number), I32, lambda _: number)


def variable(name: str, type: IntType) -> Integer:
    return Integer(name, type, operator.itemgetter(name))


def cast(type: IntType, operand: Integer) -> Integer:
    return Integer(f"{type.name}({operand.text})", type, lambda v: type.wrap(operand.value(v)))


def binary(left: Integer, symbol: str, right: Integer | int) -> Integer:
    other = constant(right) if isinstance(right, int) else right
    type = _common_type(left, other)
    function = _ARITHMETIC.get(symbol) or _COMPARISONS[symbol]

    def value(v: Variables) -> int:
        exact = function(type.wrap(left.value(v)), type.wrap(other.value(v)))
        result = type.wrap(exact)
        if type.signed and result != exact:
            raise Unsuitable("signed overflow")
        return result

    text = f"({left.text} {symbol} {other.text})"
    return Integer(text, type if symbol in _ARITHMETIC else I32, value)


def choose(test: Integer, left: Integer, right: Integer) -> Integer:
    type = _common_type(left, right)
    return Integer(
        f"({test.text} ? {left.text} : {right.text})",
        type,
        lambda v: type.wrap((left if test.value(v) else right).value(v)),
    )


# As in Harness.h.
_INDICES = (3, 0, 7, 1, 6, 2, 5, 4)


def gather(index: Integer) -> Integer:
    """An index that is loaded from memory."""
    slot = binary(index, "&", len(_INDICES) - 1)
    return Integer(f"Indices[{slot.text}]", I32, lambda v: _INDICES[slot.value(v)])


def pointer_variable(name: str, spaces: frozenset[Space]) -> Pointer:
    return Pointer(name, spaces, operator.itemgetter(name))


def advance(base: Pointer, index: Integer, symbol: str = "+") -> Pointer:
    sign = 1 if symbol == "+" else -1
    return Pointer(
        f"({base.text} {symbol} {index.text})",
        base.spaces,
        lambda v: base.value(v).moved(sign * index.value(v)),
    )


def advance_wrapping(base: Pointer, type: IntType, symbol: str, *operands: Integer) -> Pointer:
    """Adds a sum or a product that is worked out in `type`, and may overflow it."""
    terms = [cast(type, each) for each in operands]

    def value(v: Variables) -> Address:
        steps = list(accumulate((each.value(v) for each in terms), _ARITHMETIC[symbol]))
        moved = base.value(v).moved(type.wrap(steps[-1]))
        overflowed = type.signed and any(step != type.wrap(step) for step in steps)
        return moved._replace(overflowed=moved.overflowed or overflowed)

    offset = f" {symbol} ".join(each.text for each in terms)
    return Pointer(f"({base.text} + ({offset}))", base.spaces, value)


def select(test: Integer, left: Pointer, right: Pointer) -> Pointer:
    return Pointer(
        f"({test.text} ? {left.text} : {right.text})",
        left.spaces | right.spaces,
        lambda v: (left if test.value(v) else right).value(v),
    )


def returned(test: Integer, left: Pointer, right: Pointer, inlined: bool) -> Pointer:
    """A select inside a function."""
    chosen = select(test, left, right)
    return Pointer(
        f"{'pickInline' if inlined else 'pick'}({test.text}, {left.text}, {right.text})",
        chosen.spaces,
        chosen.value if inlined else lambda v: chosen.value(v).hidden(),
    )


def table_entry(table: str, spaces: frozenset[Space], index: Integer) -> Pointer:
    """Loads one of a table's two pointers."""
    slot = binary(index, "&", 1)
    return Pointer(f"{table}[{slot.text}]", spaces, lambda v: v[table][slot.value(v)].hidden())


def compare_pointers(left: Pointer, symbol: str, right: Pointer) -> Integer:
    """Both point into one object."""
    function = _COMPARISONS[symbol]
    return Integer(
        f"({left.text} {symbol} {right.text})",
        I32,
        lambda v: function(left.value(v).offset, right.value(v).offset),
    )
