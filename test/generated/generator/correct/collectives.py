"""Draws the statements that several threads run together, and a kernel's last ones."""

from dataclasses import replace

from .compose import ELEMENTS, Composer, Form, Lines, braces, load, mix, store
from .scope import WARP, Counter, Scope, Together, own_element, warp_elements, whole

_BARRIER = "__syncthreads();"
_WARP_BARRIER = "__nvvm_bar_warp_sync(AllLanes);"


def _array(c: Composer, scope: Scope, length: int, types=ELEMENTS) -> tuple[str, str, Lines]:
    """The name, the type and the declaration of a new array that the block shares."""
    if scope.in_kernel and c.spare_arrays and length == c.threads and c.chance(0.4):
        return c.spare_arrays.pop(c.random.randrange(len(c.spare_arrays))), "unsigned", []
    name, type = c.name("Shared"), c.random.choice(types)
    return name, type, [f"__shared__ {type} {name}[{length}];"]


def _reading_phase(c: Composer, scope: Scope, view, barrier: str = _BARRIER) -> Lines:
    reader = scope.add(readable=view)
    reads = [mix(load(view, c.index(scope)))]
    if c.chance(0.3):
        reads = braces(f"if ({c.divergent_test(scope)})", reads)
    return [barrier, *reads, *c.maybe(reader), *[barrier] * scope.repeats]


def _writing_phase(c: Composer, scope: Scope, array: str, type: str) -> Lines:
    own = own_element(array, type)
    return [store(own, "", c.value(scope)), *c.maybe(scope.add(writable=own))]


def _block_exchange(c: Composer, scope: Scope) -> Lines:
    array, type, lines = _array(c, scope, c.threads)
    lines += _writing_phase(c, scope, array, type)
    return lines + _reading_phase(c, scope, whole(array, type, c.threads))


def _warp_exchange(c: Composer, scope: Scope) -> Lines:
    array, type, lines = _array(c, scope, c.threads)
    lines += _writing_phase(c, scope, array, type)
    return lines + _reading_phase(c, scope, warp_elements(array, type), _WARP_BARRIER)


def _broadcast(c: Composer, scope: Scope) -> Lines:
    array, type, lines = _array(c, scope, 1)
    view, alone = whole(array, type, 1), scope.narrowed(Together.THREAD)
    writes = [store(view, "", c.value(scope)), *c.maybe(alone.add(writable=view))]
    lines += [_BARRIER] * c.chance(0.5) + braces(f"if ({c.leader()})", writes)
    return lines + _reading_phase(c, scope, view)


def _leader_sums(c: Composer, scope: Scope) -> Lines:
    """The first lane of each warp adds up its warp's elements."""
    numbers, warps, i = ("unsigned", "unsigned", "float"), c.threads // WARP, c.name("I")
    array, type, lines = _array(c, scope, c.threads, numbers)
    sums = c.name("Sums")
    total = f"{sums}[T / {WARP}]"
    loop = f"for (unsigned {i} = 0; {i} < {c.random.choice((WARP, 'N'))}; ++{i})"
    adding = [f"{total} = 0;", "#pragma nounroll", *braces(loop, [f"{total} += {array}[T + {i}];"])]
    lines += [f"__shared__ {type} {sums}[{warps}];", *_writing_phase(c, scope, array, type)]
    lines += [c.random.choice((_BARRIER, _WARP_BARRIER)), *braces(f"if (T % {WARP} == 0)", adding)]
    return lines + _reading_phase(c, scope, whole(sums, type, warps))


def _tree_sum(c: Composer, scope: Scope) -> Lines:
    array, type, lines = _array(c, scope, c.threads, ("unsigned", "uint64_t", "float"))
    step, first = c.name("Step"), 1 << (c.threads - 1).bit_length() - 1
    test = f"if (T < {step} && T + {step} < {c.threads})"
    halving = [_BARRIER, *braces(test, [f"{array}[T] += {array}[T + {step}];"])]
    lines += [*_writing_phase(c, scope, array, type), "#pragma nounroll"]
    lines += braces(f"for (unsigned {step} = {first}; {step}; {step} /= 2)", halving)
    return lines + _reading_phase(c, scope, whole(array, type, c.threads))


def _histogram(c: Composer, scope: Scope) -> Lines:
    bins = c.random.choice((1, 4, 7))
    array, type, lines = _array(c, scope, bins, ("unsigned",))
    view = whole(array, type, bins)
    operation = c.random.choice(("fetch_add", "fetch_add", "fetch_xor", "fetch_max", "fetch_or"))
    counting = scope.add(counters=Counter(view, operation))
    lines += [*braces(f"if (T < {bins})", [f"{array}[T] = 0;"]), _BARRIER]
    lines += [c.update_counter(replace(counting, counters=counting.counters[-1:]))]
    return lines + c.maybe(counting) + _reading_phase(c, scope, view)


