"""The ATen ops that only move or make elements. tensors.py says what a translation is."""

from collections.abc import Sequence
from typing import Any

import sympy
import torch

from ..._error import Error
from .._operator import ELEMENT_TYPES
from .body import Value, normalize
from .formulas import apply, where
from .tensors import TensorBuilder, Translation


def _from_end(index: Any, size: Any) -> Any:
    """A negative index counts from the end."""
    return normalize(sympy.Piecewise((index + size, index < 0), (index, True)))


def _first_of_slice(start: Any, size: Any) -> Any:
    return sympy.Max(0, sympy.Min(_from_end(start or 0, size), size))


def _unchanged(b: TensorBuilder, like: Value, x: Value, *_: Any, **__: Any) -> Value:
    return x


def _permute(b: TensorBuilder, like: Value, x: Value, dims: Sequence[int]) -> Value:
    return b.transpose(x, [axis % x.rank for axis in dims])


def _transpose(b: TensorBuilder, like: Value, x: Value, dim0: int = 0, dim1: int = -1) -> Value:
    order = list(range(x.rank))
    if order:
        order[dim0], order[dim1] = order[dim1], order[dim0]
    return b.transpose(x, order)


def _slice(
    b: TensorBuilder,
    like: Value,
    x: Value,
    dim: int = 0,
    start: Any = None,
    end: Any = None,
    step: Any = 1,
) -> Value:
    if x.shape == like.shape:
        return x
    if like.shape[dim] == 0:
        return b.empty(like.shape, x.dtype)
    return b.slice(x, dim % x.rank, _first_of_slice(start, x.shape[dim]), like.shape[dim], step)


def _slice_scatter(
    b: TensorBuilder,
    like: Value,
    x: Value,
    piece: Value,
    dim: int = 0,
    start: Any = None,
    end: Any = None,
    step: Any = 1,
) -> Value:
    """An assignment to a slice, once PyTorch has made it functional."""
    if piece.shape == x.shape:
        return piece
    if piece.shape[dim] == 0:
        return x
    return b.insert(piece, x, dim % x.rank, _first_of_slice(start, x.shape[dim]), step)


def _select(b: TensorBuilder, like: Value, x: Value, dim: int, index: Any) -> Value:
    return b.slice(x, dim % x.rank, _from_end(index, x.shape[dim]), 1)


def _select_scatter(
    b: TensorBuilder, like: Value, x: Value, piece: Value, dim: int, index: Any
) -> Value:
    axis = dim % x.rank
    row = b.reshape(piece, [*x.shape[:axis], 1, *x.shape[axis + 1 :]])
    return b.insert(row, x, axis, _from_end(index, x.shape[axis]))


def _split(b: TensorBuilder, like: Sequence[Value], x: Value, _: Any, dim: int = 0) -> list[Value]:
    sizes = [piece.shape[dim] for piece in like]
    return [b.slice(x, dim % x.rank, sum(sizes[:n]), size) for n, size in enumerate(sizes)]


def _unbind(b: TensorBuilder, like: Sequence[Value], x: Value, dim: int = 0) -> list[Value]:
    return [b.slice(x, dim % x.rank, index, 1) for index in range(len(like))]


def _cat(b: TensorBuilder, like: Value, tensors: Sequence[Value], dim: int = 0) -> Value:
    # An empty vector goes with any shape.
    pieces = [b.convert(x, like.dtype) for x in tensors if x.rank == like.rank]
    return b.concat(pieces, dim % like.rank, like.shape)


def _stack(b: TensorBuilder, like: Value, tensors: Sequence[Value], dim: int = 0) -> Value:
    shape = [1 if axis == dim % like.rank else size for axis, size in enumerate(like.shape)]
    return _cat(b, like, [b.reshape(x, shape) for x in tensors], dim)


def _expand(b: TensorBuilder, like: Value, x: Value, *_: Any, **__: Any) -> Value:
    return b.broadcast(x, like.shape)


def _overwrite(b: TensorBuilder, like: Value, _: Value, source: Any, *__: Any) -> Value:
    if isinstance(source, Value):
        return b.broadcast(source, like.shape)
    return b.full(like.shape, source, like.dtype)


def _pad(
    b: TensorBuilder,
    like: Value,
    x: Value,
    pad: Sequence[int],
    mode: str = "constant",
    value: float | None = None,
) -> Value:
    if mode != "constant" or not all(isinstance(amount, int) for amount in pad):
        raise Error(f"expected constant padding of static sizes, but found {mode} {list(pad)}")
    for axis, before, after in zip(reversed(range(x.rank)), pad[::2], pad[1::2], strict=False):
        # A negative amount cuts.
        if cut := min(before, 0) + min(after, 0):
            x = b.slice(x, axis, -min(before, 0), x.shape[axis] + cut)
        if max(before, after) > 0:
            shape = [*x.shape[:axis], *like.shape[axis:]]
            x = b.insert(x, b.full(shape, value or 0, x.dtype), axis, max(before, 0))
    return x


