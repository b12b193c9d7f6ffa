"""The ATen ops that compute each element on its own. tensors.py says what a translation is."""

import functools
import math
from collections.abc import Callable
from typing import Any

import torch

from .body import Value
from .formulas import COMPARISONS, Formula, apply, where
from .tensors import TensorBuilder, Translation, accumulator_type


def _sigmoid(x: Formula) -> Formula:
    return apply("div", 1, apply("math.exp", apply("arith.negf", x)) + 1)


def _gelu(x: Formula, approximate: str = "none") -> Formula:
    gate = apply("math.erf", x * math.sqrt(0.5))
    if approximate == "tanh":
        gate = apply("math.tanh", (x + x * x * x * 0.044715) * math.sqrt(2 / math.pi))
    return x * 0.5 * (gate + 1)


def _leaky_relu(x: Formula, negative_slope: float = 0.01) -> Formula:
    return apply("max", x, 0) + apply("min", x, 0) * negative_slope


def _elu(x: Formula, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Formula:
    return where(apply("gt", x, 0), x, apply("math.expm1", x * input_scale) * alpha) * scale


def _pow(base: Any, exponent: Any) -> Formula:
    if exponent in (2, 3):
        factors: list[Formula] = [base] * int(exponent)
        return functools.reduce(Formula.__mul__, factors)
    return apply("pow", base, exponent)


def _clamp(x: Formula, low: Any = None, high: Any = None) -> Formula:
    x = x if low is None else apply("max", x, low)
    return x if high is None else apply("min", x, high)


def _rounds_down(x: Formula, y: Any) -> Formula:
    """Whether x / y is negative and has a fraction."""
    rest = apply("rem", x, y)
    return where(apply("lt", y, 0), apply("gt", rest, 0), apply("lt", rest, 0))


def _remainder(x: Formula, y: Any) -> Formula:
    return where(_rounds_down(x, y), apply("rem", x, y) + y, apply("rem", x, y))


def _divide(x: Formula, y: Any, rounding_mode: str | None = None) -> Formula:
    if rounding_mode != "floor":
        return apply("trunc", x / y) if rounding_mode else x / y
    # 1 // 0.1 is 9, though 1 / 0.1 rounds to 10.
    whole = apply("roundeven", (x - apply("rem", x, y)) / y)
    return where(apply("eq", y, 0), x / y, whole - _rounds_down(x, y))


def _scaled(x: Any, alpha: Any) -> Any:
    return x if alpha == 1 else apply("mul", x, alpha)


def _in_accumulator(formula: Callable[..., Formula]) -> Translation:
    def translate(b: TensorBuilder, like: Value, *args: Any, **kwargs: Any) -> Value:
        return b.map(formula(*args, **kwargs), accumulator_type(like.dtype), rounded=like.dtype)

    return translate


def _binary(function: str) -> Translation:
    def translate(b: TensorBuilder, like: Value, x: Any, y: Any, alpha: float = 1) -> Value:
        operands = x, _scaled(y, alpha)
        # One op on operands of the result's type rounds once as it is.
        is_plain = all(isinstance(z, Value) and z.dtype == like.dtype for z in operands)
        dtype = (
            like.dtype if is_plain and like.dtype != torch.bool else accumulator_type(like.dtype)
        )
        return b.map(apply(function, *operands), dtype, rounded=like.dtype)

    return translate


def _comparison(function: str) -> Translation:
    def translate(b: TensorBuilder, like: Value, x: Value, y: Any) -> Value:
        def sample(z: Any) -> Any:
            if isinstance(z, Value):
                return torch.empty([1] * z.rank, dtype=z.dtype)
            return z if isinstance(z, float) else 0

        dtype = torch.result_type(sample(x), sample(y))
        dtype = torch.int32 if dtype == torch.bool else dtype
        return b.map(apply(function, x, y), dtype, rounded=torch.bool)

    return translate


def _bitwise(op: str) -> Translation:
    """With one operand, the other has all bits set."""
    return lambda b, like, x, y=-1: b.map(apply(op, x, y), like.dtype)


_FORMULAS: dict[str, Callable[..., Formula]] = {
    "clamp": _clamp,
    "clamp_max": lambda x, high: _clamp(x, None, high),
    "clamp_min": _clamp,
    "div": _divide,
    "elu": _elu,
    "floor_divide": lambda x, y: _divide(x, y, "floor"),
    "fmod": functools.partial(apply, "rem"),
    "gelu": _gelu,
    "hardtanh": lambda x, low=-1, high=1: _clamp(x, low, high),
    "leaky_relu": _leaky_relu,
    "masked_fill": lambda x, mask, value: where(mask, value, x),
    "neg": lambda x: x * -1,
    "pow": _pow,
    "reciprocal": lambda x: apply("div", 1, x),
    "relu": lambda x: _clamp(x, 0),
    "remainder": _remainder,
    "rsub": lambda x, y, alpha=1: apply("sub", y, _scaled(x, alpha)),
    "sigmoid": _sigmoid,
    "silu": lambda x: x * _sigmoid(x),
    "square": lambda x: x * x,
    "where": where,
}
for _name in ("abs", "ceil", "floor", "trunc"):
    _FORMULAS[_name] = functools.partial(apply, _name)
for _name in ("cos", "erf", "exp", "expm1", "log", "log1p", "rsqrt", "sin", "sqrt", "tanh"):
    _FORMULAS[_name] = functools.partial(apply, f"math.{_name}")

TRANSLATIONS: dict[str, Translation] = {
    **{name: _in_accumulator(formula) for name, formula in _FORMULAS.items()},
    **{name: _binary(name) for name in ("add", "mul", "sub")},
    **{name: _comparison(name) for name in COMPARISONS},
    **{
        f"{kind}_{name}": _bitwise(f"arith.{'xor' if name == 'not' else name}i")
        for kind in ("bitwise", "logical")
        for name in ("and", "not", "or", "xor")
    },
    "maximum": _binary("max"),
    "minimum": _binary("min"),
}
