# RUN: %python %s
"""Loops and switches agree with Python at the ends of their ranges, folded or not."""

import itertools
import unittest

from Inputs.probes import (
    ASCEND,
    CPU,
    HASH_FACTOR,
    WIDTHS,
    Body,
    Probe,
    check,
    digest,
    edges,
    narrowing,
    signed,
    widening,
)

MOST_TRIPS = 300


def limits(width, is_unsigned):
    return (0, 2**width - 1) if is_unsigned else (-(2 ** (width - 1)), 2 ** (width - 1) - 1)


def short_ranges(width, is_unsigned, wraps):
    """Ranges whose last step does, or does not, leave the type."""
    low, high = limits(width, is_unsigned)
    middle = (low + high + 1) // 2
    near = {low, low + 1, middle - 2, middle + 3, high - 3, high}
    bounds = sorted(x for x in near if low <= x <= high)
    steps = sorted(x for x in {1, 3, high // 2 + 2, high} if 0 < x <= high)
    for start, stop, step in itertools.product(bounds, bounds, steps):
        trips = max(0, -((start - stop) // step))
        is_far_reversed = start > stop and step != 1
        if trips <= MOST_TRIPS and not is_far_reversed and (start + trips * step > high) == wraps:
            yield start, stop, step


def visited(start, stop, step, width):
    return [signed(i, width) for i in range(start, stop, step)]


def emit_for(body, bounds, type_, is_unsigned):
    """Digests the values of the induction variable. A runaway loop is an error."""
    zero, one, most, factor = (body.constant(x, "i64") for x in (0, 1, MOST_TRIPS, HASH_FACTOR))
    start, stop, step = bounds
    text = f"""scf.for {"unsigned" if is_unsigned else ""} %i = {start} to {stop} step {step}
        iter_args(%total = {one}, %trips = {zero}) -> (i64, i64) : {type_} {{
      %goes_on = arith.cmpi slt, %trips, {most} : i64
      cf.assert %goes_on, "the loop runs past its end"
      %wide = {widening("%i", type_)}
      %scaled = arith.muli %total, {factor} : i64
      %sum = arith.addi %scaled, %wide : i64
      %more = arith.addi %trips, {one} : i64
      scf.yield %sum, %more : i64, i64
    }}"""
    return body.op(text, 2) + "#0"


def emit_while(body, bounds, type_, is_unsigned):
    one, factor = body.constant(1, "i64"), body.constant(HASH_FACTOR, "i64")
    start, stop, step = bounds
    text = f"""scf.while (%i = {start}, %total = {one}) : ({type_}, i64) -> (i64, {type_}) {{
      %goes_on = arith.cmpi {"ult" if is_unsigned else "slt"}, %i, {stop} : {type_}
      scf.condition(%goes_on) %total, %i : i64, {type_}
    }} do {{
    ^bb0(%total: i64, %i: {type_}):
      %wide = {widening("%i", type_)}
      %scaled = arith.muli %total, {factor} : i64
      %sum = arith.addi %scaled, %wide : i64
      %next = arith.addi %i, {step} : {type_}
      scf.yield %next, %sum : {type_}, i64
    }}"""
    return body.op(text, 2) + "#0"


def stop_runaway(body, start, step):
    """After a wrap, the distance from the start is soon no multiple of an odd step."""
    return f"""%passed = arith.subi %i, {start} : index
      %rest = arith.remui %passed, {step} : index
      %goes_on = arith.cmpi eq, %rest, {body.constant(0, "index")} : index
      cf.assert %goes_on, "the loop runs past its end" """


def emit_parallel(body, bounds, *_):
    """Sums three times the induction variable plus one, in any order."""
    zero, one, three = (body.constant(x, "i64") for x in (0, 1, 3))
    start, stop, step = bounds
    guard = stop_runaway(body, start, step)
    return body.op(f"""scf.parallel (%i) = ({start}) to ({stop}) step ({step})
        init ({zero}) -> i64 {{
      {guard}
      %wide = arith.index_cast %i : index to i64
      %scaled = arith.muli %wide, {three} : i64
      %term = arith.addi %scaled, {one} : i64
      scf.reduce(%term : i64) {{
      ^bb0(%x: i64, %y: i64):
        %sum = arith.addi %x, %y : i64
        scf.reduce.return %sum : i64
      }}
    }}""")


def emit_forall(body, bounds, *_):
    """The same sum. Each iteration writes its term to an element of its own."""
    one, three = body.constant(1, "i64"), body.constant(3, "i64")
    start, stop, step = bounds
    terms = f"tensor<{MOST_TRIPS}xi64>"
    zeros = body.op(f"arith.constant dense<0> : {terms}")
    guard = stop_runaway(body, start, step)
    filled = body.op(f"""scf.forall (%i) = ({start}) to ({stop}) step ({step})
        shared_outs(%terms = {zeros}) -> {terms} {{
      {guard}
      %trip = arith.divui %passed, {step} : index
      %wide = arith.index_cast %i : index to i64
      %scaled = arith.muli %wide, {three} : i64
      %term = arith.addi %scaled, {one} : i64
      %slice = tensor.from_elements %term : tensor<1xi64>
      scf.forall.in_parallel {{
        tensor.parallel_insert_slice %slice into %terms[%trip] [1] [1] : tensor<1xi64> into {terms}
      }}
    }}""")
    zero = body.op("arith.constant dense<0> : tensor<i64>")
    total = body.op(
        f"linalg.reduce {{ arith.addi }} ins({filled} : {terms}) outs({zero} : tensor<i64>)"
        " dimensions = [0]"
    )
    return body.op(f"tensor.extract {total}[] : tensor<i64>")


def in_order(values):
    return digest([1, *values])


def in_any_order(values):
    return signed(sum(3 * value + 1 for value in values))


def loop_probes(emit, reference, types, signs=(False, True), wraps=False, every=1):
    """All ranges with run-time bounds, and one in `every` with constant ones."""
    for type_, is_unsigned in itertools.product(types, signs):
        width = WIDTHS[type_]
        label = f"{emit.__name__} {'unsigned ' * is_unsigned}{type_}"
        rows = {
            bounds: reference(visited(*bounds, width))
            for bounds in short_ranges(width, is_unsigned, wraps)
        }
        body = Body()
        values = [body.narrow(name, type_) for name in ("%a", "%b", "%c")]
        yield Probe(label, body.returning(emit(body, values, type_, is_unsigned)), rows)
        for bounds in list(rows)[::every]:
            body = Body()
            values = [body.constant(x, type_) for x in bounds]
            code = body.returning(emit(body, values, type_, is_unsigned))
            yield Probe(f"{label}, constant", code, {bounds: rows[bounds]})


def for_probes(signs, wraps):
    yield from loop_probes(emit_for, in_order, ("i1", "i8", "index"), signs, wraps)
    yield from loop_probes(emit_for, in_order, ("i16", "i32", "i64"), signs, wraps, every=7)


def while_probes():
    return loop_probes(emit_while, in_order, [t for t in WIDTHS if t != "i1"], every=11)


def parallel_probes(wraps):
    yield from loop_probes(emit_parallel, in_any_order, ["index"], [False], wraps)
    yield from loop_probes(emit_forall, in_any_order, ["index"], [False], wraps, every=3)


def selectors(label, emit, type_, rows, functions=""):
    """One probe that selects at run time, and one for each constant."""
    body = Body()
    code = body.returning(emit(body, body.narrow("%a", type_)))
    yield Probe(label, code, {(x,): right for x, right in rows.items()}, functions)
    for x, right in rows.items():
        body = Body()
        code = body.returning(emit(body, body.constant(x, type_)))
        yield Probe(f"{label}, constant", code, {(x,): right})


def case_lists(width):
    """Upstream's verifier of scf.index_switch takes 2^63 - 1 for a duplicate."""
    values = [x for x in edges(width) if x != 2**63 - 1]
    return [[], [signed(1, width)], values[::2], values[1::2]]


def chosen(cases, width):
    return {x: cases.index(x) if x in cases else -1 for x in edges(width)}


def index_switch_probes():
    for cases in case_lists(64):

        def emit(body, selector, cases=cases):
            arms = [
                f"case {x} {{ scf.yield {body.constant(i, 'i64')} : i64 }}"
                for i, x in enumerate(cases)
            ]
            default = f"default {{ scf.yield {body.constant(-1, 'i64')} : i64 }}"
            return body.op("\n".join([f"scf.index_switch {selector} -> i64", *arms, default]))

        yield from selectors(f"scf.index_switch {cases}", emit, "index", chosen(cases, 64))


def switch_blocks(selector, type_, cases):
    targets = ["default: ^default", *(f"{x}: ^case{i}" for i, x in enumerate(cases))]
    lines = [f"cf.switch {selector} : {type_}, [{', '.join(targets)}]"]
    for block, value in [("default", -1), *((f"case{i}", i) for i in range(len(cases)))]:
        lines += [f"^{block}:", f"%{block} = arith.constant {value} : i64"]
        lines += [f"cf.br ^end(%{block} : i64)"]
    return "\n".join([*lines, "^end(%chosen: i64):"])


def branch_probes():
    for type_ in ("i1", "i8", "i16", "i32", "i64"):
        width = WIDTHS[type_]
        for number, cases in enumerate(case_lists(width)):
            label, rows = f"cf.switch {type_} {cases}", chosen(cases, width)
            name = f"@switch_{type_}_{number}"
            function = f"""func.func private {name}(%a: i64) -> i64 {{
              %x = {narrowing("%a", type_)}
              {switch_blocks("%x", type_, cases)}
              return %chosen : i64
            }}"""
            call = f"%r = func.call {name}(%a) : (i64) -> i64\nscf.yield %r : i64"
            yield Probe(label, call, {(x,): right for x, right in rows.items()}, function)

            def emit(body, selector, type_=type_, cases=cases):
                blocks = switch_blocks(selector, type_, cases)
                return body.op(f"scf.execute_region -> i64 {{\n{blocks}\nscf.yield %chosen : i64}}")

            yield from selectors(f"{label} in a region", emit, type_, rows)


def branch_loop_probes():
    for (type_, width), is_unsigned in itertools.product(WIDTHS.items(), (False, True)):
        predicate = "ult" if is_unsigned else "slt"
        name = f"@loop_{type_}_{predicate}"
        function = f"""func.func private {name}(%a: i64, %b: i64, %c: i64) -> i64 {{
          %start = {narrowing("%a", type_)}
          %stop = {narrowing("%b", type_)}
          %step = {narrowing("%c", type_)}
          %one = arith.constant 1 : i64
          %factor = arith.constant {HASH_FACTOR} : i64
          cf.br ^head(%start, %one : {type_}, i64)
        ^head(%i: {type_}, %total: i64):
          %goes_on = arith.cmpi {predicate}, %i, %stop : {type_}
          cf.cond_br %goes_on, ^body, ^end
        ^body:
          %wide = {widening("%i", type_)}
          %scaled = arith.muli %total, %factor : i64
          %sum = arith.addi %scaled, %wide : i64
          %next = arith.addi %i, %step : {type_}
          cf.br ^head(%next, %sum : {type_}, i64)
        ^end:
          return %total : i64
        }}"""
        call = f"%r = func.call {name}(%a, %b, %c) : (i64, i64, i64) -> i64\nscf.yield %r : i64"
        ranges = short_ranges(width, is_unsigned, wraps=False)
        rows = {bounds: in_order(visited(*bounds, width)) for bounds in ranges}
        yield Probe(f"cf.cond_br {predicate} {type_}", call, rows, function)


class LoopRangesTest(unittest.TestCase):
    def check_both(self, probes):
        probes = list(probes)
        for flags in (CPU, ASCEND):
            with self.subTest(flags=flags):
                check(probes, flags)

    def test_signed_for(self):
        self.check_both(for_probes([False], wraps=False))

    def test_unsigned_for(self):
        self.check_both(for_probes([True], wraps=False))

    def test_for_whose_last_step_leaves_the_type(self):
        self.check_both(for_probes([False, True], wraps=True))

    def test_while(self):
        self.check_both(while_probes())

    def test_index_switch(self):
        self.check_both(index_switch_probes())

    def test_parallel_and_forall(self):
        check(list(parallel_probes(wraps=False)), CPU)

    def test_parallel_and_forall_whose_last_step_leaves_the_type(self):
        check(list(parallel_probes(wraps=True)), CPU)

    def test_branches(self):
        check([*branch_probes(), *branch_loop_probes()], CPU)


if __name__ == "__main__":
    unittest.main()
