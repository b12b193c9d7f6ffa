"""Tensor ops, in the plainest forms of the tensor and linalg dialects, which every target takes."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

from .._operator import ELEMENT_TYPES
from .body import Body, Shape, Value, normalize
from .formulas import Formula, apply, leaves
from .payload import Payload

# A translation takes the builder, the shape and type of an ATen op's result, and the op's arguments
# under the names of its schema. Its own result may have another type, or need a reshape.
Translation = Callable[..., Any]


def accumulator_type(dtype: torch.dtype) -> torch.dtype:
    """PyTorch computes in f32 for the 16-bit floats, and rounds once."""
    wider = {torch.float16: torch.float32, torch.bfloat16: torch.float32, torch.bool: torch.int32}
    return wider.get(dtype, dtype)


def affine_map(loops: int, used: Sequence[int]) -> str:
    names = [", ".join(f"d{loop}" for loop in group) for group in (range(loops), used)]
    return f"affine_map<({names[0]}) -> ({names[1]})>"


def broadcast_shape(*shapes: Shape) -> list[Any]:
    """Tracing has settled which sizes broadcast: those that are known to be 1."""
    columns = itertools.zip_longest(*map(reversed, shapes), fillvalue=1)
    return [next((size for size in column if size != 1), 1) for column in columns][::-1]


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

    def arange(self, size: Any) -> Value:
        steps = ["%at.0 = linalg.index 0 : index", "%at.1 = arith.index_cast %at.0 : index to i64"]
        return self.generic([], self.empty([size], torch.int64), [*steps, "%at.1"])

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

    def _part(self, x: Value, axis: int, start: Any, size: Any, step: Any) -> str:
        """The offsets, sizes and strides of a slice along one axis."""
        lists = [
            [own if n == axis else other for n, other in enumerate(others)]
            for own, others in ((start, [0] * x.rank), (size, x.shape), (step, [1] * x.rank))
        ]
        return x.name + " ".join(map(self.index_list, lists))

    def slice(self, x: Value, axis: int, start: Any, size: Any, step: Any = 1) -> Value:
        op = f"tensor.extract_slice {self._part(x, axis, start, size, step)} : {x.type} to"
        return self.tensor(op, [*x.shape[:axis], size, *x.shape[axis + 1 :]], x.dtype)

    def insert(self, piece: Value, x: Value, axis: int, start: Any, step: Any = 1) -> Value:
        piece, part = (
            self.convert(piece, x.dtype),
            self._part(x, axis, start, piece.shape[axis], step),
        )
        op = f"tensor.insert_slice {piece.name} into {part} : {piece.type} into"
        return self.tensor(op, x.shape, x.dtype)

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

    def map(
        self, formula: Formula, dtype: torch.dtype, shape: Shape = (), rounded: Any = None
    ) -> Value:
        """Computes `formula` in `dtype`, and converts it to the type `rounded`, if there is one.

        Its tensors broadcast with each other and with `shape`.
        """
        tensors = list(dict.fromkeys(x for x in leaves(formula) if isinstance(x, Value)))
        shape = broadcast_shape([normalize(size) for size in shape], *(x.shape for x in tensors))
        inputs = []
        for x in tensors:
            own = dict(enumerate(x.shape, len(shape) - x.rank))
            own = {loop: size for loop, size in own.items() if size != 1 or shape[loop] == 1}
            inputs.append((self.reshape(x, list(own.values())), list(own)))
        payload = Payload(self, {x: f"%in.{n}" for n, x in enumerate(tensors)}, dtype)
        steps = payload.compute(formula, rounded or dtype)
        return self.generic(inputs, self.empty(shape, rounded or dtype), steps)

    def convert(self, x: Value, dtype: torch.dtype) -> Value:
        return x if x.dtype == dtype else self.map(x, dtype)

    def broadcast(self, x: Value, shape: Shape) -> Value:
        return x if x.shape == tuple(shape) else self.map(x, x.dtype, shape)

    def conform(self, result: Any, like: Any) -> Any:
        """Gives what a translation returns the shapes and types of its op's results."""
        if isinstance(like, list):
            return [self.conform(*pair) for pair in zip(result, like, strict=True)]
        return result and self.reshape(self.convert(result, like.dtype), like.shape)

    def reduce(self, function: str, neutral: float, x: Value, axes: Sequence[int]) -> Value:
        """The result keeps the reduced axes, with size 1."""
        init = self.full([s for n, s in enumerate(x.shape) if n not in axes], neutral, x.dtype)
        payload = Payload(self, {x: "%in.0", init: "%in.init"}, x.dtype)
        steps = payload.compute(apply(function, x, init), x.dtype)
        result = self.generic([(x, range(x.rank))], init, steps, axes)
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
