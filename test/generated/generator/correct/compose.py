"""Draws the statements of one thread: arithmetic, accesses, control flow and calls."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from random import Random

from .scope import WARP, Scope, Together, View, whole

Lines = list[str]
Form = Callable[["Composer", Scope], Lines]

ELEMENTS = ("unsigned",) * 4 + ("uint8_t", "uint16_t", "uint64_t", "float", "uint2", "Padded")
_MAX_DEPTH = 3


def braces(head: str, body: Lines) -> Lines:
    return [f"{head} {{", *(f"  {line}" for line in body), "}"]


def load(view: View, index: str) -> str:
    return view.at(index) if view.type == "unsigned" else f"fold({view.at(index)})"


def store(view: View, index: str, value: str) -> str:
    made = value if view.type == "unsigned" else f"make<{view.type}>({value})"
    return f"{view.at(index)} = {made};"


def mix(value: str) -> str:
    """The factor is odd, so that no earlier mistake in V is lost."""
    return f"V = V * 31 + {value};"


class Composer:
    def __init__(self, random: Random, threads: int, budget: int, collectives):
        self.random = random
        self.threads = threads
        # How many more statements may have others inside them.
        self.budget = budget
        # Gives the weighted forms that several threads run together in a scope.
        self.collectives = collectives
        self.functions: Lines = []
        # The arrays that come with the launch, and have not been used yet.
        self.spare_arrays = ["Dynamic", "Slice"]
        self.numbers = count()

    @property
    def has_whole_warps(self) -> bool:
        return self.threads % WARP == 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def weighted(self, options):
        weights, values = zip(*options)
        return self.random.choices(values, weights)[0]

    def recent(self, values):
        return values[-1] if self.chance(0.6) else self.random.choice(values)

    def name(self, prefix: str) -> str:
        return f"{prefix}{next(self.numbers)}"

    def index(self, scope: Scope) -> str:
        one, other = self.recent(scope.varying), self.random.choice(scope.uniform)
        number = self.random.randint(1, 40)
        forms = (one, other, f"({one} + {other})", f"({one} ^ {number})", f"(V >> {number % 9})")
        return self.random.choice(forms)

    def value(self, scope: Scope) -> str:
        index = self.index(scope)
        forms = [
            (3, index),
            (1, f"({index} {self.random.choice('+-*^|')} V)"),
            (3, f"In[{index} % InputWords]"),
            (1, f"End[-1 - int({index} % InputWords)]"),
        ]
        views = (*scope.writable, *scope.readable)
        return self.weighted([*forms, (6, load(self.recent(views), index))] if views else forms)

    def leader(self) -> str:
        """A test that holds for one thread of the block."""
        return f"T == {self.random.choice((0, 0, self.random.randrange(self.threads)))}"

    def divergent_test(self, scope: Scope) -> str:
        return self.weighted([
            (2, self.leader()),
            (2, f"T % {WARP} == 0"),
            (2, f"T < {self.random.randrange(1, self.threads)}"),
            (3, f"{self.value(scope)} % {self.random.randint(2, 5)} == 0"),
        ])

    def test(self, scope: Scope) -> tuple[str, Scope]:
        """A condition, and the scope of the code that it guards."""
        uniform = self.recent(scope.uniform)
        by_warp = f"(T / {WARP} + {uniform}) % 2 == 0"
        return self.weighted([
            (5, (self.divergent_test(scope), scope.narrowed(Together.THREAD))),
            (1, (by_warp, scope.narrowed(Together.WARP))),
            (2, (f"{uniform} % 3 != {self.random.randrange(3)}", scope)),
        ])

    def simple(self, scope: Scope) -> Lines:
        value, index = self.value(scope), self.index(scope)
        totals = ("fetch_add, &All->Sum", "fetch_xor, &All->Bits", "fetch_max, &All->Most",
                  "fetch_add, &All->Wide")
        forms = [
            (6, mix(value)),
            (1, f"ATOMIC({self.random.choice(totals)}, {value});"),
            (2 * scope.may_break, f"if ({self.divergent_test(scope)}) "
                                  f"{self.random.choice(('break', 'continue'))};"),
        ]
        if scope.writable:
            forms.append((5, store(self.recent(scope.writable), index, value)))
        if scope.counters:
            forms.append((4, self.update_counter(scope)))
        return [self.weighted(forms)]

    def update_counter(self, scope: Scope) -> str:
        view, operation = self.recent(scope.counters)
        address, value = f"&{view.at(self.index(scope))}", self.value(scope)
        if operation == "fetch_add" and self.chance(0.2):
            return f"addWithRetries({address}, {value});"
        return f"ATOMIC({operation}, {address}, {value});"

    def branch(self, scope: Scope) -> Lines:
        test, inner = self.test(scope)
        lines = braces(f"if ({test})", self.body(inner))
        return lines[:-1] + braces("} else", self.body(inner)) if self.chance(0.3) else lines

    def small_count(self, scope: Scope) -> tuple[str, Scope]:
        """A number below 4, and the scope of code that runs so many times."""
        inner = replace(scope, repeats=True)
        if self.chance(0.4):
            return f"{self.value(scope)} % 4", inner.narrowed(Together.THREAD)
        return self.random.choice((f"{self.recent(scope.uniform)} % 3 + 1", "2", "3")), inner

    def loop(self, scope: Scope) -> Lines:
        i, (trips, inner) = self.name("I"), self.small_count(scope)
        alone = inner.together is Together.THREAD
        inner = inner.add(varying=i) if alone else inner.add(uniform=i)
        head = f"for (unsigned {i} = 0, {i}End = {trips}; {i} < {i}End; ++{i})"
        pragma = ["#pragma nounroll"] if self.chance(0.8) else []
        return pragma + braces(head, self.body(replace(inner, may_break=alone)))

    def local_array(self, scope: Scope) -> Lines:
        """Only the first elements are written, and only those are read."""
        array, type, length = self.name("Local"), self.random.choice(ELEMENTS), self.name("Length")
        view, i = whole(array, type, length), self.name("I")
        fill = store(View(array, type, str), i, self.value(scope.add(varying=i)))
        return [
            f"{type} {array}[4];",
            f"const unsigned {length} = {self.index(scope)} % 4 + 1;",
            *braces(f"for (unsigned {i} = 0; {i} < {length}; ++{i})", [fill]),
            *self.body(scope.add(writable=view)),
            mix(load(view, "V")),
        ]

    def callee_scope(self, scope: Scope) -> tuple[Scope, Lines, Lines]:
        """With the parameters and the arguments that hand the caller's memory over."""
        inner = Scope(scope.together, "Mask", repeats=scope.repeats, in_kernel=False,
                      depth=scope.depth)
        parameters = ["FUNCTION_PARAMETERS", "unsigned Mask"]
        arguments = ["In, End, All, N, V", scope.mask]
        for kind, qualifier in (("readable", "const "), ("writable", "")):
            if views := getattr(scope, kind):
                view, pointer = self.recent(views), self.name("Given")
                inner = inner.add(**{kind: whole(pointer, view.type, 1)})
                parameters.append(f"{qualifier}{view.type} *{pointer}")
                arguments.append(f"&{view.at(self.index(scope))}")
        return inner, parameters, arguments

    def define(self, qualifiers: str, name: str, parameters: Lines, body: Lines) -> None:
        head = f"{qualifiers} unsigned {name}({', '.join(parameters)})"
        self.functions += braces(head, ["const unsigned T = THREAD;", *body, "return V;"])

    def call(self, scope: Scope) -> Lines:
        name, (inner, parameters, arguments) = self.name("helper"), self.callee_scope(scope)
        qualifiers = self.weighted([(3, "NOINLINE"), (3, "static NOINLINE"), (1, "INLINE")])
        self.define(qualifiers, name, parameters, self.body(inner))
        return [f"V = {name}({', '.join(arguments)});"]

    def indirect_call(self, scope: Scope) -> Lines:
        test, guarded = self.test(scope)
        inner, parameters, arguments = self.callee_scope(guarded)
        one, other, target = self.name("helper"), self.name("helper"), self.name("Target")
        self.define("NOINLINE", one, parameters, self.body(inner))
        self.define("NOINLINE", other, parameters, self.simple(inner))
        return [
            f"auto *volatile {target} = {test} ? {one} : {other};",
            f"V = {target}({', '.join(arguments)});",
        ]

    def recursion(self, scope: Scope) -> Lines:
        """The function calls itself between two statements, so no array is in mid-phase."""
        name, (levels, repeated) = self.name("recurse"), self.small_count(scope)
        inner, parameters, arguments = self.callee_scope(repeated)
        # A second recursion inside could need more than CUDA's default stack.
        inner = replace(inner, depth=max(inner.depth, _MAX_DEPTH - 1))
        given = [each.split("*")[1] for each in parameters[2:]]
        again = f"{name}({', '.join([arguments[0], 'Mask', *given, 'Levels - 1'])})"
        body = [*self.statement(inner), "if (Levels)", f"  {mix(again)}", *self.simple(inner)]
        self.define("NOINLINE", name, [*parameters, "unsigned Levels"], body)
        return [f"V = {name}({', '.join([*arguments, levels])});"]

    def statement(self, scope: Scope) -> Lines:
        if self.budget <= 0 or scope.depth >= _MAX_DEPTH or self.chance(0.25 * scope.depth):
            return self.simple(scope)
        self.budget -= 1
        forms: list[tuple[float, Form]] = [
            (4, Composer.branch),
            (3, Composer.loop),
            (1, Composer.local_array),
            (2, Composer.call),
            (0.5, Composer.indirect_call),
            (1.5 * scope.in_kernel, Composer.recursion),
            *self.collectives(self, scope),
        ]
        return self.weighted(forms)(self, replace(scope, depth=scope.depth + 1))

    def body(self, scope: Scope) -> Lines:
        return self.statement(scope) + (self.statement(scope) if self.chance(0.25) else [])

    def maybe(self, scope: Scope) -> Lines:
        return self.statement(scope) if self.chance(0.4) else []
