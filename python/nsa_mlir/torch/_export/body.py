"""The lines of a function's body, and the scalars in it. A size is an `int` or a SymPy formula."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._sympy.functions import FloorDiv

from ..._error import Error
from .._operator import ELEMENT_TYPES, float_literal, tensor_type
from .formulas import Formula

Size = Any
Shape = Sequence[Size]

# By the name of SymPy's class, or of PyTorch's for it. `Mod` is only for naturals.
_INDEX_OPS = {
    "Add": "arith.addi",
    "Mul": "arith.muli",
    "FloorDiv": "arith.floordivsi",
    "CleanDiv": "arith.floordivsi",
    "Mod": "arith.remsi",
    "Max": "arith.maxsi",
    "Min": "arith.minsi",
}
_PREDICATES = {"==": "eq", "!=": "ne", "<": "slt", "<=": "sle", ">": "sgt", ">=": "sge"}


def normalize(size: Any) -> Size:
    """A SymInt as its formula, and a formula with no names as an `int`."""
    if isinstance(size, torch.SymInt | torch.SymBool | torch.SymFloat):
        size = size.node.expr
    return int(size) if getattr(size, "is_Integer", False) else size


def arith_type(dtype: torch.dtype) -> str:
    """The arith dialect has no unsigned type."""
    if dtype == torch.uint8 or dtype not in ELEMENT_TYPES:
        raise Error(f"cannot compute in {dtype}")
    return ELEMENT_TYPES[dtype]


@dataclass(frozen=True)
class Value(Formula):
    """A tensor."""

    name: str
    shape: tuple[Size, ...]
    dtype: torch.dtype

    @property
    def type(self) -> str:
        return tensor_type(self.shape, self.dtype)

    @property
    def rank(self) -> int:
        return len(self.shape)


class Body:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.location = ""
        self._count = 0
        self._scalars: dict[str, str] = {}
        self._holders: dict[Size, tuple[Value, int]] = {}

    def new_name(self) -> str:
        self._count += 1
        return f"%{self._count - 1}"

    def append(self, op: str) -> None:
        self.lines += (op + self.location).splitlines()

    def declare(self, shape: Shape, dtype: torch.dtype, name: str = "") -> Value:
        """The first tensor that has a size is where later ops read it."""
        if dtype not in ELEMENT_TYPES:
            raise Error(f"compiled code has no type for {dtype}")
        value = Value(name or self.new_name(), tuple(map(normalize, shape)), dtype)
        for axis, size in enumerate(value.shape):
            self._holders.setdefault(size, (value, axis))
        return value

    def tensor(self, op: str, shape: Shape, dtype: torch.dtype) -> Value:
        """Emits `op`, which its result's type ends."""
        value = self.declare(shape, dtype)
        self.append(f"{value.name} = {op} {value.type}")
        return value

    def scalar(self, op: str) -> str:
        """Emits `op`, unless the body has it already."""
        if op not in self._scalars:
            self._scalars[op] = self.new_name()
            self.lines.append(f"{self._scalars[op]} = {op}")
        return self._scalars[op]

    def number(self, value: Any, dtype: torch.dtype) -> str:
        """A number or a size, as a scalar of an element type."""
        type_ = arith_type(dtype)
        if isinstance(value, complex):
            raise Error(f"expected a real number, but found {value}")
        if not isinstance(value, int | float):
            wide = self.scalar(f"arith.index_cast {self.index(value)} : index to i64")
            op = "arith.sitofp" if dtype.is_floating_point else "arith.trunci"
            return wide if dtype == torch.int64 else self.scalar(f"{op} {wide} : i64 to {type_}")
        if not dtype.is_floating_point:
            # As in PyTorch, a number that is too large wraps.
            wrapped = int(torch.tensor(value).to(dtype))
            return self.scalar(f"arith.constant {wrapped} : {type_}")
        literal = float_literal(value)
        if not math.isfinite(value):
            bits = torch.tensor([value], dtype=dtype).view(torch.uint8).tolist()
            literal = "0x" + bytes(reversed(bits)).hex()
        return self.scalar(f"arith.constant {literal} : {type_}")

    def index(self, size: Size) -> str:
        """A size as an `index`, or a comparison of sizes as an `i1`."""
        if isinstance(size := normalize(size), int):
            return self.scalar(f"arith.constant {size} : index")
        if size in self._holders:
            value, axis = self._holders[size]
            return self.scalar(f"tensor.dim {value.name}, {self.index(axis)} : {value.type}")
        kind, operands = type(size).__name__, list(getattr(size, "args", []))
        if kind == "Piecewise":
            result = self.index(operands[-1][0])
            for value, condition in reversed(operands[:-1]):
                choice = f"{self.index(condition)}, {self.index(value)}, {result}"
                result = self.scalar(f"arith.select {choice} : index")
            return result
        if kind == "PythonMod":
            return self.index(operands[0] - operands[1] * FloorDiv(*operands))
        if kind == "Pow" and operands[1].is_Integer and operands[1] > 0:
            kind, operands = "Mul", operands[:1] * int(operands[1])
        if getattr(size, "is_Relational", False):
            op = f"arith.cmpi {_PREDICATES[size.rel_op]},"
        elif not (op := _INDEX_OPS.get(kind, "")):
            raise Error(f"cannot compute {size} from the sizes of tensors")
        return functools.reduce(
            lambda left, right: self.scalar(f"{op} {left}, {right} : index"),
            map(self.index, operands),
        )

    def index_list(self, sizes: Shape) -> str:
        """As in `[%0, 4]`."""
        sizes = [normalize(size) for size in sizes]
        return f"[{', '.join(str(s) if isinstance(s, int) else self.index(s) for s in sizes)}]"
