# RUN: %python %s
"""TOSA ops run through nsa-run as they are, and sizes that do not fit give located errors."""

from pathlib import Path

import numpy as np
from nsa_testing import reference
from nsa_testing.tensors import F16, F32, I64, Tensor
from nsa_testing.thinning import deal
from nsa_testing.tools import ToolError, nsa_run
from nsa_testing.upstream_ops import arith, math
from nsa_testing.upstream_ops.arith import A, B, X, Y
from nsa_testing.upstream_ops.case import Mode, as_value, case, fixed, floats, unknown
from nsa_testing.upstream_ops.harness import difference, in_one_mode, main, summary

ATTENTION = Path(__file__).parent / "Inputs" / "tosa-attention.mlir"
CUBE = floats(3, 4, 5)
ZERO, NO_SHIFT = Tensor.of(F32, [0]), as_value(np.zeros(1, np.int8)).tensor


def tosa(op, operands, result, attributes="", label=""):
    """Of the `operands`, an array is an input, a list a shape, and a `Tensor` a constant."""
    lines, inputs, types = [], {}, []
    for i, operand in enumerate(operands):
        if isinstance(operand, list):
            types.append(f"!tosa.shape<{len(operand)}>")
            values = f"dense<{operand}> : tensor<{len(operand)}xindex>"
            lines.append(f"%x{i} = tosa.const_shape {{values = {values}}} : () -> {types[-1]}")
        elif isinstance(operand, Tensor):
            types.append(operand.type)
            values = f"{operand.literal()} : {operand.type}"
            lines.append(f'%x{i} = "tosa.const"() <{{values = {values}}}> : () -> {operand.type}')
        else:
            types.append(f"$x{i}")
            inputs[f"x{i}"] = operand
    uses = ", ".join(f"%x{i}" for i in range(len(operands)))
    lines.append(f"%r = tosa.{op} {uses} {{{attributes}}} : ({', '.join(types)}) -> $r")
    return case(f"tosa.{op} {label}".strip(), "\n".join(lines), inputs, r=result)


def elementwise():
    shared = ("ceil", "cos", "erf", "exp", "floor", "log", "rsqrt", "sin", "tanh")
    for op, (function, x) in (
        {name: math.UNARY[name] for name in shared}
        | {
            "abs": (np.abs, A),
            "bitwise_not": (np.invert, X),
            "clz": math.UNARY["ctlz"],
            "identity": (np.copy, A),
            "logical_not": (np.logical_not, X > 0),
            "reciprocal": (np.reciprocal, B),
            "sigmoid": (lambda x: 1 / (1 + np.exp(-x)), A),
        }
    ).items():
        yield tosa(op, [x], function(x))
    for op, function, x, y in (
        ("add", np.add, A, B),
        ("sub", np.subtract, X, Y),
        ("maximum", np.maximum, A, B),
        ("minimum", np.minimum, X, Y),
        ("pow", np.power, math.POSITIVE, B),
        ("intdiv", arith.truncating_division, X, Y),
        ("bitwise_and", np.bitwise_and, X, Y),
        ("logical_or", np.logical_or, X > 0, Y > 0),
        ("logical_left_shift", np.left_shift, X, arith.SHIFTS),
        ("equal", np.equal, X, Y),
        ("greater", np.greater, A, B),
        ("greater_equal", np.greater_equal, A, B),
    ):
        yield tosa(op, [x, y[1:2]], function(x, y[1:2]))
    yield tosa("mul", [A, B[:, :1], NO_SHIFT], A * B[:, :1])
    yield tosa("negate", [A, ZERO, ZERO], -A)
    yield tosa("clamp", [A], np.clip(A, -1, 2), "min_val = -1.0 : f32, max_val = 2.0 : f32")
    yield tosa("select", [X[:, :1] > 0, A, B[:1]], np.where(X[:, :1] > 0, A, B[:1]))
    for label, x, result in (
        ("rounds to even", math.TIES, np.rint(math.TIES).astype(np.int32)),
        ("saturates", A * 100, np.clip(np.rint(A * 100), -128, 127).astype(np.int8)),
        ("to f32", X, X.astype(float)),
        ("to f16", A / 3, Tensor.of(F16, F32.encode(A / 3))),
        ("to i1", X % 3, X % 3 != 0),
        ("from i1", X > 0, (X > 0).astype(np.int32)),
    ):
        yield tosa("cast", [x], result, label=label)


