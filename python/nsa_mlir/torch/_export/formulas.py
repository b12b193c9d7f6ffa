"""What to compute for each element of a tensor, written with Python's operators."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

# Each function's op on floats, and on integers. An empty name leaves the operand as it is.
SCALAR_OPS = {
    **{name: (f"arith.{name}f", f"arith.{name}i") for name in ("add", "sub", "mul")},
    **{name: (f"arith.{name}f", f"arith.{name}si") for name in ("div", "rem")},
    **{name: (f"arith.{name}imumf", f"arith.{name}si") for name in ("max", "min")},
    **{name: (f"math.{name}", "") for name in ("ceil", "floor", "roundeven", "trunc")},
    "abs": ("math.absf", "math.absi"),
    "pow": ("math.powf", "math.ipowi"),
    "eq": ("arith.cmpf oeq,", "arith.cmpi eq,"),
    "ne": ("arith.cmpf une,", "arith.cmpi ne,"),
    **{name: (f"arith.cmpf o{name},", f"arith.cmpi s{name},") for name in ("lt", "le", "gt", "ge")},
}
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")


class Formula:
    """A tensor, or a function of formulas, numbers and sizes."""

    def __add__(self, other: Any) -> "Formula":
        return apply("add", self, other)

    def __sub__(self, other: Any) -> "Formula":
        return apply("sub", self, other)

    def __mul__(self, other: Any) -> "Formula":
        return apply("mul", self, other)

    def __truediv__(self, other: Any) -> "Formula":
        return apply("div", self, other)


@dataclass(frozen=True)
class Application(Formula):
    function: str
    """A key of `SCALAR_OPS`, or the name of an op that has only one form."""
    operands: tuple[Any, ...]


def apply(function: str, *operands: Any) -> Formula:
    return Application(function, operands)


def where(condition: Any, chosen: Any, otherwise: Any) -> Formula:
    return apply("arith.select", condition, chosen, otherwise)


def leaves(formula: Any) -> Iterator[Any]:
    """Its tensors, numbers and sizes."""
    if isinstance(formula, Application):
        for operand in formula.operands:
            yield from leaves(operand)
    else:
        yield formula
