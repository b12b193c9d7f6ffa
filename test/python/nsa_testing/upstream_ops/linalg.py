"""Each op of the linalg dialect."""

import re

import numpy as np

from ..tensors import F64
from . import math, sized
from .arith import A, B, X, Y, unsigned
from .case import case, fixed, floats, integers, scalar


def structured(op, inputs, out, result, attributes="", label=""):
    """`op` with the usual `ins` and `outs`, which is `%out`."""
    uses, types = (", ".join(sign + name for name in inputs) for sign in "%$")
    body = f"%r = linalg.{op} {attributes} ins({uses} : {types}) outs(%out : $out) -> $out"
    return case(f"linalg.{op} {label}".strip(), body, inputs | {"out": out}, r=result)


def _elementwise():
    shared = ("ceil", "erf", "exp", "floor", "log", "round", "rsqrt", "sqrt", "tanh")
    unary = {name: math.UNARY[name] for name in shared} | {
        "abs": (np.abs, A),
        "copy": (np.copy, A),
        "negf": (np.negative, A),
        "reciprocal": (np.reciprocal, B),
        "square": (np.square, A),
    }
    for op, (function, x) in unary.items():
        yield structured(op, {"x": x}, np.ones_like(x), function(x))
    for op, function, x, y in (
        ("add", np.add, A, B),
        ("sub", np.subtract, A, B),
        ("mul", np.multiply, X, Y),
        ("div", np.divide, A, B),
        ("div_unsigned", unsigned(np.floor_divide), X, Y),
        ("max", np.maximum, X, Y),
        ("min", np.minimum, A, B),
        ("powf", np.power, math.POSITIVE, B),
    ):
        yield structured(op, {"x": x, "y": y}, np.ones_like(x), function(x, y))
    yield structured("select", {"c": X > 0, "x": A, "y": B}, A, np.where(X > 0, A, B))
    yield structured(
        "elementwise", {"x": A, "y": B}, A, A - B, "kind=#linalg.elementwise_kind<sub>"
    )


def _quantised(inputs):
    """Integer `x` and `k` of the same shapes with zero points, and what they stand for."""
    x, k = (integers(*inputs[name].shape, seed=i) for i, name in enumerate("xk"))
    given = {"x": x.astype(np.int8), "k": k.astype(np.int8), "xz": np.int32(3), "kz": np.int32(-5)}
    return given, x - 3, k + 5


_CONTRACTIONS = {
    "dot": "k,k->",
    "matvec": "mk,k->m",
    "vecmat": "k,kn->n",
    "matmul": "mk,kn->mn",
    "quantized_matmul": "mk,kn->mn",
    "batch_matvec": "bmk,bk->bm",
    "batch_vecmat": "bk,bkn->bn",
    "batch_matmul": "bmk,bkn->bmn",
    "quantized_batch_matmul": "bmk,bkn->bmn",
    "batch_reduce_matmul": "bmk,bkn->mn",
    "mmt4d": "mkpr,nkqr->mnpq",
    "batch_mmt4d": "bmkpr,bnkqr->bmnpq",
}


def _contraction(op, formula, states_maps=False):
    sizes = {"b": 2, "m": 3, "n": 4, "k": 5, "p": 2, "q": 3, "r": 4}
    layouts = re.split(",|->", formula)
    x, k, out = (floats(*map(sizes.get, axes), seed=i) for i, axes in enumerate(layouts))
    inputs = {"x": x, "k": k}
    if op.startswith("quantized"):
        (inputs, x, k), out = _quantised(inputs), integers(*out.shape)
    maps = ", ".join(f"affine_map<(m, n, k) -> ({', '.join(axes)})>" for axes in layouts)
    result = np.asarray(out + np.einsum(formula, x, k))
    attributes, label = (f"indexing_maps = [{maps}]", formula) if states_maps else ("", "")
    return structured(op, inputs, np.asarray(out), result, attributes, label)


_WINDOW_OPS = """
    conv_1d conv_1d_ncw_fcw conv_1d_nwc_wcf conv_2d conv_2d_nchw_fchw conv_2d_nchw_fchw_q
    conv_2d_ngchw_fgchw conv_2d_ngchw_gfchw conv_2d_ngchw_gfchw_q conv_2d_nhwc_fhwc
    conv_2d_nhwc_fhwc_q conv_2d_nhwc_hwcf conv_2d_nhwc_hwcf_q conv_2d_nhwgc_gfhwc
    conv_2d_nhwgc_gfhwc_q conv_3d conv_3d_ncdhw_fcdhw conv_3d_ndhwc_dhwcf conv_3d_ndhwc_dhwcf_q
    depthwise_conv_1d_ncw_cw depthwise_conv_1d_nwc_wc depthwise_conv_1d_nwc_wcm
    depthwise_conv_2d_nchw_chw depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwc_q
    depthwise_conv_2d_nhwc_hwcm depthwise_conv_2d_nhwc_hwcm_q depthwise_conv_3d_ncdhw_cdhw
    depthwise_conv_3d_ndhwc_dhwc depthwise_conv_3d_ndhwc_dhwcm
    pooling_nchw_max pooling_nchw_sum pooling_ncw_max pooling_ncw_sum pooling_ndhwc_max
    pooling_ndhwc_min pooling_ndhwc_sum pooling_nhwc_max pooling_nhwc_max_unsigned pooling_nhwc_min
    pooling_nhwc_min_unsigned pooling_nhwc_sum pooling_nwc_max pooling_nwc_max_unsigned
    pooling_nwc_min pooling_nwc_min_unsigned pooling_nwc_sum
"""


