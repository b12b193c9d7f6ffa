"""Each op of the tensor dialect."""

import numpy as np

from ..tensors import Tensor
from . import sized
from .case import INDEX, RUN_TIME_SIZES, case, fixed, floats

X, CUBE = floats(4, 6), floats(3, 4, 5)
ROWS = np.arange(4.0)[:, None]


def _with(x, index, values):
    result = x.copy()
    result[index] = values
    return result


def _slices():
    for label, x, operands, index in (
        ("strided", X, "[1, 0] [2, 3] [2, 2]", np.s_[1::2, ::2]),
        ("of a row", X, "[2, 1] [1, 4] [1, 1]", np.s_[2, 1:5]),
        ("of a column", X, "[0, 5] [4, 1] [1, 1]", np.s_[:, 5]),
        ("of rank 0", X, "[3, 2] [1, 1] [1, 1]", np.s_[3, 2, ...]),
        ("without the middle axis", CUBE, "[1, 2, 0] [2, 1, 3] [1, 1, 2]", np.s_[1:, 2, ::2]),
        ("that keeps one unit axis", CUBE, "[1, 2, 0] [1, 1, 5] [1, 1, 1]", np.s_[1, 2:3]),
        ("backwards", X, "[3, 5] [4, 3] [-1, -2]", np.s_[::-1, ::-2]),
    ):
        body = f"%r = tensor.extract_slice %x{operands} : $x to $r"
        yield case(f"tensor.extract_slice {label}", body, {"x": x}, r=fixed(x[index]))
        part = floats(*x[index].shape, seed=1)[...] if x[index].ndim else np.array(7.5)
        yield case(
            f"tensor.insert_slice {label}",
            f"%r = tensor.insert_slice %part into %x{operands} : $part into $x",
            {"x": x, "part": fixed(part)},
            r=_with(x, index, part),
        )

    part, x = floats(1, 2, 3, seed=1), floats(1, 4, 1, 3)
    yield case(
        "tensor.insert_slice that adds an axis between dynamic ones",
        """%r = tensor.insert_slice %part into %x[0, 1, 0, 0] [1, %part_dim1, 1, %part_dim2]
            [1, 1, 1, 1] : $part into $x""",
        {"x": fixed(x, 0, 2), "part": fixed(part, 0)},
        r=fixed(_with(x, np.s_[:, 1:3, 0], part), 0, 2),
    ).but(modes=RUN_TIME_SIZES)
    for rows in (1, 2):
        yield case(
            f"tensor.extract_slice that drops an axis beside {rows} dynamic rows",
            "%r = tensor.extract_slice %x[1, 2, 0] [%n, 1, %x_dim2] [1, 1, 1] : $x to $r",
            {"x": CUBE, "n": rows},
            r=CUBE[1 : 1 + rows, 2],
        ).but(modes=RUN_TIME_SIZES)
    yield case(
        "tensor.insert_slice of an overlapping part of itself",
        """%part = tensor.extract_slice %x[0, 0] [3, 5] [1, 1] : $x to tensor<3x5xf32>
        %r = tensor.insert_slice %part into %x[1, 1] [3, 5] [1, 1] : tensor<3x5xf32> into $x""",
        {"x": X},
        r=_with(X, np.s_[1:, 1:], X[:3, :5]),
    )


def _gathers():
    at = np.array([[[2, 4], [0, 1]], [[1, 0], [2, 2]], [[0, 3], [1, 4]]], np.int32)
    index = np.s_[at[..., 0], :, at[..., 1]]
    for label, shape, units in (("", (3, 2, 4), ()), (" with unit axes", (3, 2, 1, 4, 1), (2, 4))):

        def typed(array, shape=shape, units=units):
            return fixed(array.reshape(shape), *units) if units else array

        yield case(
            f"tensor.gather{label}",
            "%r = tensor.gather %x[%at] gather_dims([0, 2]) : ($x, $at) -> $r",
            {"x": CUBE, "at": fixed(at, 2)},
            r=typed(CUBE[index]),
        )
        part = floats(3, 2, 4, seed=1)
        yield case(
            f"tensor.scatter{label}",
            """%r = tensor.scatter %part into %x[%at] scatter_dims([0, 2]) unique
                : ($part, $x, $at) -> $r""",
            {"part": typed(part), "x": CUBE, "at": fixed(at, 2)},
            r=_with(CUBE, index, part),
        )
    yield case(
        "tensor.gather of elements",
        "%r = tensor.gather %x[%at] gather_dims([0, 1]) : ($x, $at) -> $r",
        {"x": X, "at": fixed(Tensor.of(INDEX, [[3, 5], [0, 1], [3, 5]]), 1)},
        r=X[[3, 0, 3], [5, 1, 5]],
    )


_ROW_NUMBER = """^bb0(%i: index, %j: index):
      %n = arith.index_cast %i : index to i32
      %f = arith.sitofp %n : i32 to f32
      tensor.yield %f : f32"""