def broadcasts():
    for left, right in (((3, 1), (1, 7)), ((1, 1), (3, 7)), ((1, 1), (1, 1)), ((), ())):
        x, y = np.asarray(floats(*left)), np.asarray(floats(*right, seed=1))
        yield tosa("sub", [x, y], np.asarray(x - y), label=f"of {left} and {right}")


def reductions():
    for op, function, x in (
        ("sum", np.sum, CUBE),
        ("max", np.max, CUBE - 5),
        ("min", np.min, CUBE + 5),
        ("product", np.prod, CUBE),
        ("all", np.all, CUBE > -3),
        ("any", np.any, CUBE > 3),
    ):
        for axis in (0, 2):
            result = fixed(function(x, axis, keepdims=True), axis)
            yield tosa(f"reduce_{op}", [x], result, f"axis = {axis} : i32", f"along {axis}")
    yield tosa("argmax", [CUBE], CUBE.argmax(1).astype(np.int32), "axis = 1 : i32")
    right = floats(3, 5, 2)
    yield tosa("matmul", [CUBE, right, ZERO, ZERO], CUBE @ right)


def layouts():
    yield tosa("reshape", [CUBE, [6, 10]], CUBE.reshape(6, 10))
    yield tosa("reshape", [CUBE, [2, -1, 3]], CUBE.reshape(2, -1, 3), label="with a free size")
    yield tosa("transpose", [CUBE], CUBE.transpose(2, 0, 1), "perms = array<i32: 2, 0, 1>")
    yield tosa("reverse", [CUBE], CUBE[:, ::-1], "axis = 1 : i32")
    yield tosa("slice", [CUBE, [1, 0, 2], [2, 3, 3]], CUBE[1:, :3, 2:])
    yield tosa("concat", [A, B[:, :2], A], np.hstack([A, B[:, :2], A]), "axis = 1 : i32")
    padded = np.pad(A, [(1, 2), (0, 3)], constant_values=2.5)
    yield tosa("pad", [A, [1, 2, 0, 3], Tensor.of(F32, [2.5])], padded)
    yield tosa("tile", [A, [2, 3]], np.tile(A, (2, 3)))
    at = np.array([[3, 0], [1, 1], [2, 3]], np.int32)
    yield tosa("gather", [CUBE, at], np.take_along_axis(CUBE, at[..., None], 1))


def control_flow():
    choice = """%r = "tosa.cond_if"(%c, %x, %y) ({
        ^bb0(%a: $x, %b: $y):
          %sum = tosa.add %a, %b : ($x, $y) -> $r
          tosa.yield %sum : $r
        }, {
        ^bb0(%a: $x, %b: $y):
          tosa.yield %b : $y
        }) : ($c, $x, $y) -> $r"""
    for c, result in ((True, A + B), (False, B)):
        yield case(f"tosa.cond_if on {c}", choice, {"c": np.array(c), "x": A, "y": B}, r=result)
    loop = """%zero = "tosa.const"() <{values = dense<0> : $n}> : () -> $n
        %one = "tosa.const"() <{values = dense<1> : $n}> : () -> $n
        %left, %r = "tosa.while_loop"(%n, %x) ({
        ^bb0(%i: $n, %sum: $x):
          %more = tosa.greater %i, %zero : ($n, $n) -> tensor<i1>
          tosa.yield %more : tensor<i1>
        }, {
        ^bb0(%i: $n, %sum: $x):
          %j = tosa.sub %i, %one : ($n, $n) -> $n
          %next = tosa.add %sum, %y : ($x, $y) -> $x
          tosa.yield %j, %next : $n, $x
        }) : ($n, $x) -> ($n, $x)"""
    for n in (0, 3):
        inputs = {"n": np.array(n, np.int32), "x": A, "y": B[:1]}
        yield case(f"tosa.while_loop of {n} trips", loop, inputs, r=A + n * B[:1])