def window_layouts(op):
    """The axes of the input, the kernel and the result, as the name of `op` spells them."""
    words = op.removeprefix("depthwise_").split("_")
    if words[0] == "pooling":
        return words[1], re.sub("[nc]", "", words[1]), words[1]
    if len(words) == 2:
        return ("dhw"[-int(words[1][0]) :],) * 3
    x, k = words[2:4]
    return x, k, x.replace("c", "f") if "f" in k else x + "m" * ("m" in k)


def _window(op, all_dynamic):
    """The input is exactly as large as the windows need.

    Unless `all_dynamic`, only batch and spatial sizes can be `?`, which compiles much faster.
    """
    of_x, of_k, of_out = window_layouts(op)
    space = [axis for axis in of_x if axis in "dhw"]
    strides, dilations = {"d": 1, "h": 3, "w": 2}, {"d": 2, "h": 1, "w": 3}
    attributes = ", ".join(
        f"{name} = dense<{[steps[axis] for axis in space]}> : tensor<{len(space)}xi64>"
        for name, steps in (("strides", strides), ("dilations", dilations))
    )
    if "n" not in of_x:
        strides, dilations, attributes = dict.fromkeys(space, 1), dict.fromkeys(space, 1), ""
    others = {"n": 2, "c": 3, "f": 4, "g": 2, "m": 2}
    widths, counts = {"d": 2, "h": 2, "w": 3}, {"d": 2, "h": 3, "w": 5}
    reach = {a: (counts[a] - 1) * strides[a] + (widths[a] - 1) * dilations[a] + 1 for a in space}
    make = integers if op.endswith(("_q", "_unsigned")) else floats
    x, k, out = (
        make(*map((others | sizes).get, axes), seed=i)
        for i, (axes, sizes) in enumerate([(of_x, reach), (of_k, widths), (of_out, counts)])
    )
    inputs = {"x": x, "k": k}
    if op.endswith("_q"):
        inputs, x, k = _quantised(inputs)

    result = out
    for position in np.ndindex(*map(widths.get, space)):
        at = dict(zip(space, position, strict=True))
        taps = {a: slice(at[a] * dilations[a], None, strides[a]) for a in space}
        part = x[tuple(taps.get(axis, slice(None)) for axis in of_x)]
        part = part[tuple(slice(counts.get(axis)) for axis in of_x)]
        if op.startswith("pooling"):
            combine = {"sum": np.add, "max": np.maximum, "min": np.minimum}[op.split("_")[2]]
            result = (unsigned(combine) if op.endswith("_unsigned") else combine)(result, part)
        else:
            weights = k[tuple(at.get(axis, slice(None)) for axis in of_k)]
            formula = f"{of_x},{re.sub('[dhw]', '', of_k)}->{of_out}"
            result = result + np.einsum(formula, part, weights)

    def typed(array, layout):
        axes = [i for i, axis in enumerate(layout) if axis in "cfgm"]
        return fixed(array, *axes) if axes else array

    if not all_dynamic:
        inputs |= {"x": typed(inputs["x"], of_x), "k": fixed(inputs["k"])}
        out, result = typed(out, of_out), typed(result, of_out)
    return structured(op, inputs, out, result, attributes and f"{{{attributes}}}")


