"""Each op of the math dialect, on tensors and on scalars."""

import math

import numpy as np

from .arith import A, B, X, Y, elementwise

POSITIVE, BELOW_ONE = np.abs(A) + 0.25, A / 8
TIES = np.arange(-10.0, 11).reshape(3, 7) / 4
SPECIAL = np.array([[np.inf, -np.inf, np.nan, 0], [1e-40, -1e-40, 1, -3e38]])
BITS = np.array([[40, 0, -1, 1], [-(2**31), 2**31 - 1, 2**16, -256]], np.int32)


def _bits(count):
    return np.vectorize(lambda n: count(f"{int(n) % 2**32:032b}"), otypes=[np.int32])


UNARY = {
    "absf": (np.abs, A),
    "absi": (np.abs, X),
    "acos": (np.arccos, BELOW_ONE),
    "acosh": (np.arccosh, POSITIVE + 1),
    "asin": (np.arcsin, BELOW_ONE),
    "asinh": (np.arcsinh, A),
    "atan": (np.arctan, A),
    "atanh": (np.arctanh, BELOW_ONE),
    "cbrt": (np.cbrt, A),
    "ceil": (np.ceil, TIES),
    "cos": (np.cos, A),
    "cosh": (np.cosh, A),
    "ctlz": (_bits(lambda bits: 32 - len(bits.lstrip("0"))), BITS),
    "ctpop": (_bits(lambda bits: bits.count("1")), BITS),
    "cttz": (_bits(lambda bits: 32 - len(bits.rstrip("0"))), BITS),
    "erf": (np.vectorize(math.erf), A),
    "erfc": (np.vectorize(math.erfc), A),
    "exp": (np.exp, A),
    "exp2": (np.exp2, A),
    "expm1": (np.expm1, A),
    "floor": (np.floor, TIES),
    "isfinite": (np.isfinite, SPECIAL),
    "isinf": (np.isinf, SPECIAL),
    "isnan": (np.isnan, SPECIAL),
    "isnormal": (lambda x: np.isfinite(x) & (np.abs(x) >= 2.0**-126), SPECIAL),
    "log": (np.log, POSITIVE),
    "log10": (np.log10, POSITIVE),
    "log1p": (np.log1p, POSITIVE),
    "log2": (np.log2, POSITIVE),
    "round": (lambda x: np.trunc(x + np.copysign(0.5, x)), TIES),
    "roundeven": (np.rint, TIES),
    "rsqrt": (lambda x: x**-0.5, POSITIVE),
    "sin": (np.sin, A),
    "sinh": (np.sinh, A),
    "sqrt": (np.sqrt, POSITIVE),
    "tan": (np.tan, BELOW_ONE),
    "tanh": (np.tanh, A),
    "trunc": (np.trunc, TIES),
}


def _cases():
    for name, (function, x) in UNARY.items():
        yield from elementwise(f"math.{name}", f"%r = math.{name} %x : $x", {"x": x}, r=function(x))
    for name, function, x, y in (
        ("atan2", np.arctan2, A, B),
        ("copysign", np.copysign, A, B),
        ("powf", np.power, POSITIVE, B),
        ("ipowi", np.power, X, np.abs(X + Y) % 5),
    ):
        body = f"%r = math.{name} %x, %y : $x"
        yield from elementwise(f"math.{name}", body, {"x": x, "y": y}, r=function(x, y))
    powers = X % 7 - 3
    for name, body, inputs, result in (
        ("fpowi", "%x, %y : $x, $y", {"x": B, "y": powers}, B**powers),
        ("fma", "%x, %y, %z : $x", {"x": A, "y": B, "z": TIES}, A * B + TIES),
        (
            "clampf",
            "%x to [%y, %z] : $x",
            {"x": A, "y": -POSITIVE / 2, "z": np.abs(B)},
            np.clip(A, -POSITIVE / 2, np.abs(B)),
        ),
    ):
        yield from elementwise(f"math.{name}", f"%r = math.{name} {body}", inputs, r=result)
    body = "%sin, %cos = math.sincos %x : $x"
    yield from elementwise("math.sincos", body, {"x": A}, sin=np.sin(A), cos=np.cos(A))


CASES = list(_cases())
