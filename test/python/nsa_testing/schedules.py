"""Random programs of all twelve ops, and transform scripts that tile and fuse them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from .attention_cases import (
    ODD,
    SMALL,
    Batch,
    branch_case,
    branch_gradient_case,
    cache_case,
)
from .attention_ops import Branch, CompressAttention, CompressWithCache, Gradient
from .cases import compress_case, gradient_case
from .ops import Compress, CompressGrad, FeedsRepeat, FillDiagonal, GeluGrad
from .program import Case, Program, Step, Typing
from .tensors import ALL_TYPES, FLOATS, I32, I64, Tensor

T = TypeVar("T")


class Dice:
    """Small random operands. Every axis that can be split has a multiple of `unit` entries."""

    def __init__(self, seed: int, unit: int = 1) -> None:
        self.rng = np.random.default_rng(seed)
        self.unit = unit

    def pick(self, choices: Sequence[T]) -> T:
        return choices[self.rng.integers(len(choices))]

    def number(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high + 1))

    def size(self, high: int) -> int:
        return self.unit * self.number(1, max(1, high // self.unit))

    def lengths(self) -> list[int]:
        return [self.pick([0, 3, 9, 14, 23]) for _ in range(self.number(0, 3))] + [17]

    def compress(self) -> Case:
        op = Compress(self.number(1, 6), self.number(1, 5), self.pick(["cumsum", "lengths"]))
        row, element, lengths = (self.size(5), self.size(9)), self.pick(FLOATS), self.lengths()
        form = self.pick(["ragged", "ragged", "one", "batch"])
        if form == "batch":
            op = replace(op, layout="BSND")
            return compress_case(self.rng, op, element, (self.size(4), 19, *row))
        shape = (sum(lengths) + self.number(0, 2), *row)
        lens = lengths if form == "ragged" else None
        return compress_case(self.rng, op, element, shape, lens, constant=self.pick([True, False]))

    def batch(self, forms: Sequence[str]) -> Batch:
        lengths, form = self.lengths(), self.pick(forms)
        heads = self.pick([1, self.size(3), self.size(4)]), self.pick([1, 2, 3, 4, 6])
        batch = Batch(lengths, *heads, self.size(8), self.size(9), self.pick(FLOATS), padding=2)
        if form == "one":
            return replace(batch, lengths=sum(lengths), padding=0)
        if form == "ragged":
            return batch
        queries = [self.number(0, length) for length in lengths]
        return replace(batch, queries=queries, page_size=self.number(1, 5) * (form == "pages"))

    def gelu_grad(self) -> Case:
        shape, element = [self.size(7) for _ in range(self.number(1, 3))], self.pick(FLOATS)
        shapes = [tuple(self.pick([size, size, 1]) for size in shape) for _ in range(2)]
        shapes[0] = shapes[0][self.number(0, 1) :]
        return GeluGrad(), [Tensor.normal(self.rng, element, shape) for shape in shapes]

    def fill_diagonal(self) -> Case:
        shape = self.pick([(self.size(17), self.size(6)), (3, 8), (self.size(5),) * 3])
        element = self.pick(ALL_TYPES)
        operands = [Tensor.random_bits(self.rng, element, sizes) for sizes in (shape, ())]
        return FillDiagonal(self.pick([True, False])), operands

    def feeds_repeat(self) -> Case:
        times = [self.number(0, 4) for _ in range(self.number(1, 5))]
        feeds = Tensor.random_bits(self.rng, self.pick(FLOATS), (len(times), self.size(7)))
        op = FeedsRepeat(sum(times) + self.number(1, 3))
        return op, [feeds, Tensor.of(self.pick([I32, I64]), times)]

    def one_of_each_op(self) -> Iterator[Case]:
        yield self.compress()
        yield gradient_case(self.rng, self.compress())
        for op in self.pick([SMALL, ODD]):
            yield branch_case(self.rng, op, self.batch(["one", "ragged", "queries", "pages"]))
            forward = branch_case(self.rng, op, self.batch(["one", "ragged", "queries"]))
            yield branch_gradient_case(self.rng, forward)
        batch = replace(self.batch(["pages"]), lengths=[4, 5, 10, 8, 22])
        yield cache_case(self.rng, CompressWithCache(4, 2), batch, self.pick([True, False]))
        yield self.gelu_grad()
        yield self.fill_diagonal()
        yield self.feeds_repeat()

    def tile_sizes(self, step: Step) -> list[int]:
        """Sizes that the op must accept. Some exceed their axis."""
        shape = step.results[0].tensor.shape
        sizes = [self.pick([0, 1, 2, 3, 5, self.number(1, size + 2)]) for size in shape]
        if isinstance(step.op, CompressAttention | Gradient):
            group = shape[1] // step.results[-1].tensor.shape[1]
            sizes[1] = group * self.number(1, 2)
        if isinstance(step.op, CompressGrad | Gradient):
            sizes = [0] * (len(shape) - 2) + [max(sizes[-2], 1), 0]
        elif isinstance(step.op, Branch):
            sizes[0] *= 4
        return sizes if any(sizes) else [2, *sizes[1:]]


def tagged_text(program: Program, typing: Typing) -> str:
    """The program, in which the op of step i has the attribute `test.step = i`."""
    return re.sub(
        r"^(  %r(\d+)_0.*) : \(", r"\1 {test.step = \2} : (", program.text(typing), flags=re.M
    )


def match(step: int) -> str:
    return (
        f"%op{step} = transform.structured.match attributes {{test.step = {step}}} in %root"
        " : (!any) -> !any"
    )


def tile(step: int, sizes: Sequence[int], how: str) -> str:
    """`how` is `forall`, `for` or `fuse`. The outermost loop is `%loops<step>#1`."""
    loops = 1 if how == "forall" else sum(size != 0 for size in sizes)
    name = "fuse" if how == "fuse" else f"tile_using_{how}"
    return (
        f"%loops{step}:{loops + 1} = transform.structured.{name} %op{step} tile_sizes {list(sizes)}"
        f" : (!any) -> ({', '.join(['!any'] * (loops + 1))})"
    )


def fuse(producer: int, loop: str) -> str:
    """The loop is `%fused<producer>#1` afterwards."""
    return (
        f"%fused{producer}:2 = transform.structured.fuse_into_containing_op %op{producer}"
        f" into {loop} : (!any, !any) -> (!any, !any)"
    )


def with_script(module: str, lines: Sequence[str]) -> str:
    script = "".join(f"  {line}\n" for line in lines)
    return (
        "!any = !transform.any_op\n"
        f"module attributes {{transform.with_named_sequence}} {{\n{module}"
        "transform.named_sequence @__transform_main(%root: !any {transform.readonly}) {\n"
        f"{script}  transform.yield\n}}\n}}\n"
    )
