"""Writes cases out as one CUDA program, and their answers in terms of its lines."""

from collections.abc import Iterable

from .answers import Answer, Fault
from .compose import HOST_TABLE, KERNEL_PARAMETERS, PATH
from .memory import ALLOCATED, OVERFLOW_KINDS, Object, Space
from .model import Case
from .statements import Line, function_body, indent


def _storage(each: Object) -> str:
    # Dynamic shared memory has one type in a program.
    return "(T *)Dynamic" if each.space is Space.DYNAMIC_SHARED else f"{each.view}Storage"


def _definitions(case: Case, qualifiers: dict[Space, str]) -> list[Line]:
    width = case.kernel.element.width
    return [
        Line(f"{qualifiers[each.space]}T {_storage(each)}[{placement.size // width}];")
        for each, placement in case.layout.items()
        if each.space in qualifiers
    ]


def _kernel(case: Case) -> list[Line]:
    parameters = [f"T *{_storage(each)}" for each in case.layout if each.space in ALLOCATED]
    parameters += [f"T **{HOST_TABLE}"] if case.kernel.table else []
    parameters += [f"{each.type.name} {each.text}" for each in KERNEL_PARAMETERS]
    before = [Line(f"unsigned Sum = Out->Zero, {PATH.text} = 0;")]
    before += _definitions(case, {Space.SHARED: "__shared__ ", Space.LOCAL: ""})
    after = []
    for each, placement in case.layout.items():
        storage, bias = _storage(each), 0 if each.viewed_by_host else placement.bias
        before.append(Line(f"T *{each.view} = {storage}{f' + {bias}' if bias else ''};"))
        if each.space is Space.LOCAL:
            # Reads of what was never written, and writes that are never read, would be removed.
            before.append(Line(f"__builtin_memset({storage}, Sum, sizeof({storage}));"))
            after.append(Line(f"Sum += fold({storage}[Out->Zero]);"))
    after.append(Line(f"finish(Out, Sum, {PATH.text});"))
    return [
        Line(f"__global__ void kernel({', '.join(parameters)}, Results *Out) {{"),
        *indent([*before, *function_body(case.kernel.body), *after]),
        Line("}"),
    ]


def _launcher(case: Case) -> list[Line]:
    kernel, lines, arguments, shared = case.kernel, [], [], 0
    for each, (bias, size) in case.layout.items():
        if each.space in ALLOCATED:
            function = "allocate" if each.space is Space.GLOBAL else "allocateManaged"
            lines.append(Line(f"T *{each.view} = (T *){function}({size});"))
            arguments.append(f"{each.view} + {bias}" if each.viewed_by_host else each.view)
        elif each.space is Space.DYNAMIC_SHARED:
            shared = size
    if kernel.table:
        views = ", ".join(f"{each.view} + {case.layout[each].bias}" for each in kernel.table)
        arguments.append(f"(T **)makeTable({views})")
    arguments += [*map(str, kernel.arguments), "Out"]
    shape = f"{kernel.blocks}, {kernel.threads}, {shared}"
    lines.append(Line(f"kernel<<<{shape}>>>({', '.join(arguments)});"))
    return [Line("void launch(Results *Out) {"), *indent(lines), Line("}")]


def _namespace(case: Case) -> list[Line]:
    return [
        Line(f"namespace case{case.seed} {{"),
        Line(f"using T = {case.kernel.element.name};"),
        *_definitions(case, {Space.DEVICE: "__device__ ", Space.CONSTANT: "__constant__ "}),
        *case.kernel.functions,
        *_kernel(case),
        *_launcher(case),
        Line("}"),
        Line(""),
    ]


def write_program(cases: Iterable[Case]) -> tuple[str, list[Answer]]:
    texts, answers = ['#include "Harness.h"', ""], []
    for case in cases:
        first_line, line_of = len(texts) + 1, {}
        bad_sites = {access.site for access in case.bad_accesses}
        for text, site in _namespace(case):
            texts.append(f"{text} // Out of bounds" if site in bad_sites else text)
            line_of[site] = len(texts)
        faults = sorted({
            Fault(OVERFLOW_KINDS[a.object.space], line_of[a.site], a.is_write, a.block, a.thread)
            for a in (*case.bad_accesses, *case.overflowed_accesses)
        })
        is_bad = bool(case.bad_accesses)
        answers.append(Answer(case.seed, first_line, len(texts), case.path, is_bad, faults))
    texts += [
        "int main(int Count, char **Arguments) {",
        "  return runSeeds(Count, Arguments, {",
        *(f"    {{{each.seed}, case{each.seed}::launch}}," for each in answers),
        "  });",
        "}",
    ]
    return "\n".join(texts) + "\n", answers
