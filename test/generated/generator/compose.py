"""Draws a random kernel, with no regard for where its accesses land."""

from dataclasses import dataclass, replace
from itertools import count
from random import Random

from . import expressions as ex
from . import statements as st
from .expressions import I32, I64, U32, U64, Integer, Pointer, binary, constant, variable
from .memory import ALLOCATED, ELEMENTS, Element, Object, Space
from .statements import Jump, Line, Statement

PATH = variable("Path", U32)
PARAMETERS = (variable("N", I32), variable("U", U32), variable("L", I64))
# Rows * Pitch is a multiple of 2**32, and High is just below 2**31.
_ROWS, _PITCH, _HIGH = (variable(name, I32) for name in ("Rows", "Pitch", "High"))
KERNEL_PARAMETERS = (*PARAMETERS, _ROWS, _PITCH, _HIGH)
HOST_TABLE = "Table"

_THREAD = variable("threadIdx.x", U32)
_BLOCK_SIZE = variable("blockDim.x", U32)
_GLOBAL_THREAD = binary(binary(variable("blockIdx.x", U32), "*", _BLOCK_SIZE), "+", _THREAD)
_GRID_SIZE = binary(variable("gridDim.x", U32), "*", _BLOCK_SIZE)
_INDEX_TYPES = (I32, I32, U32, I64, U64)
_MAX_SITES = 4
_MAX_DEPTH = 3


@dataclass(frozen=True)
class Kernel:
    element: Element
    objects: list[Object]
    # The two allocations whose views the host puts in a table, or none.
    table: list[Object]
    blocks: int
    threads: int
    # The values of KERNEL_PARAMETERS.
    arguments: list[int]
    functions: list[Line]
    body: Statement


@dataclass(frozen=True)
class _Scope:
    # In both, the innermost is last.
    integers: tuple[Integer, ...]
    pointers: tuple[Pointer, ...]
    jumps: tuple[Jump, ...] = (Jump.LEAVE,)
    depth: int = 0
    in_kernel: bool = True

    def add(self, *values: ex.Value) -> "_Scope":
        return replace(
            self,
            integers=(*self.integers, *(v for v in values if isinstance(v, Integer))),
            pointers=(*self.pointers, *(v for v in values if isinstance(v, Pointer))),
        )

    def loop_body(self, *values: ex.Value) -> "_Scope":
        jumps = (Jump.BREAK, Jump.CONTINUE, Jump.LEAVE) if self.jumps else ()
        return replace(self.add(*values), jumps=jumps)


