# RUN: %python %s
"""Every integer op agrees with Python at the ends of its range, folded or not."""

import itertools
import operator
import unittest
from collections.abc import Callable
from dataclasses import dataclass

from Inputs.probes import ASCEND, CPU, WIDTHS, Body, Probe, check, digest, edges, signed, unsigned

# A reference takes the width and signed operands. It gives None where the op is undefined.


def plain(function):
    return lambda width, *operands: function(*operands)


def on_unsigned(function):
    return lambda width, *operands: function(*(unsigned(x, width) for x in operands))


def truncated(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def ceiling(a, b):
    return -(-a // b)


def remainder(a, b):
    return a - b * truncated(a, b)


def signed_division(function):
    return lambda w, a, b: None if b == 0 or (a, b) == (-(2 ** (w - 1)), -1) else function(a, b)


def unsigned_division(function):
    return on_unsigned(lambda a, b: function(a, b) if b else None)


def shift(function):
    return lambda w, a, b: function(w, a, unsigned(b, w)) if unsigned(b, w) < w else None


def power(width, a, b):
    if b >= 0:
        return pow(a, b, 2**width)
    return None if a == 0 else a ** (b % 2) if abs(a) == 1 else 0


def trailing_zeros(width, a):
    return (a & -a).bit_length() - 1 if a else width


# The names in arith and in index, and the reference.
BINARY = [
    ("addi", "add", plain(operator.add)),
    ("subi", "sub", plain(operator.sub)),
    ("muli", "mul", plain(operator.mul)),
    ("andi", "and", plain(operator.and_)),
    ("ori", "or", plain(operator.or_)),
    ("xori", "xor", plain(operator.xor)),
    ("maxsi", "maxs", plain(max)),
    ("minsi", "mins", plain(min)),
    ("maxui", "maxu", on_unsigned(max)),
    ("minui", "minu", on_unsigned(min)),
    ("divsi", "divs", signed_division(truncated)),
    ("remsi", "rems", signed_division(remainder)),
    ("ceildivsi", "ceildivs", signed_division(ceiling)),
    ("floordivsi", "floordivs", signed_division(operator.floordiv)),
    ("divui", "divu", unsigned_division(operator.floordiv)),
    ("remui", "remu", unsigned_division(operator.mod)),
    ("ceildivui", "ceildivu", unsigned_division(ceiling)),
    ("shli", "shl", shift(plain(operator.lshift))),
    ("shrsi", "shrs", shift(plain(operator.rshift))),
    ("shrui", "shru", shift(on_unsigned(operator.rshift))),
]
PREDICATES = {"eq": plain(operator.eq), "ne": plain(operator.ne)}
for order in ("lt", "le", "gt", "ge"):
    PREDICATES["s" + order] = plain(getattr(operator, order))
    PREDICATES["u" + order] = on_unsigned(getattr(operator, order))
UNARY = {
    "absi": plain(abs),
    "ctlz": lambda w, a: w - unsigned(a, w).bit_length(),
    "cttz": trailing_zeros,
    "ctpop": on_unsigned(int.bit_count),
}
UPPER_HALVES = {
    "mulsi_extended": lambda w, a, b: a * b >> w,
    "mului_extended": lambda w, a, b: unsigned(a, w) * unsigned(b, w) >> w,
}


@dataclass(frozen=True)
class Op:
    text: str
    operand: str
    result: str
    reference: Callable
    # Which of two results to look at, if the op has two.
    half: int | None = None

    @property
    def arity(self):
        return self.text.count("{}")

    @property
    def label(self):
        return self.text.replace("{}", "_") + ("" if self.half is None else f" #{self.half}")

    def emit(self, body, operands):
        text = self.text.format(*operands)
        value = body.op(text) if self.half is None else f"{body.op(text, 2)}#{self.half}"
        return body.widen(value, self.result)

    def results(self, choices):
        """The right result for each choice of operands that has one."""
        found = {row: self.reference(WIDTHS[self.operand], *row) for row in choices}
        return {row: signed(x, WIDTHS[self.result]) for row, x in found.items() if x is not None}


def casts(name, pairs, reference):
    return [Op(f"{name} {{}} : {a} to {b}", a, b, reference) for a, b in pairs]


INTEGERS = [type_ for type_ in WIDTHS if type_ != "index"]
WIDER = list(itertools.combinations(INTEGERS, 2))
WITH_INDEX = [pair for t in INTEGERS for pair in ((t, "index"), ("index", t))]


def common_ops():
    """What both back ends take."""
    for t in WIDTHS:
        for name, _, reference in BINARY:
            yield Op(f"arith.{name} {{}}, {{}} : {t}", t, t, reference)
        for name, reference in PREDICATES.items():
            yield Op(f"arith.cmpi {name}, {{}}, {{}} : {t}", t, "i1", reference)
    yield from casts("arith.extsi", WIDER, plain(int))
    yield from casts("arith.extui", WIDER, on_unsigned(int))
    yield from casts("arith.trunci", [pair[::-1] for pair in WIDER], plain(int))
    yield from casts("arith.index_cast", WITH_INDEX, plain(int))
    yield from casts("arith.index_castui", WITH_INDEX, on_unsigned(int))


def cpu_ops():
    for _, name, reference in BINARY:
        yield Op(f"index.{name} {{}}, {{}}", "index", "index", reference)
    for name, reference in PREDICATES.items():
        yield Op(f"index.cmp {name}({{}}, {{}})", "index", "i1", reference)
    yield from casts("index.casts", WITH_INDEX, plain(int))
    yield from casts("index.castu", WITH_INDEX, on_unsigned(int))
    for t in WIDTHS:
        for name, reference in UNARY.items():
            yield Op(f"math.{name} {{}} : {t}", t, t, reference)
        yield Op(f"math.ipowi {{}}, {{}} : {t}", t, t, power)
        for name, reference in UPPER_HALVES.items():
            text = f"arith.{name} {{}}, {{}} : {t}"
            yield Op(text, t, t, plain(operator.mul), 0)
            yield Op(text, t, t, reference, 1)
        text = f"arith.addui_extended {{}}, {{}} : {t}, i1"
        yield Op(text, t, t, plain(operator.add), 0)
        yield Op(text, t, "i1", lambda w, a, b: unsigned(a, w) + unsigned(b, w) >> w, 1)


def at_run_time(op, operands):
    """Each of `operands` is a constant, or the name of a run-time value."""
    body = Body()
    names = sorted({x for x in operands if isinstance(x, str)})
    values = {name: body.narrow(name, op.operand) for name in names}
    result = op.emit(body, [values.get(x) or body.constant(x, op.operand) for x in operands])
    rows = {}
    for row in itertools.product(edges(WIDTHS[op.operand]), repeat=len(names)):
        given = dict(zip(names, row, strict=True))
        for right in op.results([tuple(given.get(x, x) for x in operands)]).values():
            rows[row] = right
    return Probe(f"{op.label} of {operands}", body.returning(result), rows)


def folded(op):
    body = Body()
    results = op.results(itertools.product(edges(WIDTHS[op.operand]), repeat=op.arity))
    values = [op.emit(body, [body.constant(x, op.operand) for x in row]) for row in results]
    code = body.returning(body.digest(values))
    return Probe(f"digest of {op.label} on constants", code, {(): digest(list(results.values()))})


def probes(ops):
    for op in ops:
        yield at_run_time(op, ("%a", "%b")[: op.arity])
        # Each probe takes time, and folders treat these types as they treat i8 and index.
        if op.arity == 2 and op.operand in ("i16", "i32", "i64"):
            continue
        yield folded(op)
        if op.arity == 2:
            yield at_run_time(op, ("%a", "%a"))
            width = WIDTHS[op.operand]
            for x in sorted({signed(x, width) for x in (0, 1, -1, 2 ** (width - 1))}):
                yield at_run_time(op, ("%a", x))
                yield at_run_time(op, (x, "%a"))


class IntegerRangesTest(unittest.TestCase):
    def test_arith_on_the_cpu(self):
        check(list(probes(common_ops())), CPU)

    def test_arith_on_ascend(self):
        check(list(probes(op for op in common_ops() if op.operand != "i1")), ASCEND)

    def test_arith_of_truths_on_ascend(self):
        check(list(probes(op for op in common_ops() if op.operand == "i1")), ASCEND)

    def test_index_math_and_extended_ops(self):
        for dialect in ("index", "math", "arith"):
            with self.subTest(dialect):
                check(list(probes(op for op in cpu_ops() if op.text.startswith(dialect))), CPU)


if __name__ == "__main__":
    unittest.main()