def _relayouts():
    for shape, axes, tiles, outer in (
        ((2, 4), [1], [2], None),
        ((6, 8), [0, 1], [3, 2], None),
        ((6, 2, 8), [2, 0], [4, 2], [1, 2, 0]),
        ((5, 7), [1, 0], [4, 2], [1, 0]),
        ((3,), [0], [8], None),
        ((3, 5), [0, 1], [1, 1], None),
    ):
        x = floats(*shape)
        tiled, inner = sized.packed(x, axes, tiles, outer), range(x.ndim, x.ndim + len(axes))
        layout = f"inner_dims_pos = {axes} inner_tiles = {tiles}"
        layout = f"outer_dims_perm = {outer} {layout}" if outer else layout
        padding = "padding_value(%v : f32)" if tiled.size > x.size else ""
        yield case(
            f"linalg.pack {shape} by {tiles}",
            f"%r = linalg.pack %x {padding} {layout} into %out : $x -> $out",
            {"x": x, "v": sized.PADDING, "out": fixed(np.ones_like(tiled), *inner)},
            r=fixed(tiled, *inner),
        )
        yield case(
            f"linalg.unpack {shape} by {tiles}",
            f"%r = linalg.unpack %x {layout} into %out : $x -> $out",
            {"x": fixed(tiled, *inner), "out": np.ones_like(x)},
            r=x,
        )
    yield sized.pack((3, 8), 4, (3, 2, 4), pads=False)
    yield sized.pack((3, 7), 3, (3, 3, 3), pads=True)
    yield sized.unpack((3, 2, 4), 4, (3, 8))
    yield sized.unpack((3, 3, 3), 3, (3, 7))


def _softmax(axis):
    # Without the subtraction of the maximum, exp would overflow or give only zeros.
    x = floats(3, 4, 5) + np.array([0, 200, -200])[:, None, None]
    powers = np.exp(x - x.max(axis, keepdims=True))
    result = powers / powers.sum(axis, keepdims=True)
    return structured("softmax", {"x": x}, np.ones_like(x), result, f"dimension({axis})", str(axis))


def _fill_rng():
    """The linear congruential generator of the op's definition."""
    rows, columns = np.indices((3, 7), np.int32)
    state = ((rows + 42) * 1103515245 + 12345 + columns) * 1103515245 + 12345
    result = (state.astype(float) + 2147483647) * (5 * 2.3283064e-10) - 2
    inputs = {"low": scalar(F64, -2), "high": scalar(F64, 3), "seed": np.int32(42)}
    return structured("fill_rng_2d", inputs, A, result)


_CUBE = floats(3, 4, 5)

ELEMENTWISE = [
    *_elementwise(),
    case(
        "linalg.map",
        "%r = linalg.map { arith.subf } ins(%x, %y : $x, $y) outs(%out : $out)",
        {"x": A, "y": B, "out": A},
        r=A - B,
    ),
]
CONTRACTIONS = [
    *(_contraction(op, formula) for op, formula in _CONTRACTIONS.items()),
    _contraction("matmul", "km,nk->mn", states_maps=True),
    _contraction("contract", "mk,nk->nm", states_maps=True),
]
WINDOWS = [_window(op, i % 8 == 1) for i, op in enumerate(_WINDOW_OPS.split())]
REARRANGEMENTS = [
    _softmax(2),
    case(
        "linalg.transpose",
        "%r = linalg.transpose ins(%x : $x) outs(%out : $out) permutation = [2, 0, 1]",
        {"x": _CUBE, "out": floats(5, 3, 4)},
        r=_CUBE.transpose(2, 0, 1),
    ),
    case(
        "linalg.broadcast",
        "%r = linalg.broadcast ins(%x : $x) outs(%out : $out) dimensions = [1]",
        {"x": A, "out": floats(3, 2, 7)},
        r=np.stack([A, A], 1),
    ),
    case(
        "linalg.reduce",
        "%r = linalg.reduce { arith.addf } ins(%x : $x) outs(%out : $out) dimensions = [0, 1]",
        {"x": _CUBE, "out": floats(5)},
        r=floats(5) + _CUBE.sum((0, 1)),
    ),
    case(
        "linalg.generic with linalg.index and two results",
        """%r, %s = linalg.generic {
            indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>,
                             affine_map<(i, j) -> (i)>],
            iterator_types = ["parallel", "reduction"]}
            ins(%x : $x) outs(%out, %sums : $out, $sums) {
        ^bb0(%a: i32, %b: i32, %sum: i32):
          %j = linalg.index 1 : index
          %column = arith.index_cast %j : index to i32
          %product = arith.muli %a, %column : i32
          %next = arith.addi %sum, %product : i32
          linalg.yield %product, %next : i32, i32
        } -> ($out, $sums)""",
        {"x": X, "out": integers(7, 3), "sums": integers(3)},
        r=(X * np.arange(7, dtype=np.int32)).T,
        s=integers(3) + X @ np.arange(7, dtype=np.int32),
    ),
]
CASES = [
    *ELEMENTWISE,
    *CONTRACTIONS,
    *WINDOWS,
    *REARRANGEMENTS,
    *_relayouts(),
    _softmax(0),
    _fill_rng(),
    structured("fill", {"v": 2.5}, A, np.full_like(A, 2.5)),
    structured("copy", {"x": X}, A, X.astype(float), label="with a cast"),
    sized.strided_read(9, 4, 2, 1),
]