class _Composer:
    def __init__(self, random: Random, element: Element):
        self.random = random
        self.element = element
        self.functions: list[Line] = []
        self.sites = 0
        self.numbers = count()

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def name(self, prefix: str) -> str:
        return f"{prefix}{next(self.numbers)}"

    def site(self) -> int:
        self.sites += 1
        return self.sites

    def recent(self, values):
        return values[-1] if self.chance(0.65) else self.random.choice(values)

    def size(self, least: int = 0, most: int = 8) -> Integer:
        """The same for all threads, and known at compile time or not."""
        if self.chance(0.55):
            return self.random.choice(PARAMETERS)
        return constant(self.random.randint(least, most))

    def stride(self) -> Integer:
        if self.chance(0.2):
            return binary(binary(self.random.choice(PARAMETERS), "&", 3), "+", 1)
        return constant(self.random.choice((1, 1, 1, 2, 3, 4)))

    def wrapping_index(self, index: Integer) -> Integer:
        """Not monotonic, though it may look so."""
        back = self.random.randint(1, 4)
        if self.chance(0.4):
            below_zero = binary(ex.cast(U32, index), "-", back)
            return binary(below_zero, "+", ex.cast(U32, binary(PARAMETERS[0], "+", back)))
        narrow = self.random.choice((ex.I8, ex.U8, ex.I16, ex.U16))
        turn = 1 << narrow.bits - narrow.signed
        wrapped = ex.cast(narrow, binary(index, "+", turn - back))
        return wrapped if narrow.bits == 8 else binary(wrapped, "%", 13)

    def index(self, scope: _Scope) -> Integer:
        i, j = self.recent(scope.integers), self.random.choice(scope.integers)
        size = self.size(1)
        forms = [
            (8, i),
            (3, binary(i, "+", j)),
            (3, binary(binary(j, "*", size), "+", i)),
            (2, binary(i, "*", self.stride())),
            (2, binary(i, self.random.choice("+-"), size)),
            (2, binary(binary(size, "-", 1), "-", i)),
            (1, binary(i, self.random.choice("/%&^"), size)),
            (1, binary(i, "*", j)),
            (1, ex.choose(binary(i, "<", size), i, size)),
            (1, ex.cast(self.random.choice(_INDEX_TYPES), binary(i, "+", j))),
            (1, ex.gather(i)),
            (2, self.wrapping_index(i)),
            (1, size),
        ]
        return self.weighted(forms)

    def weighted(self, options):
        weights, values = zip(*options)
        return self.random.choices(values, weights)[0]

    def condition(self, scope: _Scope) -> Integer:
        i = self.recent(scope.integers)
        if self.chance(0.25):
            return binary(i, "&", self.random.choice((1, 2)))
        if self.chance(0.3):
            i = binary(i, "+", self.random.choice(scope.integers))
        return binary(i, self.random.choice(("<", "<", "<=", ">", ">=", "==", "!=")), self.size())

    def place(self, scope: _Scope) -> Pointer:
        base = self.recent(scope.pointers)
        return ex.advance(base, self.index(scope), "-" if self.chance(0.1) else "+")

    def wrapping_place(self, scope: _Scope) -> Pointer:
        """Near its base only if 32-bit arithmetic wraps. Use it for nothing but an access."""
        base, i = self.recent(scope.pointers), self.recent(scope.integers)
        type = self.random.choice((I32, U32))
        if self.chance(0.4):
            # If the other terms are small, an unsigned sum stops just short of 2**32.
            return ex.advance_wrapping(base, type, "+", i, _HIGH, _HIGH, self.size(0, 4))
        factors = self.random.choice(((_PITCH,), (_PITCH,), (constant(1 << 30),), (i, _PITCH)))
        return ex.advance(ex.advance_wrapping(base, type, "*", _ROWS, *factors), self.index(scope))

    def accessed_place(self, scope: _Scope) -> Pointer:
        wraps = scope.in_kernel and self.chance(0.15)
        return self.wrapping_place(scope) if wraps else self.place(scope)

    def access(self, scope: _Scope, at: Pointer) -> Statement:
        site = self.site()
        options = [
            (8, st.load(site, at)),
            (1, st.load_byte(site, at, self.random.randrange(self.element.width))),
        ]
        if Space.CONSTANT not in at.spaces:
            options += [
                (7, st.store(site, at)),
                (1, st.fill(site, at, self.size(1, 4))),
                (2, st.copy(site, at, self.place(scope), self.size(1, 4))),
            ]
            if self.element.has_atomics and Space.LOCAL not in at.spaces:
                operation = self.random.choice(("fetch_add", "fetch_xor", "exchange_n"))
                options.append((8, st.atomic(site, at, operation)))
        return self.weighted(options)

    def single_access(self, scope: _Scope) -> Statement:
        return self.access(scope, self.accessed_place(scope))

    def neighbours(self, scope: _Scope) -> Statement:
        centre = self.accessed_place(scope)
        offsets = self.random.sample(range(-2, 4), self.random.randint(2, 3))
        return st.sequence(*(self.access(scope, ex.advance(centre, constant(k))) for k in offsets))

    def guard(self, scope: _Scope) -> Statement:
        otherwise = self.statement(scope) if self.chance(0.25) else st.sequence()
        return st.branch(self.condition(scope), self.statement(scope), otherwise)

    def body(self, scope: _Scope, *first: Statement) -> Statement:
        parts = [*first, self.statement(scope)]
        extras = [
            (0.2 * (self.sites < _MAX_SITES), lambda: self.statement(scope)),
            (0.25 * bool(scope.jumps), lambda: self.early_exit(scope)),
            (0.3 * scope.in_kernel, lambda: st.note_path(PATH, scope.integers[-1])),
        ]
        for probability, make in extras:
            if self.chance(probability):
                parts.insert(self.random.randint(len(first), len(parts)), make())
        return st.sequence(*parts)

    def early_exit(self, scope: _Scope) -> Statement:
        return st.jump_if(self.condition(scope), self.random.choice(scope.jumps))

    def loop(self, cursor, start, test, step, body: Statement) -> Statement:
        pragma = self.weighted([(4, ""), (4, "nounroll"), (1, "unroll 2")])
        first, following = st.assign(cursor, start, declare=True), st.assign(cursor, step)
        return st.loop(first, test, following, body, pragma, is_for=self.chance(0.9))

    def counting(self, scope: _Scope, i: Integer) -> tuple[Integer, Integer, Integer]:
        """A loop's start, test and step."""
        n, stride, zero = self.size(), self.stride(), constant(0)
        outer, last = self.recent(scope.integers), binary(n, "-", 1)
        up, down = binary(i, "+", stride), binary(i, "-", stride)
        # An unsigned counter ends by wrapping around.
        not_past_zero = binary(i, ">=", 0) if i.type.signed else binary(i, "<", n)
        forms = [
            (5, (zero, binary(i, self.random.choice(("<", "<", "<=")), n), up)),
            (1, (zero, binary(i, "!=", n), binary(i, "+", 1))),
            (2, (outer, binary(i, "<", n), up)),
            (1, (zero, binary(i, "<", outer), up)),
            (1, (binary(zero, "-", n), binary(i, "<=", n), up)),
            (3, (last, not_past_zero, down)),
            (1, (n, binary(i, ">", 0), binary(i, "-", 1))),
            (3, (_GLOBAL_THREAD, binary(i, "<", binary(n, "*", 5)), binary(i, "+", _GRID_SIZE))),
            (1, (_THREAD, binary(i, "<", binary(n, "*", 3)), binary(i, "+", _BLOCK_SIZE))),
            (1, (constant(1), binary(i, "<=", n), binary(i, "*", 2))),
            (1, (n, binary(i, ">", 0), binary(i, "/", 2))),
        ]
        return self.weighted(forms)

    def counter(self) -> Integer:
        return variable(self.name("I"), self.random.choice(_INDEX_TYPES))

    def counted_loop(self, scope: _Scope) -> Statement:
        i = self.counter()
        return self.loop(i, *self.counting(scope, i), self.body(scope.loop_body(i)))

    def barrier_loop(self, scope: _Scope) -> Statement:
        """Must come first in the kernel, where all threads are together."""
        i = self.counter()
        body = self.body(replace(scope.add(i), jumps=(), depth=1), st.barrier())
        return self.loop(i, constant(0), binary(i, "<", self.size()), binary(i, "+", 1), body)

    def new_pointer(self, *sources: Pointer) -> Pointer:
        spaces = frozenset(space for source in sources for space in source.spaces)
        return ex.pointer_variable(self.name("P"), spaces)

    def pointer_loop(self, scope: _Scope) -> Statement:
        begin, stride, way = self.place(scope), self.stride(), self.random.choice("++-")
        cursor = self.new_pointer(begin)
        end = ex.advance(begin, binary(self.size(), "*", stride), way)
        # A variable may lie at address zero of its space, where a biased pointer wraps around.
        ordered = begin.spaces <= ALLOCATED and self.chance(0.6)
        test = ex.compare_pointers(cursor, {"+": "<", "-": ">"}[way] if ordered else "!=", end)
        body = self.access(scope, cursor)
        if self.chance(0.3):
            body = self.body(scope.loop_body(cursor), body)
        return self.loop(cursor, begin, test, ex.advance(cursor, stride, way), body)

    def carrying_loop(self, scope: _Scope) -> Statement:
        """Each trip bumps a pointer, or swaps it with another."""
        one, other = self.two_pointers(scope)
        front, back, spare = (self.new_pointer(one, other) for _ in range(3))
        before = [st.assign(front, one, declare=True)]
        if self.chance(0.5):
            change = [st.assign(front, ex.advance(front, self.stride(), self.random.choice("++-")))]
        else:
            before.append(st.assign(back, other, declare=True))
            change = [
                st.assign(spare, front, declare=True),
                st.assign(front, back),
                st.assign(back, spare),
            ]
        i = self.counter()
        body = st.sequence(self.body(scope.loop_body(i, front)), *change)
        after = [self.access(scope, front)] if self.chance(0.3) else []
        return st.sequence(*before, self.loop(i, *self.counting(scope, i), body), *after)

    def two_pointers(self, scope: _Scope) -> list[Pointer]:
        if len(scope.pointers) > 1 and self.chance(0.8):
            return self.random.sample(scope.pointers, 2)
        return [self.recent(scope.pointers), self.place(scope)]

    def derived_pointer(self, scope: _Scope) -> Statement:
        one, other = self.two_pointers(scope)
        pointer, test = self.new_pointer(one, other), self.condition(scope)
        table = self.name("Table")
        entry = ex.table_entry(table, pointer.spaces, self.recent(scope.integers))

        def declare(value: Pointer) -> Statement:
            return st.assign(pointer, value, declare=True)

        def phi() -> Statement:
            # The access keeps the branch from becoming a select.
            then = st.sequence(self.single_access(scope), st.assign(pointer, other))
            return st.sequence(declare(one), st.branch(test, then, st.sequence()))

        forms = [
            (3, lambda: declare(ex.select(test, one, other))),
            (2, phi),
            (1, lambda: declare(ex.returned(test, one, other, inlined=True))),
            (3, lambda: declare(ex.returned(test, one, other, inlined=False))),
            (3, lambda: st.sequence(st.declare_table(table, one, other), declare(entry))),
        ]
        return st.sequence(self.weighted(forms)(), self.statement(scope.add(pointer)))

    def call(self, scope: _Scope) -> Statement:
        given = self.place(scope) if self.chance(0.5) else self.recent(scope.pointers)
        name, pointer, i = self.name("helper"), self.new_pointer(given), self.counter()
        body = self.body(_Scope((i,), (pointer,), depth=scope.depth, in_kernel=False))
        inlining = self.weighted([(2, "NOINLINE"), (1, "static NOINLINE"), (2, "INLINE")])
        integers = ", ".join(f"{each.type.name} {each.text}" for each in (i, *PARAMETERS))
        self.functions += [
            Line(f"{inlining} unsigned {name}(T *{pointer.text}, {integers}, unsigned Sum) {{"),
            *st.indent([*st.function_body(body), Line("return Sum;")]),
            Line("}"),
        ]
        arguments = {pointer.text: given, i.text: ex.cast(i.type, self.recent(scope.integers))}
        return st.call(name, arguments | {each.text: each for each in PARAMETERS}, body)

    def statement(self, scope: _Scope) -> Statement:
        if self.sites >= _MAX_SITES:
            return self.single_access(scope)
        forms = [(1 + 7 * scope.depth, self.single_access), (1 + 2 * scope.depth, self.neighbours)]
        if scope.depth < _MAX_DEPTH:
            forms += [
                (6, self.counted_loop),
                (2, self.pointer_loop),
                (2, self.carrying_loop),
                (3, self.guard),
                (4, self.derived_pointer),
                (3, self.call),
            ]
        return self.weighted(forms)(replace(scope, depth=scope.depth + 1))


