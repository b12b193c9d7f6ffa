"""Each op of the arith dialect, on tensors and on scalars."""

import operator

import numpy as np

from ..tensors import BF16, F16, F64, Tensor
from .case import INDEX, Mode, as_value, case, fixed, floats, integers, scalar


def elementwise(name, body, inputs, **results):
    """The case on tensors, and the same on the first element of each."""
    whole = case(name, body, inputs, **results)

    def first(values):
        return {k: scalar(v.tensor.element, v.tensor.values.flat[0]) for k, v in values.items()}

    inputs, results = first(whole.inputs), first(whole.results)
    return [whole, case(f"{name} scalar", body, inputs, **results).but(modes=(Mode.STATIC,))]


def unsigned(function):
    """`function` on the same bits, read as unsigned."""

    def apply(*operands):
        result = function(*(x.view(f"u{x.itemsize}") for x in operands))
        return result if result.dtype == bool else result.astype(operands[0].dtype)

    return apply


def truncating_division(x, y):
    return (x - np.fmod(x, y)) // y


def ceiling_division(x, y):
    return x // y + (x % y != 0)


X, Y = integers(3, 7), integers(3, 7, seed=1) | 1
Y[1, 2] = X[1, 2] = 9
SHIFTS = np.abs(Y) % 32
A, B = floats(3, 7), floats(3, 7, seed=1) + 1 / 16
B[1, 2] = A[1, 2] = 1.5
A_NAN, B_NAN = A.copy(), B.copy()
A_NAN[2, :2] = B_NAN[2, 1:3] = np.nan

INTEGER = {
    "addi": np.add,
    "subi": np.subtract,
    "muli": np.multiply,
    "andi": np.bitwise_and,
    "ori": np.bitwise_or,
    "xori": np.bitwise_xor,
    "maxsi": np.maximum,
    "minsi": np.minimum,
    "maxui": unsigned(np.maximum),
    "minui": unsigned(np.minimum),
}
DIVISIONS = {
    "divsi": truncating_division,
    "divui": unsigned(np.floor_divide),
    "ceildivsi": ceiling_division,
    "ceildivui": unsigned(ceiling_division),
    "floordivsi": np.floor_divide,
    "remsi": np.fmod,
    "remui": unsigned(np.remainder),
}
SHIFT = {"shli": np.left_shift, "shrsi": np.right_shift, "shrui": unsigned(np.right_shift)}
FLOAT = {
    "addf": np.add,
    "subf": np.subtract,
    "mulf": np.multiply,
    "divf": np.divide,
    "remf": np.fmod,
    "maximumf": np.maximum,
    "minimumf": np.minimum,
    "maxnumf": np.fmax,
    "minnumf": np.fmin,
}
_ORDER = {name: getattr(operator, name) for name in ("lt", "le", "gt", "ge")}
INTEGER_PREDICATES = (
    {"eq": operator.eq, "ne": operator.ne}
    | {f"s{name}": function for name, function in _ORDER.items()}
    | {f"u{name}": unsigned(function) for name, function in _ORDER.items()}
)


def _binary():
    for table, x, y in ((INTEGER | DIVISIONS, X, Y), (SHIFT, X, SHIFTS), (FLOAT, A_NAN, B_NAN)):
        for name, function in table.items():
            body = f"%r = arith.{name} %x, %y : $x"
            yield from elementwise(f"arith.{name}", body, {"x": x, "y": y}, r=function(x, y))


def _comparisons():
    unordered = np.isnan(A_NAN) | np.isnan(B_NAN)
    of_floats = {"ord": ~unordered, "uno": unordered}
    of_floats |= {"true": np.ones_like(unordered), "false": np.zeros_like(unordered)}
    for name, function in (_ORDER | {"eq": operator.eq, "ne": operator.ne}).items():
        of_floats[f"o{name}"] = function(A_NAN, B_NAN) & ~unordered
        of_floats[f"u{name}"] = function(A_NAN, B_NAN) | unordered
    of_integers = {name: function(X, Y) for name, function in INTEGER_PREDICATES.items()}
    for op, x, y, results in (("cmpi", X, Y, of_integers), ("cmpf", A_NAN, B_NAN, of_floats)):
        body = "\n".join(f"%{name} = arith.{op} {name}, %x, %y : $x" for name in results)
        yield from elementwise(f"arith.{op}", body, {"x": x, "y": y}, **results)


def _casts():
    small, thirds = X.astype(np.int8), A.astype(np.float32) / np.float32(3)
    for name, x, result in (
        ("bitcast", A, A.astype(np.float32).view(np.int32)),
        ("extf", Tensor.of(F16, A), A),
        ("extf", Tensor.of(BF16, A), A),
        ("extf", A, Tensor.of(F64, A)),
        ("truncf", thirds, Tensor.of(F16, thirds)),
        ("truncf", thirds, Tensor.of(BF16, thirds)),
        ("truncf", Tensor.of(F64, A / 3), A / 3),
        ("extsi", small, X),
        ("extui", small, X & 255),
        ("trunci", X * 37, (X * 37).astype(np.int8)),
        ("fptosi", A, A.astype(np.int32)),
        ("fptoui", np.abs(A) * 60, (np.abs(A) * 60).astype(np.uint8).view(np.int8)),
        ("sitofp", X, X.astype(float)),
        ("uitofp", X, X.view(np.uint32).astype(float)),
        ("index_cast", X, Tensor.of(INDEX, X)),
        ("index_cast", Tensor.of(INDEX, X), X),
        ("index_castui", X, Tensor.of(INDEX, X.view(np.uint32))),
    ):
        label = " to ".join(as_value(side).tensor.element.name for side in (x, result))
        body = f"%r = arith.{name} %x : $x to $r"
        yield from elementwise(f"arith.{name} {label}", body, {"x": x}, r=result)


def _extended():
    x, y = X * 20_000_003, Y * 10_000_019
    inputs = {"x": x, "y": y}
    wide_x, wide_y = (v.view(np.uint32).astype(np.uint64) for v in (x, y))
    body = "%r, %carry = arith.addui_extended %x, %y : $x, $carry"
    yield from elementwise(
        "arith.addui_extended", body, inputs, r=x + y, carry=wide_x + wide_y >= 2**32
    )
    for name, product in (("mulsi", x.astype(np.int64) * y), ("mului", wide_x * wide_y)):
        op, high = f"arith.{name}_extended", (product // 2**32).astype(np.int32)
        yield from elementwise(op, f"%r, %high = {op} %x, %y : $x", inputs, r=x * y, high=high)


CASES = [
    *_binary(),
    *_comparisons(),
    *_casts(),
    *_extended(),
    *elementwise("arith.negf", "%r = arith.negf %x : $x", {"x": A}, r=-A),
    *elementwise(
        "arith.select",
        "%r = arith.select %c, %x, %y : $c, $x",
        {"c": X > 0, "x": A, "y": B},
        r=np.where(X > 0, A, B),
    ),
    case(
        "arith.select of whole tensors",
        "%r = arith.select %c, %x, %y : $x",
        {"c": False, "x": A, "y": B},
        r=B,
    ),
    case(
        "arith.constant",
        f"""%r = arith.constant {as_value(X).tensor.literal()} : $r
        %splat = arith.constant dense<2.5> : $splat
        %number = arith.constant -7 : i16""",
        {},
        r=fixed(X),
        splat=fixed(np.full((2, 3), 2.5)),
        number=np.int16(-7),
    ),
]
