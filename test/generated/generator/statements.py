"""Statements, each as its CUDA text and as a function that runs it for one thread.

Loaded values only ever reach `Sum`, which the model does not follow, so threads can run one after
another and races do not matter. `Path` is followed, and shows that the device took the same turns.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from .expressions import U32, Address, Integer, Pointer, Unsuitable, Value, Variables, binary, cast
from .memory import Access

_MAX_TRIPS = 40
_MAX_ACCESSES = 1500


@dataclass
class Machine:
    width: int
    block: int = 0
    thread: int = 0
    trace: list[Access] = field(default_factory=list)

    def touch(self, site: int, is_write: bool, at: Address, size: int, skip: int = 0) -> None:
        if len(self.trace) == _MAX_ACCESSES:
            raise Unsuitable("too many accesses")
        begin = at.offset * self.width + skip
        if size:
            where = at.object, begin, begin + size, at.root, at.overflowed
            self.trace.append(Access(site, is_write, self.block, self.thread, *where))


class Jump(Enum):
    BREAK = "break"
    CONTINUE = "continue"
    # A plain return would let the optimizer drop the accesses that lead up to it.
    LEAVE = "goto Done"


class Line(NamedTuple):
    text: str
    site: int | None = None


@dataclass(frozen=True)
class Statement:
    lines: Sequence[Line]
    run: Callable[[Machine, Variables], Jump | None]


def indent(lines: Sequence[Line]) -> list[Line]:
    return [Line(f"  {line.text}", line.site) for line in lines]


def _braces(head: str, body: Statement, tail: str = "") -> list[Line]:
    return [Line(f"{head} {{"), *indent(body.lines), Line(f"}}{tail}")]


def sequence(*parts: Statement) -> Statement:
    def run(machine: Machine, v: Variables) -> Jump | None:
        for part in parts:
            if jump := part.run(machine, v):
                return jump
        return None

    return Statement([line for part in parts for line in part.lines], run)


def _store_variable(text: str, name: str, value: Callable[[Variables], object]) -> Statement:
    def run(_: Machine, v: Variables) -> None:
        v[name] = value(v)

    return Statement([Line(text)], run)


def assign(target: Value, source: Value, declare: bool = False) -> Statement:
    if isinstance(target, Integer):
        value, prefix = cast(target.type, source).value, f"{target.type.name} "
    else:
        value, prefix = source.value, "T *"
    text = f"{prefix if declare else ''}{target.text} = {source.text};"
    return _store_variable(text, target.text, value)


def declare_table(name: str, first: Pointer, second: Pointer) -> Statement:
    text = f"T *{name}[] = {{{first.text}, {second.text}}};"
    return _store_variable(text, name, lambda v: (first.value(v), second.value(v)))


def note_path(path: Integer, value: Integer) -> Statement:
    return assign(path, binary(binary(path, "*", 3), "+", cast(U32, value)))


def barrier() -> Statement:
    return Statement([Line("__syncthreads();")], lambda *_: None)


def jump_if(test: Integer, jump: Jump) -> Statement:
    lines = [Line(f"if ({test.text})"), Line(f"  {jump.value};")]
    return Statement(lines, lambda _, v: jump if test.value(v) else None)


def branch(test: Integer, then: Statement, otherwise: Statement) -> Statement:
    lines = _braces(f"if ({test.text})", then)
    if otherwise.lines:
        lines[-1:] = _braces("} else", otherwise)
    return Statement(lines, lambda m, v: (then if test.value(v) else otherwise).run(m, v))


def loop(
    start: Statement, test: Integer, step: Statement, body: Statement, pragma: str, is_for: bool
) -> Statement:
    """`start` and `step` are single assignments. If it is no `for` loop, it is a `do` loop."""

    def run(machine: Machine, v: Variables) -> Jump | None:
        start.run(machine, v)
        for trip in range(_MAX_TRIPS):
            if (trip or is_for) and not test.value(v):
                return None
            jump = body.run(machine, v)
            if jump in (Jump.BREAK, Jump.LEAVE):
                return None if jump is Jump.BREAK else jump
            step.run(machine, v)
        raise Unsuitable("too many trips")

    pragmas = [Line(f"#pragma {pragma}")] if pragma else []
    stepping = step.lines[0].text.rstrip(";")
    if is_for:
        lines = _braces(f"for (; {test.text}; {stepping})", body)
    else:
        lines = _braces("do", body, f" while ({stepping}, {test.text});")
    return Statement([*start.lines, *pragmas, *lines], run)


def _element_access(text: str, site: int, is_write: bool, at: Pointer) -> Statement:
    return Statement([Line(text, site)], lambda m, v: m.touch(site, is_write, at.value(v), m.width))


def load(site: int, at: Pointer) -> Statement:
    return _element_access(f"Sum = Sum * 3 + fold(*{at.text});", site, False, at)


def store(site: int, at: Pointer) -> Statement:
    return _element_access(f"*{at.text} = make<T>(++Sum);", site, True, at)


def atomic(site: int, at: Pointer, operation: str) -> Statement:
    text = f"Sum += __atomic_{operation}({at.text}, Sum, __ATOMIC_RELAXED);"
    return _element_access(text, site, True, at)


def load_byte(site: int, at: Pointer, byte: int) -> Statement:
    text = f"Sum = Sum * 3 + ((uint8_t *){at.text})[{byte}];"
    return Statement([Line(text, site)], lambda m, v: m.touch(site, False, at.value(v), 1, byte))


def _bytes(machine: Machine, count: int) -> int:
    if not 0 <= count <= _MAX_TRIPS:
        raise Unsuitable("too long a range")
    return count * machine.width


def fill(site: int, to: Pointer, count: Integer) -> Statement:
    text = f"__builtin_memset({to.text}, ++Sum, {count.text} * sizeof(T));"
    return Statement(
        [Line(text, site)], lambda m, v: m.touch(site, True, to.value(v), _bytes(m, count.value(v)))
    )


def copy(site: int, to: Pointer, source: Pointer, count: Integer) -> Statement:
    def run(machine: Machine, v: Variables) -> None:
        written, read, elements = to.value(v), source.value(v), count.value(v)
        if written.object is read.object and abs(written.offset - read.offset) < elements:
            raise Unsuitable("overlapping copy")
        machine.touch(site, False, read, _bytes(machine, elements))
        machine.touch(site, True, written, _bytes(machine, elements))

    text = f"__builtin_memcpy({to.text}, {source.text}, {count.text} * sizeof(T));"
    return Statement([Line(text, site)], run)


def function_body(body: Statement) -> list[Line]:
    return [Line("{"), *indent(body.lines), Line("}"), Line("Done:")]


def call(name: str, arguments: dict[str, Value], body: Statement) -> Statement:
    """The arguments, by parameter name, already have the parameters' types."""

    def run(machine: Machine, v: Variables) -> None:
        body.run(machine, v | {name: given.value(v) for name, given in arguments.items()})

    texts = ", ".join(given.text for given in arguments.values())
    return Statement([Line(f"Sum = {name}({texts}, Sum);")], run)
