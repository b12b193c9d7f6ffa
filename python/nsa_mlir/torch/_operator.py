"""What TableGen says about an op, and how the op is spelt in MLIR."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .._error import Error

ELEMENT_TYPES = {
    torch.float16: "f16",
    torch.bfloat16: "bf16",
    torch.float32: "f32",
    torch.float64: "f64",
    torch.bool: "i1",
    torch.uint8: "ui8",
    torch.int8: "i8",
    torch.int16: "i16",
    torch.int32: "i32",
    torch.int64: "i64",
}


def tensor_type(shape: Iterable[object], dtype: torch.dtype) -> str:
    """Any size but an `int` is dynamic."""
    sizes = "".join(f"{size}x" if isinstance(size, int) else "?x" for size in shape)
    return f"tensor<{sizes}{ELEMENT_TYPES[dtype]}>"


def float_literal(value: float) -> str:
    """A finite number, with the point that MLIR wants."""
    digits, e, exponent = repr(float(value)).partition("e")
    return digits + ".0" * ("." not in digits) + e + exponent


def as_tensor(name: str, value: Any, like: Tensor | None = None) -> Any:
    """Turns a list of integers, or a number of the type of `like`, into a tensor."""
    if value is None or isinstance(value, Tensor):
        return value
    try:
        if like is not None:
            return torch.full((), value, dtype=like.dtype)
        tensor = torch.as_tensor(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise Error(f"cannot make a tensor of '{name}', which is {value!r}: {error}") from None
    return tensor if tensor.numel() else tensor.long()


@dataclass(frozen=True)
class Operand:
    name: str
    is_optional: bool
    is_float: bool
    has_keyword: bool
    """Whether it is spelt `name(%value)`."""


@dataclass(frozen=True)
class Attribute:
    name: str
    type: type
    default: object
    """`...` if the attribute is required."""
    choices: tuple[str, ...]

    def clause(self, value: Any) -> str:
        if self.type is bool:
            return self.name
        if self.choices and value not in self.choices:
            raise Error(f"expected '{self.name}' to be one of {self.choices}, but found {value!r}")
        if self.type is float and not math.isfinite(value):
            raise Error(f"expected '{self.name}' to be finite, but found {value}")
        return f"{self.name}({float_literal(value) if self.type is float else value})"


@dataclass(frozen=True)
class Result:
    name: str
    dtype: torch.dtype | None
    """None for the type of the first operand."""


@dataclass(frozen=True, eq=False)
class Operator:
    name: str
    operands: tuple[Operand, ...]
    attributes: tuple[Attribute, ...]
    results: tuple[Result, ...]
    has_heads: bool
    """Whether it treats each key head, with its query heads, on its own."""
    is_pointwise: bool

    def position(self, operand: str) -> int:
        return [candidate.name for candidate in self.operands].index(operand)

    def result_dtypes(self, first_operand: torch.dtype) -> list[torch.dtype]:
        return [result.dtype or first_operand for result in self.results]

    def head_axis(self, rank: int, dtype: torch.dtype) -> int | None:
        """Where an operand or a result has its heads. Lengths and page tables have none."""
        if self.has_heads and rank > 2:
            return rank - 2
        return 1 if self.has_heads and rank == 2 and dtype.is_floating_point else None

    def spell(
        self,
        operands: Sequence[tuple[str, str] | None],
        attributes: Mapping[str, Any],
        result_types: Sequence[str],
    ) -> str:
        """The op in MLIR, without its results' names. An operand is a name and a type."""
        present = [(o, *given) for o, given in zip(self.operands, operands, strict=False) if given]
        words = [", ".join(name for operand, name, _ in present if not operand.has_keyword)]
        words += [f"{operand.name}({name})" for operand, name, _ in present if operand.has_keyword]
        for attribute in self.attributes:
            if (value := attributes.get(attribute.name, attribute.default)) != attribute.default:
                words.append(attribute.clause(value))
        types = ", ".join(type_ for *_, type_ in present)
        return f"nsa.{self.name} {' '.join(words)} : ({types}) -> ({', '.join(result_types)})"
