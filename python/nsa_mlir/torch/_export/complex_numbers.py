"""Complex tensors, as far as rotary embedding uses them. Each is a pair of real ones."""

from dataclasses import dataclass, replace
from typing import Any

from torch.utils import _pytree as pytree

from ..._error import Error
from . import views
from .body import Value
from .formulas import apply
from .tensors import TensorBuilder


@dataclass(frozen=True)
class Complex:
    real: Value
    imag: Value


def from_pairs(b: TensorBuilder, x: Value) -> Complex:
    """As `torch.view_as_complex`."""
    return Complex(*(b.reshape(b.slice(x, x.rank - 1, n, 1), x.shape[:-1]) for n in (0, 1)))


def to_pairs(b: TensorBuilder, z: Complex) -> Value:
    """As `torch.view_as_real`."""
    shape = z.real.shape
    parts = [b.reshape(part, [*shape, 1]) for part in (z.real, z.imag)]
    return b.concat(parts, len(shape), [*shape, 2])


def _move(b: TensorBuilder, name: str, like: Any, args: Any, kwargs: Any) -> Any:
    """A view moves both parts alike."""
    like = pytree.tree_map_only(Value, lambda x: replace(x, dtype=x.dtype.to_real()), like)

    def move(part: str) -> Any:
        own = pytree.tree_map_only(Complex, lambda z: getattr(z, part), args)
        return b.conform(views.MOVES[name](b, like, *own, **kwargs), like)

    return pytree.tree_map(Complex, move("real"), move("imag"))


def translate(b: TensorBuilder, name: str, like: Any, args: Any, kwargs: Any) -> Any:
    """An ATen op that has a complex operand or result."""
    gives_complex = pytree.tree_leaves(like)[0].dtype.is_complex
    takes_complex = all(isinstance(x, Complex) for x in pytree.tree_leaves(args[:1]))
    if name in views.MOVES and takes_complex and gives_complex:
        return _move(b, name, like, args, kwargs)
    match name, args:
        case "view_as_complex", [x]:
            return from_pairs(b, x)
        case "view_as_real", [z]:
            return to_pairs(b, z)
        case "real" | "imag", [z]:
            return getattr(z, name)
        case "complex", [real, imag]:
            parts = real, imag
        case "polar", [radius, angle]:
            parts = radius * apply("math.cos", angle), radius * apply("math.sin", angle)
        case "mul", [Complex(p, q), Complex(r, s)]:
            parts = p * r - q * s, p * s + q * r
        case _:
            raise Error("complex tensors may only be made, viewed and multiplied with each other")
    return Complex(*(b.map(part, like.dtype.to_real(), like.shape) for part in parts))
