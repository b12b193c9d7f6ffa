"""Ops whose sizes, offsets, strides or steps are arguments.

Each function builds a case from any numbers, and decides by the op's definition whether it has a
result or must fail. Where the definition leaves that open, it raises `Undefined`.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ..tensors import Array, Shape, Tensor
from .case import INDEX, RUN_TIME_SIZES, Case, case, fixed, floats, unknown

Numbers = Sequence[int]
# No result of this many elements can be allocated.
TOO_MANY = 2**48
PADDING = 9.5


class Undefined(Exception):
    """Both a result and an error would be right."""


def _named(prefix: str, numbers: Numbers) -> dict[str, int]:
    return {f"{prefix}{i}": number for i, number in enumerate(numbers)}


def _uses(prefix: str, numbers: Numbers) -> str:
    return ", ".join(f"%{name}" for name in _named(prefix, numbers))


def _case(name: str, body: str, inputs: Mapping[str, object], rank: int, r: object) -> Case:
    """With None for the result `r`, the case must fail."""
    if r is None:
        return case(name, body, inputs, r=unknown(rank)).failing()
    return case(name, body, inputs, r=r).but(modes=RUN_TIME_SIZES)


def _can_exist(shape: Numbers) -> bool:
    if min(shape, default=0) < 0:
        return False
    if math.prod(max(size, 1) for size in shape) > 2**20 and math.prod(shape) < TOO_MANY:
        raise Undefined("the result may or may not fit in memory")
    return math.prod(shape) < TOO_MANY


def _slice(shape: Shape, offsets: Numbers, sizes: Numbers, strides: Numbers):
    """The NumPy index of a slice, or None if it leaves `shape`."""
    axes = list(zip(shape, offsets, sizes, strides, strict=True))
    for extent, offset, size, stride in axes:
        ends = (offset, offset + (size - 1) * stride)
        if size < 0 or (size > 0 and not all(0 <= end < extent for end in ends)):
            return None
    if any(not 0 <= offset <= extent for extent, offset, _, _ in axes):
        raise Undefined("an empty slice that starts outside")
    if not _can_exist(sizes):
        return None
    return np.ix_(*([offset + i * stride for i in range(size)] for _, offset, size, stride in axes))


def _slice_operands(offsets: Numbers, sizes: Numbers, strides: Numbers):
    text = f"[{_uses('o', offsets)}] [{_uses('n', sizes)}] [{_uses('s', strides)}]"
    return text, _named("o", offsets) | _named("n", sizes) | _named("s", strides)


def extract_slice(shape: Shape, offsets: Numbers, sizes: Numbers, strides: Numbers) -> Case:
    x, index = floats(*shape), _slice(shape, offsets, sizes, strides)
    text, numbers = _slice_operands(offsets, sizes, strides)
    return _case(
        f"tensor.extract_slice {shape} at {offsets} {sizes} {strides}",
        f"%r = tensor.extract_slice %x{text} : $x to $r",
        {"x": x} | numbers,
        len(shape),
        None if index is None else x[index],
    )


def insert_slice(
    source: Shape,
    shape: Shape,
    offsets: Numbers,
    sizes: Numbers,
    strides: Numbers,
    in_parallel: bool = False,
) -> Case:
    x, y, result = floats(*source, seed=1), floats(*shape), None
    if tuple(sizes) == source and (index := _slice(shape, offsets, sizes, strides)) is not None:
        if any(size > 1 and stride == 0 for size, stride in zip(sizes, strides, strict=True)):
            raise Undefined("an element is written twice")
        result = y.copy()
        result[index] = x
    text, numbers = _slice_operands(offsets, sizes, strides)
    op, body = "tensor.insert_slice", f"%r = tensor.insert_slice %x into %y{text} : $x into $y"
    if in_parallel:
        op = "tensor.parallel_insert_slice"
        body = f"""%r = scf.forall (%i) in (1) shared_outs(%out = %y) -> ($y) {{
          scf.forall.in_parallel {{
            {op} %x into %out{text} : $x into $y
          }}
        }}"""
    name = f"{op} {source} into {shape} at {offsets} {sizes} {strides}"
    return _case(name, body, {"x": x, "y": y} | numbers, len(shape), result)


def _is_inside(shape: Shape, at: Numbers) -> bool:
    return all(0 <= i < size for i, size in zip(at, shape, strict=True))


def extract(shape: Shape, at: Numbers) -> Case:
    x, inside = floats(*shape), _is_inside(shape, at)
    body = f"%r = tensor.extract %x[{_uses('i', at)}] : $x"
    name, result = f"tensor.extract {shape} at {at}", x[tuple(at)] if inside else 0.0
    built = _case(name, body, {"x": x} | _named("i", at), 0, result)
    return built if inside else built.failing()


def insert(shape: Shape, at: Numbers) -> Case:
    x, result = floats(*shape), None
    if _is_inside(shape, at):
        result = x.copy()
        result[tuple(at)] = PADDING
    body = f"%r = tensor.insert %v into %x[{_uses('i', at)}] : $x"
    inputs = {"x": x, "v": PADDING} | _named("i", at)
    return _case(f"tensor.insert {shape} at {at}", body, inputs, len(shape), result)


def filled(op: str, sizes: Numbers) -> Case:
    """A tensor of one value, from `tensor.empty`, `tensor.splat` or `tensor.generate`."""
    uses, indices = _uses("n", sizes), ", ".join(f"%i{i}: index" for i in range(len(sizes)))
    body = {
        "tensor.empty": f"""%e = tensor.empty({uses}) : $r
            %r = linalg.fill ins(%v : f32) outs(%e : $r) -> $r""",
        "tensor.splat": f"%r = tensor.splat %v[{uses}] : $r",
        "tensor.generate": f"""%r = tensor.generate {uses} {{
            ^bb0({indices}):
              tensor.yield %v : f32
            }} : $r""",
    }[op]
    result = np.full(sizes, PADDING) if _can_exist(sizes) else None
    return _case(f"{op} {sizes}", body, {"v": PADDING} | _named("n", sizes), len(sizes), result)


def pad(shape: Shape, low: Numbers, high: Numbers) -> Case:
    x, result = floats(*shape), None
    if min(*low, *high) >= 0 and _can_exist(list(map(sum, zip(shape, low, high, strict=True)))):
        result = np.pad(x, list(zip(low, high, strict=True)), constant_values=PADDING)
    body = f"""%r = tensor.pad %x low[{_uses("l", low)}] high[{_uses("h", high)}] {{
        ^bb0({", ".join(f"%i{i}: index" for i in range(len(shape)))}):
          tensor.yield %v : f32
        }} : $x to $r"""
    inputs = {"x": x, "v": PADDING} | _named("l", low) | _named("h", high)
    return _case(f"tensor.pad {shape} by {low} {high}", body, inputs, len(shape), result)


def concat(axis: int, *shapes: Shape) -> Case:
    inputs = {f"x{i}": floats(*shape, seed=i) for i, shape in enumerate(shapes)}
    fits = len({shape[:axis] + shape[axis + 1 :] for shape in shapes}) == 1
    uses, types = (", ".join(sign + name for name in inputs) for sign in "%$")
    return _case(
        f"tensor.concat {shapes} along {axis}",
        f"%r = tensor.concat dim({axis}) {uses} : ({types}) -> $r",
        inputs,
        len(shapes[0]),
        np.concatenate(list(inputs.values()), axis) if fits else None,
    )


def _reshaped(x: Array, sizes: Numbers) -> Array | None:
    return x.reshape(sizes) if math.prod(sizes) == x.size and _can_exist(sizes) else None


def expand_shape(size: int, sizes: Numbers) -> Case:
    x, group = floats(size), list(range(len(sizes)))
    body = f"%r = tensor.expand_shape %x [{group}] output_shape [{_uses('n', sizes)}] : $x into $r"
    name, inputs = f"tensor.expand_shape {size} into {sizes}", {"x": x} | _named("n", sizes)
    return _case(name, body, inputs, len(sizes), _reshaped(x, sizes))


def reshape(shape: Shape, sizes: Numbers) -> Case:
    x, of_sizes = floats(*shape), f"tensor<{len(sizes)}xindex>"
    body = f"""%sizes = tensor.from_elements {_uses("n", sizes)} : {of_sizes}
        %r = tensor.reshape %x(%sizes) : ($x, {of_sizes}) -> $r"""
    name, inputs = f"tensor.reshape {shape} to {sizes}", {"x": x} | _named("n", sizes)
    return _case(name, body, inputs, len(sizes), _reshaped(x, sizes))


def _coordinates(rows: Numbers):
    return fixed(Tensor.of(INDEX, np.array(rows, np.int64).reshape(-1, 1)), 1)


def gather(shape: Shape, rows: Numbers) -> Case:
    x, inside = floats(*shape), all(0 <= row < shape[0] for row in rows)
    return _case(
        f"tensor.gather rows {rows} of {shape}",
        "%r = tensor.gather %x[%at] gather_dims([0]) : ($x, $at) -> $r",
        {"x": x, "at": _coordinates(rows)},
        len(shape),
        x[list(rows)] if inside else None,
    )


def scatter(source: Shape, shape: Shape, rows: Numbers) -> Case:
    x, y, result = floats(*source, seed=1), floats(*shape), None
    if source == (len(rows), *shape[1:]) and all(0 <= row < shape[0] for row in rows):
        if len(set(rows)) < len(rows):
            raise Undefined("a row is written twice")
        result = y.copy()
        result[list(rows)] = x
    return _case(
        f"tensor.scatter {source} into rows {rows} of {shape}",
        "%r = tensor.scatter %x into %y[%at] scatter_dims([0]) unique : ($x, $y, $at) -> $r",
        {"x": x, "y": y, "at": _coordinates(rows)},
        len(shape),
        result,
    )


def packed(x: Array, axes: Numbers, tiles: Numbers, outer: Numbers | None = None) -> Array:
    """What `linalg.pack` makes of `x`."""
    tile_of = dict(zip(axes, tiles, strict=True))
    pairs = [(-(-n // tile_of.get(i, 1)), tile_of.get(i, 1)) for i, n in enumerate(x.shape)]
    excess = [(0, count * tile - n) for (count, tile), n in zip(pairs, x.shape, strict=True)]
    split = np.pad(x, excess, constant_values=PADDING).reshape([n for p in pairs for n in p])
    order = [2 * i for i in outer or range(x.ndim)] + [2 * i + 1 for i in axes]
    units = [2 * i + 1 for i in range(x.ndim) if i not in tile_of]
    return split.transpose(order + units).reshape([split.shape[i] for i in order])


def pack(shape: Shape, tile: int, into: Shape, pads: bool) -> Case:
    """Tiles the columns of a matrix."""
    x, result = floats(*shape), None
    if tile > 0 and (pads or shape[1] % tile == 0):
        fits = into == (shape[0], -(-shape[1] // tile), tile)
        result = packed(x, [1], [tile]) if fits else None
    padding = "padding_value(%v : f32)" if pads else ""
    return _case(
        f"linalg.pack {shape} by {tile} into {into}{' with padding' * pads}",
        f"%r = linalg.pack %x {padding} inner_dims_pos = [1] inner_tiles = [%t] into %y : $x -> $y",
        {"x": x, "y": floats(*into), "t": tile, "v": PADDING},
        3,
        result,
    )


def unpack(shape: Shape, tile: int, into: Shape) -> Case:
    x, result = floats(*shape), None
    rows, count, found_tile = shape
    if tile == found_tile > 0 and rows == into[0] and into[1] <= count * tile:
        if into[1] <= (count - 1) * tile:
            raise Undefined("a whole tile is dropped")
        result = x.reshape(rows, count * tile)[:, : into[1]]
    return _case(
        f"linalg.unpack {shape} by {tile} into {into}",
        "%r = linalg.unpack %x inner_dims_pos = [1] inner_tiles = [%t] into %y : $x -> $y",
        {"x": x, "y": floats(*into), "t": tile},
        2,
        result,
    )


def strided_read(size: int, count: int, stride: int, offset: int) -> Case:
    """A `linalg.generic` that reads `count` elements through the map i * stride + offset."""
    x, at = floats(size), [i * stride + offset for i in range(count)]
    maps = f"affine_map<(i) -> (i * {stride} + {offset})>, affine_map<(i) -> (i)>"
    body = f"""%r = linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel"]}}
            ins(%x : $x) outs(%y : $y) {{
        ^bb0(%a: f32, %b: f32):
          linalg.yield %a : f32
        }} -> $y"""
    return _case(
        f"linalg.generic reads {count} of {size} at i * {stride} + {offset}",
        body,
        {"x": x, "y": floats(count, seed=1)},
        1,
        x[at] if all(0 <= i < size for i in at) else None,
    )


def window(size: int, width: int, count: int, stride: int, dilation: int) -> Case:
    """A convolution that gives `count` sums of `width` out of `size` elements."""
    x, k, y = floats(1, size, 1), floats(width, 1, seed=1), floats(1, count, 1, seed=2)
    at = [[i * stride + j * dilation for j in range(width)] for i in range(count)]
    result = None
    if all(0 <= i < size for row in at for i in row):
        result = y + np.reshape([x[0, row, 0] @ k[:, 0] for row in at], y.shape)
    op = "linalg.depthwise_conv_1d_nwc_wc"
    body = f"""%r = {op}
        {{strides = dense<{stride}> : tensor<1xi64>, dilations = dense<{dilation}> : tensor<1xi64>}}
        ins(%x, %k : $x, $k) outs(%y : $y) -> $y"""
    name = f"{op} {count} windows of {width} in {size}, stride {stride}, dilation {dilation}"
    return _case(name, body, {"x": x, "k": k, "y": y}, 3, result)


def loop(op: str, low: int, high: int, step: int) -> Case:
    """Marks element (i - low) of 16 in each trip, or for `scf.parallel` adds up (i - low + 1)."""
    if step > 0 and high - low > 16:
        raise Undefined("too many trips for this body")
    trips = [i - low for i in range(low, high, step)] if step > 0 else []
    x = floats(16)
    result = x.copy()
    result[trips] = PADDING
    body = {
        "scf.for": """%r = scf.for %i = %low to %high step %step iter_args(%y = %x) -> $x {
              %at = arith.subi %i, %low : index
              %next = tensor.insert %v into %y[%at] : $x
              scf.yield %next : $x
            }""",
        "scf.forall": """%one = tensor.splat %v : tensor<1xf32>
            %r = scf.forall (%i) = (%low) to (%high) step (%step) shared_outs(%y = %x) -> ($x) {
              %at = arith.subi %i, %low : index
              scf.forall.in_parallel {
                tensor.parallel_insert_slice %one into %y[%at] [1] [1] : tensor<1xf32> into $x
              }
            }""",
        "scf.parallel": """%r = scf.parallel (%i) = (%low) to (%high) step (%step)
                init (%c0) -> index {
              %at = arith.subi %i, %low : index
              %term = arith.addi %at, %c1 : index
              scf.reduce(%term : index) {
              ^bb0(%a: index, %b: index):
                %sum = arith.addi %a, %b : index
                scf.reduce.return %sum : index
              }
            }""",
    }[op]
    inputs = {"x": x, "v": PADDING, "low": low, "high": high, "step": step}
    expected = sum(trips) + len(trips) if op == "scf.parallel" else result
    built = _case(f"{op} from {low} to {high} step {step}", body, inputs, 1, expected)
    return built if step > 0 else built.failing()
