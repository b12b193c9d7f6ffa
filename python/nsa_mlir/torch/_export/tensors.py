"""Tensor ops, in the plainest forms of the tensor and linalg dialects, which every target takes."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from ..._error import Error
from .._operator import ELEMENT_TYPES
from .body import Body, Shape, Value, normalize

# What to compute for each element: a `Value`, a number, a size, or a tuple of a scalar op's name
# and the formulas of its operands.
Formula = Any


def accumulator_type(dtype: torch.dtype) -> torch.dtype:
    """PyTorch computes in f32 for the 16-bit floats, and rounds once."""
    return torch.float32 if dtype in (torch.float16, torch.bfloat16) else dtype


def affine_map(loops: int, used: Sequence[int]) -> str:
    names = [", ".join(f"d{loop}" for loop in group) for group in (range(loops), used)]
    return f"affine_map<({names[0]}) -> ({names[1]})>"


def broadcast_shape(*shapes: Shape) -> list[Any]:
    """Tracing has settled which sizes broadcast: those that are known to be 1."""
    columns = itertools.zip_longest(*map(reversed, shapes), fillvalue=1)
    return [next((size for size in column if size != 1), 1) for column in columns][::-1]


def _tensors_in(formula: Formula) -> Iterator[Value]:
    if isinstance(formula, Value):
        yield formula
    elif isinstance(formula, tuple):
        for operand in formula[1:]:
            yield from _tensors_in(operand)


def _matching_groups(source: Shape, target: Shape) -> list[tuple[list[int], list[int]]]:
    """Cuts two shapes into the shortest runs of axes that have the same number of elements."""
    cuts = [(0, 0)]
    for i, j in itertools.product(range(1, len(source)), range(1, len(target))):
        if i > cuts[-1][0] and j > cuts[-1][1]:
            runs = source[cuts[-1][0] : i], target[cuts[-1][1] : j]
            if math.prod(runs[0]) == math.prod(runs[1]) != 0:
                cuts.append((i, j))
    cuts.append((len(source), len(target)))
    return [
        (list(range(begin[0], end[0])), list(range(begin[1], end[1])))
        for begin, end in itertools.pairwise(cuts)
    ]


class TensorBuilder(Body):
    def empty(self, shape: Shape, dtype: torch.dtype) -> Value:
        dynamic = [self.index(size) for size in shape if not isinstance(normalize(size), int)]
        return self.tensor(f"tensor.empty({', '.join(dynamic)}) :", shape, dtype)

    def full(self, shape: Shape, value: Any, dtype: torch.dtype) -> Value:
        filler = f"{self.number(value, dtype)} : {ELEMENT_TYPES[dtype]}"
        init = self.empty(shape, dtype)
        return self.tensor(f"linalg.fill ins({filler}) {outs(init)} ->", shape, dtype)

    def reshape(self, x: Value, shape: Shape) -> Value:
        shape = tuple(map(normalize, shape))
        if x.shape == shape:
            return x
        groups = _matching_groups(x.shape, shape) if x.shape and shape else []
        if len(groups) < x.rank:
            merged = [math.prod(x.shape[axis] for axis in axes) for axes, _ in groups]
            op = f"tensor.collapse_shape {x.name} {[axes for axes, _ in groups]} : {x.type} into"
            x = self.tensor(op, merged, x.dtype)
        # An expansion needs a dynamic size wherever its result has one, and nowhere else.
        x = self.cast(x, [math.prod(shape[axis] for axis in axes) for _, axes in groups])
        if len(groups) < len(shape):
            op = f"tensor.expand_shape {x.name} {[axes for _, axes in groups]}"
            op += f" output_shape {self.index_list(shape)} : {x.type} into"
            x = self.tensor(op, shape, x.dtype)
        return x

    def cast(self, x: Value, shape: Shape) -> Value:
        """The same tensor, with its sizes written otherwise."""
        same = Value(x.name, tuple(map(normalize, shape)), x.dtype)
        if same.type == x.type:
            return same
        return self.tensor(f"tensor.cast {x.name} : {x.type} to", shape, x.dtype)

    def transpose(self, x: Value, order: Sequence[int]) -> Value:
        if list(order) == sorted(order):
            return x
        init = self.empty([x.shape[axis] for axis in order], x.dtype)
        result = self.declare(init.shape, x.dtype)
        op = f"linalg.transpose {ins(x)} {outs(init)} permutation = {list(order)}"
        self.append(f"{result.name} = {op}")
        return result

    def slice(self, x: Value, axis: int, start: Any, size: Any, step: Any = 1) -> Value:
        def along(value: Any, others: Shape) -> list[Any]:
            return [value if n == axis else other for n, other in enumerate(others)]

        shape = along(size, x.shape)
        lists = along(start, [0] * x.rank), shape, along(step, [1] * x.rank)
        op = f"tensor.extract_slice {x.name}{' '.join(map(self.index_list, lists))} : {x.type} to"
        return self.tensor(op, shape, x.dtype)

    def concat(self, pieces: Sequence[Value], axis: int, shape: Shape) -> Value:
        names, types = (", ".join(getattr(x, key) for x in pieces) for key in ("name", "type"))
        return self.tensor(
            f"tensor.concat dim({axis}) {names} : ({types}) ->", shape, pieces[0].dtype
        )

    def generic(
        self,
        inputs: Sequence[tuple[Value, Sequence[int]]],
        init: Value,
        payload: Sequence[str],
        reduced: Sequence[int] = (),
    ) -> Value:
        """Inputs have their loops. `payload` reads %in.N and %in.init, and names its result."""
        loops = init.rank + len(reduced)
        kept = [loop for loop in range(loops) if loop not in reduced]
        maps = [affine_map(loops, used) for used in (*(used for _, used in inputs), kept)]
        kinds = ['"reduction"' if loop in reduced else '"parallel"' for loop in range(loops)]
        elements = [f"%in.{n}: {ELEMENT_TYPES[x.dtype]}" for n, (x, _) in enumerate(inputs)]
        elements.append(f"%in.init: {ELEMENT_TYPES[init.dtype]}")
        *steps, last = payload
        lines = [
            f"linalg.generic {{indexing_maps = [{', '.join(maps)}],",
            f"    iterator_types = [{', '.join(kinds)}]}}",
            f"    {ins(*(x for x, _ in inputs))} {outs(init)} {{",
            f"^bb0({', '.join(elements)}):",
            *(f"  {step}" for step in steps),
            f"  linalg.yield {last} : {ELEMENT_TYPES[init.dtype]}",
            "} ->",
        ]
        return self.tensor("\n".join(lines), init.shape, init.dtype)

    def convert(self, x: Value, dtype: torch.dtype) -> Value:
        if x.dtype == dtype:
            return x
        if dtype == torch.bool or torch.uint8 in (x.dtype, dtype):
            raise Error(f"cannot convert {x.dtype} to {dtype}")
        widens = dtype.itemsize > x.dtype.itemsize
        if x.dtype == torch.bool:
            op = "uitofp" if dtype.is_floating_point else "extui"
        elif x.dtype.is_floating_point != dtype.is_floating_point:
            op = "sitofp" if dtype.is_floating_point else "fptosi"
        elif not dtype.is_floating_point:
            op = "extsi" if widens else "trunci"
        elif dtype.itemsize == x.dtype.itemsize:
            return self.convert(self.convert(x, torch.float32), dtype)
        else:
            op = "extf" if widens else "truncf"
        step = f"%at.0 = arith.{op} %in.0 : {ELEMENT_TYPES[x.dtype]} to {ELEMENT_TYPES[dtype]}"
        return self.generic([(x, range(x.rank))], self.empty(x.shape, dtype), [step, "%at.0"])

    def map(self, formula: Formula, dtype: torch.dtype, shape: Shape = ()) -> Value:
        """Computes `formula` in `dtype`. Its tensors broadcast with each other and with `shape`."""
        tensors = list(dict.fromkeys(_tensors_in(formula)))
        shape = broadcast_shape([normalize(size) for size in shape], *(x.shape for x in tensors))
        inputs = []
        for x in tensors:
            own = dict(enumerate(x.shape, len(shape) - x.rank))
            own = {loop: size for loop, size in own.items() if size != 1 or shape[loop] == 1}
            inputs.append((self.reshape(self.convert(x, dtype), list(own.values())), list(own)))
        steps: list[str] = []

        def visit(part: Formula) -> str:
            if isinstance(part, Value):
                return f"%in.{tensors.index(part)}"
            if not isinstance(part, tuple):
                return self.number(part, dtype)
            operands = ", ".join(map(visit, part[1:]))
            steps.append(f"%at.{len(steps)} = {part[0]} {operands} : {ELEMENT_TYPES[dtype]}")
            return f"%at.{len(steps) - 1}"

        result = visit(formula)
        return self.generic(inputs, self.empty(shape, dtype), [*steps, result])

    def reduce(self, op: str, neutral: float, x: Value, axes: Sequence[int]) -> Value:
        """The result keeps the reduced axes, with size 1."""
        init = self.full([s for n, s in enumerate(x.shape) if n not in axes], neutral, x.dtype)
        step = f"%at.0 = {op} %in.0, %in.init : {ELEMENT_TYPES[x.dtype]}"
        result = self.generic([(x, range(x.rank))], init, [step, "%at.0"], axes)
        return self.reshape(result, [1 if n in axes else s for n, s in enumerate(x.shape)])

    def matmul(self, a: Value, b: Value, transposes_b: bool = False) -> Value:
        """Of two matrices, or two batches of them. The result is not rounded to a 16-bit type."""
        shape = [*a.shape[:-1], b.shape[0 if transposes_b else -1]]
        init = self.full(shape, 0, accumulator_type(a.dtype))
        op = "linalg.batch_matmul" if a.rank == 3 else "linalg.matmul"
        if transposes_b:
            maps = ", ".join(affine_map(3, used) for used in ((0, 2), (1, 2), (0, 1)))
            op += f" indexing_maps = [{maps}]\n   "
        return self.tensor(f"{op} {ins(a, b)} {outs(init)} ->", shape, init.dtype)


def ins(*values: Value) -> str:
    names, types = ", ".join(x.name for x in values), ", ".join(x.type for x in values)
    return f"ins({names} : {types})" if values else ""


def outs(value: Value) -> str:
    return f"outs({value.name} : {value.type})"
