"""The ATen ops that combine elements: sums, norms, products and dense attention."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from ..._error import Error
from . import elementwise
from .body import Value
from .formulas import apply, where
from .tensors import TensorBuilder, Translation, accumulator_type, broadcast_shape


def _axes(x: Value, dim: int | Sequence[int] | None) -> list[int]:
    listed = [dim] if isinstance(dim, int) else dim or range(x.rank)
    return sorted(axis % x.rank for axis in listed) if x.rank else []


def _count(x: Value, dim: Any) -> Any:
    return math.prod(x.shape[axis] for axis in _axes(x, dim))


def _sum(b: TensorBuilder, like: Value, x: Value, dim: Any = None, *_: Any, **__: Any) -> Value:
    return b.reduce("add", 0, b.convert(x, accumulator_type(like.dtype)), _axes(x, dim))


def _mean(b: TensorBuilder, like: Value, x: Value, dim: Any = None, *_: Any, **__: Any) -> Value:
    total = _sum(b, like, x, dim)
    return b.map(total / _count(x, dim), total.dtype)


def _extreme(function: str) -> Translation:
    def translate(b: TensorBuilder, like: Any, x: Value, dim: Any = None, *_: Any) -> Any:
        if isinstance(dim, Value):
            return elementwise.TRANSLATIONS[function + "imum"](b, like, x, dim)
        x = b.convert(x, accumulator_type(x.dtype))
        top = math.inf if x.dtype.is_floating_point else torch.iinfo(x.dtype).max
        values = b.reduce(function, top if function == "min" else -top - 1, x, _axes(x, dim))
        # `max(x, dim)` has indices too.
        return [values, None] if isinstance(like, list) else values

    return translate


def _var_mean(
    b: TensorBuilder,
    like: Sequence[Value],
    x: Value,
    dim: Any = None,
    unbiased: bool = True,
    keepdim: bool = False,
    correction: float | None = None,
) -> list[Value]:
    # One overload has no `dim`.
    if isinstance(dim, bool):
        dim, unbiased = None, dim
    mean = _mean(b, like[0], x, dim)
    total = _sum(b, like[0], b.map((x - mean) * (x - mean), mean.dtype), dim)
    freedom = apply("sub", _count(x, dim), int(unbiased) if correction is None else correction)
    return [b.map(total / apply("max", freedom, 0), mean.dtype), mean]


def _var(b: TensorBuilder, like: Value, *args: Any, **kwargs: Any) -> Value:
    return _var_mean(b, [like], *args, **kwargs)[0]


def _std(b: TensorBuilder, like: Value, *args: Any, **kwargs: Any) -> Value:
    variance = _var(b, like, *args, **kwargs)
    return b.map(apply("math.sqrt", variance), variance.dtype)


def _vector_norm(
    b: TensorBuilder, like: Value, x: Value, ord: float = 2, dim: Any = None, *_: Any, **__: Any
) -> Value:
    if ord != 2:
        raise Error(f"expected the order 2, but found {ord}")
    dtype = accumulator_type(like.dtype)
    return b.map(apply("math.sqrt", _sum(b, like, b.map(x * x, dtype), dim)), dtype)


def _rms_norm(
    b: TensorBuilder, like: Value, x: Value, shape: Any, weight: Any = None, eps: Any = None
) -> Value:
    dtype = accumulator_type(like.dtype)
    square = _mean(b, like, b.map(x * x, dtype), range(-len(shape), 0))
    eps = torch.finfo(dtype).eps if eps is None else eps
    factor = b.map(apply("math.rsqrt", square + eps), dtype)
    return b.map(x * factor * weight if weight else x * factor, dtype)


def _layer_norm(
    b: TensorBuilder,
    like: Value,
    x: Value,
    shape: Any,
    weight: Any = None,
    bias: Any = None,
    eps: float = 1e-5,
    *_: Any,
) -> Value:
    mean = _mean(b, like, x, range(-len(shape), 0))
    y = _rms_norm(b, like, b.map(x - mean, mean.dtype), shape, weight, eps)
    return b.map(y + bias, y.dtype) if bias else y


def _group_norm(
    b: TensorBuilder,
    like: Value,
    x: Value,
    groups: int,
    weight: Any = None,
    bias: Any = None,
    *rest: Any,
) -> Value:
    channels = [groups, x.shape[1] // groups]
    grouped = b.reshape(x, [x.shape[0], *channels, math.prod(x.shape[2:])])
    weight, bias = (z and b.reshape(z, [*channels, 1]) for z in (weight, bias))
    return _layer_norm(b, like, grouped, grouped.shape[2:], weight, bias, *rest)


def _softmax(b: TensorBuilder, like: Value, x: Value, dim: int, *_: Any, **__: Any) -> Value:
    x = b.convert(x, accumulator_type(like.dtype))
    top = b.reduce("max", -math.inf, x, _axes(x, dim))
    terms = b.map(apply("math.exp", x - top), x.dtype)
    return b.map(terms / _sum(b, like, terms, dim), x.dtype)


def _linear(b: TensorBuilder, like: Value, x: Value, weight: Value, bias: Any = None) -> Value:
    rows, weight = (b.reshape(z, [math.prod(z.shape[:-1]), z.shape[-1]]) for z in (x, weight))
    y = b.matmul(b.convert(rows, like.dtype), b.convert(weight, like.dtype), transposes_b=True)
    return b.map(y + bias, y.dtype, rounded=like.dtype) if bias else y


def _matmul(b: TensorBuilder, like: Value, x: Value, y: Value) -> Value:
    if y.rank <= 2:
        rows = b.reshape(x, [math.prod(x.shape[:-1]), x.shape[-1]])
        product = b.matmul(rows, y if y.rank == 2 else b.reshape(y, [*y.shape, 1]))
        return b.reshape(product, [*x.shape[:-1], *y.shape[1:]])
    batch = broadcast_shape(x.shape[:-2], y.shape[:-2])

    def flatten(z: Value) -> Value:
        matrix = (1, *z.shape)[-2:]
        return b.reshape(b.broadcast(z, (*batch, *matrix)), [math.prod(batch), *matrix])

    product = b.matmul(flatten(x), flatten(y))
    return b.reshape(product, [*batch, *product.shape[1:]])


def _addmm(
    b: TensorBuilder,
    like: Value,
    bias: Value,
    x: Value,
    y: Value,
    beta: float = 1,
    alpha: float = 1,
) -> Value:
    product = _matmul(b, like, x, y)
    # With a `beta` of 0, the bias may be uninitialised.
    return b.map(product * alpha + bias * beta if beta else product * alpha, product.dtype)


def _outer(b: TensorBuilder, like: Value, x: Value, y: Value) -> Any:
    return elementwise.TRANSLATIONS["mul"](b, like, b.reshape(x, [*x.shape, 1]), y)


def _attention(
    b: TensorBuilder,
    like: Value,
    q: Value,
    k: Value,
    v: Value,
    attn_mask: Value | None = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Value:
    """`scaled_dot_product_attention`, with all its logits in memory."""
    if dropout_p:
        raise Error(f"expected 'dropout_p' to be 0, but found {dropout_p}; call module.eval()")

    def repeat_heads(x: Value) -> Value:
        batch, heads, rows = x.shape[:-3], x.shape[-3], x.shape[-2:]
        single = b.reshape(x, [*batch, heads, 1, *rows])
        groups = b.broadcast(single, [*batch, heads, q.shape[-3] // heads, *rows])
        return b.reshape(groups, [*batch, q.shape[-3], *rows])

    k, v = map(repeat_heads, (k, v)) if enable_gqa else (k, v)
    products = _matmul(b, like, q, b.transpose(k, [*range(k.rank - 2), k.rank - 1, k.rank - 2]))
    dtype = products.dtype
    formula = products * (apply("math.rsqrt", q.shape[-1]) if scale is None else scale)
    if is_causal:
        queries, keys = map(b.arange, products.shape[-2:])
        is_seen = apply("le", keys, b.reshape(queries, [*queries.shape, 1]))
        formula = where(b.map(is_seen, torch.int64, rounded=torch.bool), formula, -math.inf)
    if attn_mask:
        is_bias = attn_mask.dtype != torch.bool
        formula = formula + attn_mask if is_bias else where(attn_mask, formula, -math.inf)
    logits = b.map(formula, dtype)
    weights = _softmax(b, like, logits, -1)
    # A query that sees no key gets zeros.
    if attn_mask:
        top = b.reduce("max", -math.inf, logits, [logits.rank - 1])
        weights = b.map(where(apply("eq", top, -math.inf), 0, weights), dtype)
    return _matmul(b, like, b.convert(weights, v.dtype), v)


TRANSLATIONS: dict[str, Translation] = {
    **dict.fromkeys(("addmm", "baddbmm"), _addmm),
    **dict.fromkeys(("amax", "max"), _extreme("max")),
    **dict.fromkeys(("amin", "min"), _extreme("min")),
    **dict.fromkeys(("bmm", "matmul", "mm"), _matmul),
    "group_norm": _group_norm,
    "layer_norm": _layer_norm,
    "linalg_vector_norm": _vector_norm,
    "linear": _linear,
    "mean": _mean,
    "outer": _outer,
    "rms_norm": _rms_norm,
    "scaled_dot_product_attention": _attention,
    "softmax": _softmax,
    "std": _std,
    "sum": _sum,
    "var": _var,
    "var_mean": _var_mean,
}
