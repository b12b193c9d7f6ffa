"""The ATen ops that only move or make elements. arithmetic.py says what a translation is."""

from collections.abc import Sequence
from typing import Any

import sympy
import torch

from ..._error import Error
from .._operator import ELEMENT_TYPES
from .arithmetic import Translation
from .body import Value, normalize
from .tensors import TensorBuilder


def _from_end(index: Any, size: Any) -> Any:
    """A negative index counts from the end."""
    return normalize(sympy.Piecewise((index + size, index < 0), (index, True)))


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
    size = x.shape[dim]
    start = sympy.Max(0, sympy.Min(_from_end(start or 0, size), size))
    return b.slice(x, dim % x.rank, start, like.shape[dim], step)


def _select(b: TensorBuilder, like: Value, x: Value, dim: int, index: Any) -> Value:
    return b.slice(x, dim % x.rank, _from_end(index, x.shape[dim]), 1)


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
    return x if x.shape == like.shape else b.map(x, x.dtype, like.shape)


def _repeat(b: TensorBuilder, like: Value, x: Value, repeats: Sequence[Any]) -> Value:
    pairs = list(zip(repeats, (1,) * (len(repeats) - x.rank) + x.shape, strict=True))
    spread = b.reshape(x, [size for _, own in pairs for size in (1, own)])
    return b.map(spread, x.dtype, [size for pair in pairs for size in pair])


def _arange(b: TensorBuilder, like: Value, *bounds: Any, **_: Any) -> Value:
    start, step = bounds[0] if len(bounds) > 1 else 0, bounds[2] if len(bounds) > 2 else 1
    steps = ["%at.0 = linalg.index 0 : index", "%at.1 = arith.index_cast %at.0 : index to i64"]
    counted = b.generic([], b.empty(like.shape, torch.int64), [*steps, "%at.1"])
    if (start, step) == (0, 1):
        return counted
    dtype, suffix = (torch.float64, "f") if like.dtype.is_floating_point else (torch.int64, "i")
    return b.map((f"arith.add{suffix}", (f"arith.mul{suffix}", counted, step), start), dtype)


def _index(b: TensorBuilder, like: Value, x: Value, indices: Sequence[Value | None]) -> Value:
    """As in `table[positions]`."""
    rows, *others = indices
    if others or not rows or rows.dtype not in (torch.int32, torch.int64):
        raise Error("expected one tensor of integers, for the first axis")
    inner = [f"%at.loop{loop}" for loop in range(rows.rank, like.rank)]
    steps = [f"{name} = linalg.index {loop} : index" for loop, name in enumerate(inner, rows.rank)]
    steps += [
        f"%at.0 = arith.index_cast %in.0 : {ELEMENT_TYPES[rows.dtype]} to index",
        f"%at.1 = arith.cmpi slt, %at.0, {b.index(0)} : index",
        f"%at.2 = arith.addi %at.0, {b.index(x.shape[0])} : index",
        "%at.3 = arith.select %at.1, %at.2, %at.0 : index",
        f"%at.4 = tensor.extract {x.name}[{', '.join(['%at.3', *inner])}] : {x.type}",
    ]
    return b.generic([(rows, range(rows.rank))], b.empty(like.shape, x.dtype), [*steps, "%at.4"])


def _filled(value: int | None = None) -> Translation:
    """With no `value`, the op's last argument is the value."""
    return lambda b, like, *args, **_: b.full(
        like.shape, args[-1] if value is None else value, like.dtype
    )


# Every result gets the op's shape and type in the end, which is all that these ops do.
_COPIES = ("alias", "clone", "detach", "lift_fresh_copy", "_to_copy")
_RESHAPES = ("squeeze", "unsqueeze", "view", "_unsafe_view")

TRANSLATIONS: dict[str, Translation] = {
    **dict.fromkeys(_COPIES + _RESHAPES, _unchanged),
    **dict.fromkeys(("full", "full_like", "new_full", "scalar_tensor"), _filled()),
    **dict.fromkeys(("ones", "ones_like", "new_ones"), _filled(1)),
    **dict.fromkeys(("zeros", "zeros_like", "new_zeros"), _filled(0)),
    "arange": _arange,
    "cat": _cat,
    "concat": _cat,
    "expand": _expand,
    "index": _index,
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
