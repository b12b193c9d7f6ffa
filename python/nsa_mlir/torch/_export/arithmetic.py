"""The ATen ops that compute: elementwise ops, activations, reductions, norms and products.

A translation takes the builder, the shape and type of the op's result, and the op's arguments under
the names of its schema. Its own result may have a wider type, or other axes of size 1.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

from ..._error import Error
from .body import Value
from .tensors import Formula, TensorBuilder, accumulator_type, broadcast_shape

Translation = Callable[..., Any]


def _mul(*factors: Formula) -> Formula:
    *others, last = factors
    return ("arith.mulf", _mul(*others), last) if others else last


def _sigmoid(x: Formula) -> Formula:
    return "arith.divf", 1, ("arith.addf", ("math.exp", ("arith.negf", x)), 1)


def _gelu(x: Formula, approximate: str = "none") -> Formula:
    gate: Formula = "math.erf", _mul(x, math.sqrt(0.5))
    if approximate == "tanh":
        gate = "math.tanh", _mul(("arith.addf", x, _mul(x, x, x, 0.044715)), math.sqrt(2 / math.pi))
    return _mul(x, 0.5, ("arith.addf", gate, 1))


def _pow(base: Formula, exponent: Formula) -> Formula:
    return _mul(*[base] * int(exponent)) if exponent in (2, 3) else ("math.powf", base, exponent)


def _leaky_relu(x: Formula, negative_slope: float = 0.01) -> Formula:
    return "arith.addf", ("arith.maximumf", x, 0), _mul(("arith.minimumf", x, 0), negative_slope)


def _on_floats(formula: Callable[..., Formula]) -> Translation:
    def translate(b: TensorBuilder, like: Value, *args: Any, **kwargs: Any) -> Value:
        # Integers are exact in f64, as far as positions and counts go.
        dtype = accumulator_type(like.dtype) if like.dtype.is_floating_point else torch.float64
        return b.map(formula(*args, **kwargs), dtype)

    return translate


def _binary(name: str, swaps: bool = False) -> Translation:
    def translate(b: TensorBuilder, like: Value, x: Any, y: Any, alpha: float = 1) -> Value:
        x, y = (y, x) if swaps else (x, y)
        suffix = "f" if like.dtype.is_floating_point else "i"
        if like.dtype in (torch.bool, torch.uint8):
            raise Error(f"cannot compute in {like.dtype}")
        y = y if alpha == 1 else (f"arith.mul{suffix}", y, alpha)
        # One op on operands of the result's type rounds once as it is.
        is_plain = all(isinstance(z, Value) and z.dtype == like.dtype for z in (x, y))
        dtype = like.dtype if is_plain else accumulator_type(like.dtype)
        return b.map((f"arith.{name}{suffix}", x, y), dtype)

    return translate


def _divide(x: Formula, y: Formula, rounding_mode: str | None = None) -> Formula:
    quotient = "arith.divf", x, y
    return (f"math.{rounding_mode}", quotient) if rounding_mode else quotient


def _axes(x: Value, dim: int | Sequence[int] | None) -> list[int]:
    listed = [dim] if isinstance(dim, int) else dim or range(x.rank)
    return sorted(axis % x.rank for axis in listed) if x.rank else []


def _sum(b: TensorBuilder, like: Value, x: Value, dim: Any = None, *_: Any, **__: Any) -> Value:
    op = "arith.addf" if like.dtype.is_floating_point else "arith.addi"
    return b.reduce(op, 0, b.convert(x, accumulator_type(like.dtype)), _axes(x, dim))


def _mean(b: TensorBuilder, like: Value, x: Value, dim: Any = None, *_: Any, **__: Any) -> Value:
    total = _sum(b, like, x, dim)
    count = math.prod(x.shape[axis] for axis in _axes(x, dim))
    return b.map(("arith.divf", total, count), total.dtype)


def _variance(
    b: TensorBuilder,
    like: Value,
    x: Value,
    dim: Any = None,
    unbiased: bool = True,
    keepdim: bool = False,
    correction: float | None = None,
) -> Value:
    mean = _mean(b, like, x, dim)
    deviation = b.map(("arith.subf", x, mean), mean.dtype)
    total = _sum(b, like, b.map(_mul(deviation, deviation), mean.dtype), dim)
    count = math.prod(x.shape[axis] for axis in _axes(x, dim))
    spare = int(unbiased) if correction is None else correction
    return b.map(("arith.divf", total, ("arith.subf", count, spare)), mean.dtype)


def _vector_norm(
    b: TensorBuilder, like: Value, x: Value, ord: float = 2, dim: Any = None, *_: Any, **__: Any
) -> Value:
    if ord != 2:
        raise Error(f"expected the order 2, but found {ord}")
    dtype = accumulator_type(like.dtype)
    return b.map(("math.sqrt", _sum(b, like, b.map(_mul(x, x), dtype), dim)), dtype)


def _rms_norm(
    b: TensorBuilder, like: Value, x: Value, shape: Any, weight: Any = None, eps: Any = None
) -> Value:
    dtype = accumulator_type(like.dtype)
    square = _mean(b, like, b.map(_mul(x, x), dtype), range(-len(shape), 0))
    eps = torch.finfo(dtype).eps if eps is None else eps
    factor = b.map(("math.rsqrt", ("arith.addf", square, eps)), dtype)
    return b.map(_mul(x, factor, weight) if weight else _mul(x, factor), dtype)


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
    y = _rms_norm(b, like, b.map(("arith.subf", x, mean), mean.dtype), shape, weight, eps)
    return b.map(("arith.addf", y, bias), y.dtype) if bias else y


def _softmax(b: TensorBuilder, like: Value, x: Value, dim: int, *_: Any, **__: Any) -> Value:
    x = b.convert(x, accumulator_type(like.dtype))
    top = b.reduce("arith.maximumf", -math.inf, x, _axes(x, dim))
    terms = b.map(("math.exp", ("arith.subf", x, top)), x.dtype)
    return b.map(("arith.divf", terms, _sum(b, like, terms, dim)), x.dtype)


def _linear(b: TensorBuilder, like: Value, x: Value, weight: Value, bias: Any = None) -> Value:
    rows, weight = (b.reshape(z, [math.prod(z.shape[:-1]), z.shape[-1]]) for z in (x, weight))
    y = b.matmul(b.convert(rows, like.dtype), b.convert(weight, like.dtype), transposes_b=True)
    return b.map(("arith.addf", y, bias), y.dtype) if bias else y


def _matmul(b: TensorBuilder, like: Value, x: Value, y: Value) -> Value:
    if y.rank <= 2:
        rows = b.reshape(x, [math.prod(x.shape[:-1]), x.shape[-1]])
        return b.matmul(rows, y if y.rank == 2 else b.reshape(y, [*y.shape, 1]))
    batch = broadcast_shape(x.shape[:-2], y.shape[:-2])

    def flatten(z: Value) -> Value:
        matrix = (1, *z.shape)[-2:]
        z = z if z.shape == (*batch, *matrix) else b.map(z, z.dtype, (*batch, *matrix))
        return b.reshape(z, [math.prod(batch), *matrix])

    return b.matmul(flatten(x), flatten(y))


def _addmm(
    b: TensorBuilder,
    like: Value,
    bias: Value,
    x: Value,
    y: Value,
    beta: float = 1,
    alpha: float = 1,
) -> Value:
    product = b.matmul(x, y)
    return b.map(("arith.addf", _mul(product, alpha), _mul(bias, beta)), product.dtype)


def _outer(b: TensorBuilder, like: Value, x: Value, y: Value) -> Any:
    return _binary("mul")(b, like, b.reshape(x, [*x.shape, 1]), y)


_FORMULAS: dict[str, Callable[..., Formula]] = {
    "clamp_min": lambda x, low: ("arith.maximumf", x, low),
    "div": _divide,
    "floor_divide": lambda x, y: _divide(x, y, "floor"),
    "gelu": _gelu,
    "leaky_relu": _leaky_relu,
    "pow": _pow,
    "reciprocal": lambda x: ("arith.divf", 1, x),
    "relu": lambda x: ("arith.maximumf", x, 0),
    "sigmoid": _sigmoid,
    "silu": lambda x: _mul(x, _sigmoid(x)),
    "square": lambda x: _mul(x, x),
}
for _name in ("cos", "erf", "exp", "log", "rsqrt", "sin", "sqrt", "tanh"):
    _FORMULAS[_name] = lambda x, op=f"math.{_name}": (op, x)

TRANSLATIONS: dict[str, Translation] = {
    **{name: _on_floats(formula) for name, formula in _FORMULAS.items()},
    **{name: _binary(name) for name in ("add", "mul", "sub")},
    "addmm": _addmm,
    "bmm": _matmul,
    "layer_norm": _layer_norm,
    "linalg_vector_norm": _vector_norm,
    "linear": _linear,
    "matmul": _matmul,
    "mean": _mean,
    "mm": _matmul,
    "neg": lambda b, like, x: _binary("mul")(b, like, x, -1),
    "outer": _outer,
    "rms_norm": _rms_norm,
    "rsub": _binary("sub", swaps=True),
    "softmax": _softmax,
    "sum": _sum,
    "var": _variance,
}