def _draw_objects(random: Random) -> list[Object]:
    # Drawn without replacement, since a launch has one dynamic shared array.
    pool = [*Space, Space.GLOBAL, Space.GLOBAL, Space.SHARED, Space.LOCAL]
    return [
        Object(f"View{number}", space, space in ALLOCATED and random.random() < 0.3)
        for number, space in enumerate(random.sample(pool, random.choice((1, 2, 2, 3))))
    ]


def compose(random: Random) -> Kernel:
    element, objects = random.choice(ELEMENTS), _draw_objects(random)
    composer = _Composer(random, element)
    thread = variable("Id", random.choice(_INDEX_TYPES))
    views = tuple(ex.pointer_variable(each.view, frozenset({each.space})) for each in objects)
    scope = _Scope((thread,), views)
    parts = [st.assign(thread, random.choice((_THREAD, _GLOBAL_THREAD)), declare=True)]

    table = [each for each in objects if each.space in ALLOCATED][:2]
    if len(table) == 2 and composer.chance(0.6):
        scope = scope.add(ex.table_entry(HOST_TABLE, ALLOCATED, thread))
    else:
        table = []

    if composer.chance(0.08):
        parts.append(composer.barrier_loop(scope))
    else:
        parts.append(composer.body(scope))
    arguments = [0 if composer.chance(0.1) else random.randint(1, 9) for _ in PARAMETERS]
    shift = random.randint(3, 29)
    arguments += [1 << shift, random.randint(1, 3) << 32 - shift, 2**31 - random.randint(1, 3)]
    blocks, threads = random.choice((1, 1, 2, 3)), random.choice((1, 2, 3, 4, 5, 8, 33))
    body = st.sequence(*parts)
    return Kernel(element, objects, table, blocks, threads, arguments, composer.functions, body)