def faults():
    def fails(op, label, operands, result, shown, attributes=""):
        return tosa(op, operands, result, attributes, label).failing(*shown)

    matrix, cube, short = unknown(2), unknown(3), floats(3, 5)
    yield fails("add", "of a shorter row", [A, short], matrix, (7, 5))
    yield fails("add", "of a longer row", [short, A], matrix, (7, 5))
    yield fails("add", "of a static row", [short, fixed(A)], matrix, (7, 5))
    yield fails("add", "declared longer", [short, short], fixed(A), (7, 5))
    yield fails("exp", "declared longer", [short], fixed(A), (7, 5))
    yield fails("mul", "of a shorter row", [A, short, NO_SHIFT], matrix, (7, 5))
    yield fails("select", "of a shorter row", [X > 0, A, short], matrix, (7, 5))
    yield fails("intdiv", "by zero", [X, X * 0], X, ())
    yield fails("matmul", "of other depths", [CUBE, floats(3, 7, 2), ZERO, ZERO], cube, (5, 7))
    yield fails("matmul", "of other batches", [CUBE, floats(6, 5, 2), ZERO, ZERO], cube, (3, 6))
    wide, operands = fixed(floats(3, 4, 9)), [CUBE, floats(3, 5, 2), ZERO, ZERO]
    yield fails("matmul", "declared wider", operands, wide, (2, 9))
    yield fails("reshape", "to more elements", [CUBE, [8, 9]], matrix, (60, 72))
    yield fails("reshape", "with a remainder", [CUBE, [-1, 7]], matrix, (60,))
    perms, axis = "perms = array<i32: 1, 0>", "axis = 0 : i32"
    yield fails("transpose", "declared longer", [short], fixed(A.T), (7, 5), perms)
    yield fails("reduce_sum", "declared longer", [short], fixed(A[:1]), (7, 5), axis)
    yield fails("concat", "of a shorter row", [A, short], matrix, (7, 5), axis)
    yield fails("concat", "declared longer", [A, A], fixed(floats(9, 7)), (6, 9), axis)
    yield fails("slice", "past the end", [A, [0, 5], [2, 4]], matrix, (7,))
    yield fails("pad", "declared longer", [A, [0, 0, 1, 1], ZERO], fixed(floats(3, 12)), (9, 12))
    yield fails("tile", "declared longer", [A, [1, 2]], fixed(floats(3, 16)), ((14, 7), (16, 8)))
    for row in (9, -2):
        at = np.full((3, 2), row, np.int32)
        yield fails("gather", f"of row {row}", [CUBE, at], cube, (row,))
    yield fails("gather", "of other batches", [CUBE, np.zeros((6, 2), np.int32)], cube, (3, 6))


def attention(x, wq, wk, wv, pool_k, pool_v, ends, up, down, dy):
    starts = reference.window_starts(np.diff(ends, prepend=0), block_size=8, stride=4)
    q, k, v = ((x @ w).reshape(-1, 2, 8) for w in (wq, wk, wv))
    k, v = reference.compress(k, pool_k, starts), reference.compress(v, pool_v, starts)
    shares = np.exp(np.einsum("thd,whd->htw", q, k) / 4)
    shares /= shares.sum(2, keepdims=True)
    attended = np.einsum("htw,whd->thd", shares, v).reshape(1, -1, 16)
    return attended, reference.gelu_grad(dy @ down[0].T, attended @ up, "none") @ up[0].T


def check_attention(ends, mode):
    rng, tokens = np.random.default_rng(0), (1, ends[-1], 12)
    shapes = [tokens, *[(1, 12, 16)] * 3, (8, 2), (8, 2), (1, 16, 20), (1, 20, 12), tokens]
    inputs = [Tensor.of(F32, rng.uniform(-0.7, 0.7, shape)) for shape in shapes]
    inputs.insert(6, Tensor.of(I64, ends))
    expected = attention(*(tensor.values for tensor in inputs))
    name = f"attention over {ends} [{mode.value}]"
    try:
        outputs = nsa_run(ATTENTION.read_text(), inputs, [F32, F32], *mode.flags)
    except ToolError as error:
        yield f"{name}: {summary(error)}"
        return
    for i, (found, wanted) in enumerate(zip(outputs, expected, strict=True)):
        if problem := difference(found, Tensor.of(F32, wanted), 1e-4):
            yield f"{name}: result {i} {problem}"


def faults_of_attention():
    # With one window, a size that broadcasts elsewhere is 1 only at run time.
    for mode, batches in deal(([13, 18, 45], [8]), (Mode.SPECIALISED, Mode.DYNAMIC)):
        for ends in batches:
            yield from check_attention(ends, mode)


FAMILIES = (elementwise, reductions, layouts, control_flow, faults)
CASES = [in_one_mode(built) for family in FAMILIES for built in family()]
main(__doc__, [*CASES, *broadcasts()], attention=faults_of_attention())