CASES = [
    *_slices(),
    *_gathers(),
    case(
        "tensor.bitcast",
        "%r = tensor.bitcast %x : $x to $r",
        {"x": X},
        r=X.astype(np.float32).view(np.int32),
    ),
    case(
        "tensor.bitcast to unsigned",
        "%r = tensor.bitcast %x : $x to $r",
        {"x": np.array([-1, 5, -128], np.int8)},
        r=np.array([255, 5, 128], np.uint8),
    ),
    case("tensor.cast", "%r = tensor.cast %x : $x to $r", {"x": X}, r=fixed(X, 1)),
    case(
        "tensor.cast through an unranked type",
        """%any = tensor.cast %x : $x to tensor<*xf32>
        %rank = tensor.rank %any : tensor<*xf32>
        %r = tensor.cast %any : tensor<*xf32> to $r""",
        {"x": X},
        r=X,
        rank=2,
    ),
    case("tensor.rank", "%r = tensor.rank %x : $x", {"x": CUBE}, r=3),
    case("tensor.dim", "%r = tensor.dim %x, %axis : $x", {"x": CUBE, "axis": 2}, r=5),
    case(
        "tensor.collapse_shape",
        "%r = tensor.collapse_shape %x [[0], [1, 2]] : $x into $r",
        {"x": CUBE},
        r=CUBE.reshape(3, 20),
    ),
    case(
        "tensor.collapse_shape to rank 0",
        "%r = tensor.collapse_shape %x [] : $x into $r",
        {"x": fixed(np.array([[2.5]]))},
        r=np.array(2.5),
    ),
    case(
        "tensor.collapse_shape of a strided slice",
        """%part = tensor.extract_slice %x[0, 1] [3, 2] [1, 2] : $x to tensor<3x2xf32>
        %r = tensor.collapse_shape %part [[0, 1]] : tensor<3x2xf32> into $r""",
        {"x": X},
        r=fixed(X[:3, 1:5:2].ravel()),
    ),
    case(
        "tensor.expand_shape",
        "%r = tensor.expand_shape %x [[0], [1, 2]] output_shape [4, 2, 3] : $x into $r",
        {"x": fixed(X)},
        r=fixed(X.reshape(4, 2, 3)),
    ),
    case(
        "tensor.expand_shape with dynamic rows",
        "%r = tensor.expand_shape %x [[0], [1, 2]] output_shape [%x_dim0, 2, 3] : $x into $r",
        {"x": fixed(X, 1)},
        r=fixed(X.reshape(4, 2, 3), 1, 2),
    ).but(modes=RUN_TIME_SIZES),
    case(
        "tensor.reshape",
        "%r = tensor.reshape %x(%sizes) : ($x, $sizes) -> $r",
        {"x": X, "sizes": fixed(np.array([2, 4, 3], np.int32))},
        r=X.reshape(2, 4, 3),
    ),
    case(
        "tensor.reshape of a strided slice",
        """%part = tensor.extract_slice %x[0, 1] [3, 2] [1, 2] : $x to tensor<3x2xf32>
        %r = tensor.reshape %part(%sizes) : (tensor<3x2xf32>, $sizes) -> $r""",
        {"x": X, "sizes": fixed(np.array([2, 3]))},
        r=X[:3, 1:5:2].reshape(2, 3),
    ),
    case(
        "tensor.concat",
        "%r = tensor.concat dim(1) %x, %y, %x : ($x, $y, $x) -> $r",
        {"x": X, "y": ROWS},
        r=np.hstack([X, ROWS, X]),
    ),
    case(
        "tensor.empty",
        "%e = tensor.empty() : $r\n%r = linalg.copy ins(%x : $x) outs(%e : $r) -> $r",
        {"x": X},
        r=fixed(X),
    ),
    case("tensor.extract", "%r = tensor.extract %x[%c3, %c1] : $x", {"x": X}, r=X[3, 1]),
    case(
        "tensor.insert",
        "%r = tensor.insert %v into %x[%c3, %c1] : $x",
        {"x": X, "v": 7.5},
        r=_with(X, (3, 1), 7.5),
    ),
    case(
        "tensor.from_elements",
        "%r = tensor.from_elements %a, %b, %b, %b, %a, %a : $r",
        {"a": 1.5, "b": 2.5},
        r=fixed(np.array([[1.5, 2.5, 2.5], [2.5, 1.5, 1.5]])),
    ),
    case("tensor.splat", "%r = tensor.splat %v : $r", {"v": 1.5}, r=fixed(np.full((2, 3), 1.5))),
    case(
        "tensor.generate",
        f"%r = tensor.generate {{\n{_ROW_NUMBER}\n}} : $r",
        {},
        r=fixed(np.tile(ROWS, 3)),
    ),
    case(
        "tensor.pad",
        """%r = tensor.pad %x low[1, 0] high[2, 3] {
        ^bb0(%i: index, %j: index):
          tensor.yield %v : f32
        } : $x to $r""",
        {"x": X, "v": 7.5},
        r=np.pad(X, [(1, 2), (0, 3)], constant_values=7.5),
    ),
    case(
        "tensor.pad with values that depend on the index",
        f"%r = tensor.pad %x nofold low[0, 1] high[0, 1] {{\n{_ROW_NUMBER}\n}} : $x to $r",
        {"x": X},
        r=np.hstack([ROWS, X, ROWS]),
    ),
    sized.extract_slice((5, 7), [1, 0], [2, 3], [3, 2]),
    sized.insert_slice((2, 3), (5, 7), [1, 0], [2, 3], [3, 2]),
    sized.insert_slice((2, 3), (5, 7), [1, 0], [2, 3], [3, 2], in_parallel=True),
    sized.extract((5, 7), [4, 6]),
    sized.insert((5, 7), [4, 6]),
    *(sized.filled(f"tensor.{op}", [3, 5]) for op in ("empty", "splat", "generate")),
    sized.pad((3, 4), [2, 0], [1, 5]),
    sized.expand_shape(24, [2, 3, 4]),
    sized.reshape((4, 6), [3, 8]),
]
