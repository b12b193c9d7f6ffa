"""The scalar ops inside a `linalg.generic`."""

from collections.abc import Mapping
from typing import Any

import torch

from .body import Body, Value, arith_type
from .formulas import COMPARISONS, SCALAR_OPS, Application


class Payload:
    """Computes formulas in `dtype`. `elements` has the name of each tensor's element."""

    def __init__(self, body: Body, elements: Mapping[Value, str], dtype: torch.dtype) -> None:
        self._body, self._elements, self._dtype = body, elements, dtype
        self._names: dict[str, str] = {}

    def compute(self, formula: Any, wanted: torch.dtype) -> list[str]:
        """The ops, and then the name of their result."""
        result = self._visit(formula, wanted)
        return [*(f"{name} = {op}" for op, name in self._names.items()), result]

    def _emit(self, op: str) -> str:
        return self._names.setdefault(op, f"%at.{len(self._names)}")

    def _apply(self, function: str, operands: list[str], dtype: torch.dtype) -> str:
        on_floats, on_integers = SCALAR_OPS.get(function, (function, function))
        op = on_floats if dtype.is_floating_point else on_integers
        return (
            self._emit(f"{op} {', '.join(operands)} : {arith_type(dtype)}") if op else operands[0]
        )

    def _visit(self, part: Any, wanted: torch.dtype) -> str:
        if isinstance(part, Value):
            return self._convert(self._elements[part], part.dtype, wanted)
        if not isinstance(part, Application):
            return self._body.number(part, wanted)
        if part.function == "arith.select":
            types = torch.bool, wanted, wanted
            return self._apply(part.function, list(map(self._visit, part.operands, types)), wanted)
        operands = [self._visit(operand, self._dtype) for operand in part.operands]
        found = torch.bool if part.function in COMPARISONS else self._dtype
        return self._convert(self._apply(part.function, operands, self._dtype), found, wanted)

    def _convert(self, name: str, found: torch.dtype, wanted: torch.dtype) -> str:
        if found == wanted:
            return name
        if wanted == torch.bool:
            return self._apply("ne", [name, self._body.number(0, found)], found)
        widens = wanted.itemsize > found.itemsize
        if found == torch.bool:
            op = "uitofp" if wanted.is_floating_point else "extui"
        elif found.is_floating_point != wanted.is_floating_point:
            op = "sitofp" if wanted.is_floating_point else "fptosi"
        elif not wanted.is_floating_point:
            op = "extsi" if widens else "trunci"
        elif wanted.itemsize == found.itemsize:
            return self._convert(self._convert(name, found, torch.float32), torch.float32, wanted)
        else:
            op = "extf" if widens else "truncf"
        return self._emit(f"arith.{op} {name} : {arith_type(found)} to {arith_type(wanted)}")
