"""Each op of the index dialect."""

import numpy as np

from . import arith
from .case import Mode, case

_ARITH_NAMES = {
    **{name: f"{name}i" for name in ("add", "sub", "mul", "and", "or", "xor", "shl")},
    **{
        name + sign: f"{name}{sign}i"
        for name in ("max", "min", "div", "ceildiv", "rem", "shr")
        for sign in "su"
    },
    "floordivs": "floordivsi",
}
_FUNCTIONS = arith.INTEGER | arith.DIVISIONS | arith.SHIFT
_INPUTS = {"x": -(2**40) - 3, "y": 7, "z": 2**35 + 1}


def _apply(function, x, y):
    return function(np.array([_INPUTS[x]]), np.array([_INPUTS[y]])).item()


def _cases():
    for name, arith_name in _ARITH_NAMES.items():
        function = _FUNCTIONS[arith_name]
        body = f"%r = index.{name} %x, %y\n%s = index.{name} %z, %y"
        r, s = _apply(function, "x", "y"), _apply(function, "z", "y")
        yield case(f"index.{name}", body, _INPUTS, r=r, s=s)
    for x, y in ("xy", "yy", "zy"):
        results = {name: _apply(f, x, y) for name, f in arith.INTEGER_PREDICATES.items()}
        body = "\n".join(f"%{name} = index.cmp {name}(%{x}, %{y})" for name in results)
        yield case(f"index.cmp of {x} and {y}", body, _INPUTS, **results)
    for name, wide in (("casts", -5), ("castu", 2**32 - 5)):
        body = f"%r = index.{name} %x : i32 to index\n%s = index.{name} %y : index to i32"
        inputs = {"x": np.int32(-5), "y": 2**32 + 9}
        yield case(f"index.{name}", body, inputs, r=wide, s=np.int32(9))
    yield case("index.constant", "%r = index.constant -4294967297", {}, r=-4294967297)
    yield case("index.bool.constant", "%r = index.bool.constant true", {}, r=True)
    yield case("index.sizeof", "%r = index.sizeof", {}, r=64)


CASES = [each.but(modes=(Mode.STATIC, Mode.CONSTANT)) for each in _cases()]