def _compaction(c: Composer, scope: Scope) -> Lines:
    """The list's order varies, but not its sum. Its tail stays unwritten."""
    array, type, lines = _array(c, scope, c.threads)
    length, total, i = c.name("Length"), c.name("Total"), c.name("I")
    view = whole(array, type, c.threads)
    append = store(view._replace(index=str), f"ATOMIC(fetch_add, &{length}, 1)", c.value(scope))
    loop = f"for (unsigned {i} = 0; {i} < {length}; ++{i})"
    adding = ["#pragma nounroll", *braces(loop, [f"{total} += {load(view, i)};"])]
    return lines + [
        f"__shared__ unsigned {length};",
        *braces(f"if ({c.leader()})", [f"{length} = 0;"]),
        _BARRIER,
        *braces(f"if ({c.divergent_test(scope)})", [append]),
        _BARRIER,
        *braces(f"if ({c.leader()})", [f"unsigned {total} = 0;", *adding, mix(total)]),
        *[_BARRIER] * scope.repeats,
    ]


def _critical_section(c: Composer, scope: Scope) -> Lines:
    array, type, lines = _array(c, scope, 1, ("unsigned",))
    lock = c.name("Lock")
    locked = [
        f"while (compareAndSwap(&{lock}, 0, 1)) {{}}",
        "__nvvm_membar_cta();",
        f"{array}[0] += {c.value(scope)};",
        "__nvvm_membar_cta();",
        f"ATOMIC(exchange_n, &{lock}, 0);",
    ]
    lines += [f"__shared__ unsigned {lock};"]
    lines += [*braces(f"if ({c.leader()})", [f"{lock} = {array}[0] = 0;"]), _BARRIER]
    lines += braces(f"if (T % {c.random.choice((WARP, WARP // 2))} == 0)", locked)
    return lines + _reading_phase(c, scope, whole(array, type, 1))


def _block_vote(c: Composer, scope: Scope) -> Lines:
    votes, operation = c.name("Votes"), c.random.choice(("popc", "and", "or"))
    lines = [f"const unsigned {votes} = __nvvm_bar0_{operation}({c.divergent_test(scope)});"]
    return [*lines, mix(votes), *c.maybe(scope.add(uniform=votes))]


def _warp_operation(c: Composer, scope: Scope) -> Lines:
    mask, value, test = scope.mask, c.value(scope), c.divergent_test(scope)
    distance = c.random.choice((1, 2, 5, 16))
    forms = [
        f"shfl_sync_idx_i32({mask}, {value}, __builtin_ctz({mask}), 31)",
        f"vote_ballot_sync({mask}, {test})",
        f"vote_{c.random.choice(('any', 'all'))}_sync({mask}, {test})",
        f"match_any_sync_i32({mask}, {value} % 4)",
    ]
    if scope.together >= Together.WARP:
        forms += [
            f"shfl_sync_idx_i32({mask}, {value}, {c.index(scope)} % {WARP}, 31)",
            f"shfl_sync_bfly_i32({mask}, {value}, {distance}, 31)",
            f"shfl_sync_down_i32({mask}, {value}, {distance}, 31)",
            f"shfl_sync_up_i32({mask}, {value}, {distance}, 0)",
        ]
    barrier = [f"__nvvm_bar_warp_sync({mask});"] * c.chance(0.2)
    return [*barrier, mix(f"__nvvm_{c.random.choice(forms)}"), *c.maybe(scope)]


def _some_lanes(c: Composer, scope: Scope) -> Lines:
    """A ballot names the lanes that take a branch, and they go on together."""
    mask = c.name("Lanes")
    inner = replace(scope, together=Together.LANES, mask=mask)
    ballot = f"__nvvm_vote_ballot_sync({scope.mask}, {c.divergent_test(scope)})"
    taken = braces(f"if ({mask} >> T % {WARP} & 1)", _warp_operation(c, inner))
    return [f"const unsigned {mask} = {ballot};", *taken]


def collectives(c: Composer, scope: Scope) -> list[tuple[float, Form]]:
    forms: list[tuple[float, Form]] = []
    if scope.together >= Together.LANES and c.has_whole_warps:
        forms += [(4, _warp_operation), (2, _some_lanes)]
    if scope.together >= Together.WARP and c.has_whole_warps:
        forms += [(2, _warp_exchange)]
    if scope.together is Together.BLOCK:
        forms += [(3, _block_exchange), (3, _broadcast), (1, _tree_sum), (2, _histogram)]
        forms += [(1, _compaction), (0.5, _critical_section), (1, _block_vote)]
        forms += [(2 * c.has_whole_warps, _leader_sums)]
    return forms


def _early_return(c: Composer, scope: Scope) -> Lines:
    """A barrier does not wait for threads that have returned."""
    alone = scope.narrowed(Together.THREAD)
    return [f"if ({c.divergent_test(scope)})", "  return;", _BARRIER, *c.simple(alone), "*Own = V;"]


def _last_block(c: Composer, _: Scope) -> Lines:
    """Any block may be the last, so it adds nothing of its own."""
    return [
        "__shared__ bool IsLast;",
        *braces(f"if ({c.leader()})", ["Partials[blockIdx.x] = V;"]),
        "__nvvm_membar_gl();",
        _BARRIER,
        *braces("if (T == 0)", ["IsLast = ATOMIC(fetch_add, &All->Tickets, 1) == gridDim.x - 1;"]),
        _BARRIER,
        "if (!IsLast)",
        "  return;",
        "__nvvm_membar_gl();",
        "ATOMIC(fetch_add, &All->Sum, Partials[T % gridDim.x]);",
    ]


def ending(c: Composer, scope: Scope) -> Lines:
    form = c.weighted([(8, lambda *_: []), (1, _early_return), (1, _last_block)])
    return ["*Own = V;", *form(c, scope)]