def _triangle(comparison: str) -> Translation:
    def translate(b: TensorBuilder, like: Value, x: Value, diagonal: Any = 0) -> Value:
        rows, columns = map(b.arange, x.shape[-2:])
        is_kept = apply(comparison, columns - b.reshape(rows, [*rows.shape, 1]), diagonal)
        return b.map(where(is_kept, x, 0), torch.int64, rounded=x.dtype)

    return translate


def _repeat(b: TensorBuilder, like: Value, x: Value, repeats: Sequence[Any]) -> Value:
    pairs = list(zip(repeats, (1,) * (len(repeats) - x.rank) + x.shape, strict=True))
    spread = b.reshape(x, [size for _, own in pairs for size in (1, own)])
    return b.map(spread, x.dtype, [size for pair in pairs for size in pair])


def _arange(b: TensorBuilder, like: Value, *bounds: Any, **_: Any) -> Value:
    start, step = bounds[0] if len(bounds) > 1 else 0, bounds[2] if len(bounds) > 2 else 1
    counted = b.arange(like.shape[0])
    if (start, step) == (0, 1):
        return counted
    is_exact = all(not isinstance(bound, float) for bound in (start, step))
    return b.map(counted * step + start, torch.int64 if is_exact else torch.float64)


def _index_select(b: TensorBuilder, like: Value, x: Value, dim: int, rows: Value) -> Value:
    axis = dim % x.rank
    picking = range(axis, axis + rows.rank)
    shape = [*x.shape[:axis], *rows.shape, *x.shape[axis + 1 :]]
    loops = {loop: f"%at.loop{loop}" for loop in range(len(shape)) if loop not in picking}
    place = list(loops.values())
    place.insert(axis, "%at.3")
    steps = [f"{name} = linalg.index {loop} : index" for loop, name in loops.items()]
    steps += [
        f"%at.0 = arith.index_cast %in.0 : {ELEMENT_TYPES[rows.dtype]} to index",
        f"%at.1 = arith.cmpi slt, %at.0, {b.index(0)} : index",
        f"%at.2 = arith.addi %at.0, {b.index(x.shape[axis])} : index",
        "%at.3 = arith.select %at.1, %at.2, %at.0 : index",
        f"%at.4 = tensor.extract {x.name}[{', '.join(place)}] : {x.type}",
    ]
    return b.generic([(rows, picking)], b.empty(shape, x.dtype), [*steps, "%at.4"])


def _index(b: TensorBuilder, like: Value, x: Value, indices: Sequence[Value | None]) -> Value:
    """As in `table[positions]` and `x[..., order]`."""
    (axis, rows), *others = [(axis, rows) for axis, rows in enumerate(indices) if rows]
    if others or rows.dtype not in (torch.int32, torch.int64):
        raise Error("expected one tensor of integers as the index")
    return _index_select(b, like, x, axis, rows)


def _flip(b: TensorBuilder, like: Value, x: Value, dims: Sequence[int]) -> Value:
    for dim in dims if x.rank else ():
        backwards = apply("sub", x.shape[dim] - 1, b.arange(x.shape[dim]))
        x = _index_select(b, like, x, dim, b.map(backwards, torch.int64))
    return x


def _filled(value: int | None = None) -> Translation:
    """With no `value`, the op's last argument is the value."""
    return lambda b, like, *args, **_: b.full(
        like.shape, args[-1] if value is None else value, like.dtype
    )


# Every result gets the op's shape and type in the end, which is all that these ops do.
_COPIES = ("alias", "clone", "detach", "lift_fresh_copy", "_to_copy")
_RESHAPES = ("squeeze", "unsqueeze", "view", "_unsafe_view")

# The ops that only move the elements of their first argument.
MOVES: dict[str, Translation] = {
    **dict.fromkeys(_COPIES + _RESHAPES, _unchanged),
    "cat": _cat,
    "concat": _cat,
    "expand": _expand,
    "flip": _flip,
    "index": _index,
    "index_select": _index_select,
    "permute": _permute,
    "repeat": _repeat,
    "select": _select,
    "slice": _slice,
    "split": _split,
    "split_with_sizes": _split,
    "stack": _stack,
    "t": _transpose,
    "transpose": _transpose,
    "unbind": _unbind,
}

TRANSLATIONS: dict[str, Translation] = {
    **MOVES,
    **dict.fromkeys(("copy", "fill"), _overwrite),
    **dict.fromkeys(("full", "full_like", "new_full", "scalar_tensor"), _filled()),
    **dict.fromkeys(("ones", "ones_like", "new_ones"), _filled(1)),
    **dict.fromkeys(("zero", "zeros", "zeros_like", "new_zeros"), _filled(0)),
    **dict.fromkeys(("empty", "empty_like", "new_empty"), _filled(0)),
    "arange": _arange,
    "pad": _pad,
    "select_scatter": _select_scatter,
    "slice_scatter": _slice_scatter,
    "tril": _triangle("le"),
    "triu": _triangle("ge"),
}
