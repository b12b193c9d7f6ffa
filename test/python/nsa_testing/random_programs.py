"""Random programs over all ops, types, layouts and ragged shapes."""

from __future__ import annotations

import math
import random
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .attention_cases import Batch, branch_case, branch_gradient_case, cache_case
from .attention_ops import (
    GRADIENTS,
    Branch,
    CompressAttention,
    CompressWithCache,
    SelectedAttention,
    WindowAttention,
)
from .cases import compress_case, gradient_case
from .ops import Compress, FeedsRepeat, FillDiagonal, GeluGrad
from .program import Case, Constant, Operand, Program, Value, contents
from .tensors import ALL_TYPES, FLOATS, I32, I64, ElementType, Shape, Tensor

MAX_ELEMENTS = 400_000


class _Generator:
    def __init__(self, seed: int, chip: str | None) -> None:
        self.dice, self.rng = random.Random(seed), np.random.default_rng(seed)
        self.chip, self.program = chip, Program(seed=seed)

    def chance(self, probability: float) -> bool:
        return self.dice.random() < probability

    def size(self) -> int:
        """Mostly small; else empty, next to a vector's width, or enough for threads."""
        near_vector = self.dice.choice((8, 16, 32, 64, 128)) + self.dice.randint(-1, 1)
        sizes = 0, 1, self.dice.randint(2, 7), near_vector, self.dice.randint(8, 3000)
        return self.dice.choices(sizes, (1, 4, 10, 6, 3))[0]

    def shape(self, rank: int) -> Shape:
        while True:
            shape = tuple(self.size() for _ in range(rank))
            if math.prod(max(size, 1) for size in shape) <= MAX_ELEMENTS:
                return shape

    def fresh(self, element: ElementType, shape: Shape) -> Operand:
        make = Tensor.normal if element.is_float else Tensor.random_bits
        return self.maybe_constant(make(self.rng, element, shape))

    def maybe_constant(self, tensor: Tensor) -> Operand:
        return Constant(tensor) if tensor.stored.size < 200 and self.chance(0.2) else tensor

    def earlier(self, fits: Callable[[Shape], bool]) -> Value | None:
        """Half of the time, a float result of an earlier op, but no `lse` of -inf."""
        results = [
            result
            for step in self.program.steps
            for result in step.results
            if result.tensor.element in FLOATS and fits(result.tensor.shape)
            if not np.isneginf(result.tensor.values).any()
        ]
        return self.dice.choice(results) if results and self.chance(0.5) else None

    def floats(self, ranks: range) -> Operand:
        return self.earlier(lambda shape: len(shape) in ranks) or self.fresh(
            self.dice.choice(FLOATS), self.shape(self.dice.choice(ranks))
        )

    def lengths(self, tokens: int) -> list[int]:
        ends = sorted(self.dice.randint(0, tokens) for _ in range(min(self.size(), 40)))
        lengths: list[int] = np.diff(ends + [tokens] * self.chance(0.5), prepend=0).tolist()
        return [int(length) for length in lengths]

    def compress(self) -> Case:
        layout, rank = ("BSND", 4) if self.chance(0.25) else ("TND", 3)
        x = self.earlier(lambda shape: len(shape) == rank)
        element, shape = self.dice.choice(FLOATS), self.shape(rank)
        block, stride = (self.dice.randint(1, self.dice.choice((4, 9, 40))) for _ in "bs")
        if self.chip:
            block, stride, size = (16 * self.dice.randint(1, n) for n in (4, 3, 9))
            shape = (*shape[:-3], self.dice.randint(0, 300), self.dice.randint(1, 3), size)
        elif self.chance(0.7):
            shape = (*shape[:-3], *sorted(shape[-3:-1], reverse=True), shape[-1])
        if x:
            element, shape = x.tensor.element, x.tensor.shape
        op = Compress(block, stride, self.dice.choice(("cumsum", "lengths")), layout)
        lengths = self.lengths(shape[0]) if layout == "TND" and self.chance(0.8) else None
        index = self.dice.choice((I32, I64))
        _, operands = compress_case(self.rng, op, element, shape, lengths, index, self.chance(0.3))
        return op, [x or operands[0], *operands[1:]]

    def compress_grad(self) -> Case:
        op, operands = self.compress()
        op, (dy, *_) = gradient_case(self.rng, (op, operands))
        return op, [dy, *operands]

    def gelu_grad(self) -> Case:
        first = self.floats(range(5))
        full = contents(first).shape
        shape = [1 if self.chance(0.2) else size for size in full]
        shape = shape[self.dice.randint(0, len(full)) * self.chance(0.3) :]
        if self.chance(0.2) and math.prod(full) < 2000:
            shape = [self.dice.randint(0, 9) if size == 1 else size for size in full]
        operands = [self.fresh(contents(first).element, tuple(shape)), first]
        if isinstance(first, Value) and self.chance(0.1):
            operands[0] = first
        self.dice.shuffle(operands)
        return GeluGrad(self.dice.choice(("none", "tanh"))), operands

    def fill_diagonal(self) -> Case:
        cube = (self.dice.randint(0, 9),) * self.dice.randint(3, 5)
        x = self.earlier(lambda shape: len(shape) == 2) or self.fresh(
            self.dice.choice(ALL_TYPES), cube if self.chance(0.2) else self.shape(2)
        )
        value = self.fresh(contents(x).element, (1,) * self.dice.randint(0, 2))
        return FillDiagonal(self.chance(0.5)), [x, value]

    def feeds_repeat(self) -> Case:
        feeds = self.floats(range(1, 4))
        tensor = contents(feeds)
        most = self.dice.choice((1, 3, 20)) if tensor.stored.size < 20_000 else 1
        counts = self.rng.integers(0, most + 1, tensor.shape[0])
        times = self.maybe_constant(Tensor.of(self.dice.choice((I32, I64)), counts))
        return FeedsRepeat(int(counts.sum()) + self.dice.choice((0, 1, 9))), [feeds, times]

    def extent(self) -> int:
        return self.dice.randint(1, self.dice.choice((4, 9, 40)))

    def batch(self, paged: bool) -> Batch:
        lengths = self.lengths(self.dice.randint(0, self.dice.choice((12, 60, 250))))
        queries = [min(n, self.dice.choice((1, n, self.dice.randint(0, n)))) for n in lengths]
        batch = Batch(
            lengths,
            key_heads=self.dice.randint(1, 3),
            group=self.dice.choice((1, 2, 3, 5, 16)),
            size=self.extent(),
            value_size=self.extent(),
            element=self.dice.choice(FLOATS),
            listed_blocks=self.dice.randint(0, 6),
            indices=self.dice.choices((I32, I64), k=4),
        )
        if not paged and self.chance(0.2):
            return replace(batch, lengths=sum(lengths))
        return replace(
            batch,
            padding=self.dice.choice((0, 0, 1, 5)),
            queries=queries if paged or self.chance(0.3) else None,
            page_size=self.extent() * paged,
            shares_pages=self.chance(0.3),
        )

    def branch(self, paged: bool) -> Case:
        first, last = self.dice.randint(0, 2), self.dice.randint(0, 2)
        count = max(first + last + self.dice.randint(0, 4), 1)
        scores = self.dice.choice(("overlap", "shifted"))
        sizes = self.extent(), self.extent(), self.extent()
        ops: list[Branch] = [CompressAttention(*sizes, count, first, last, scores)]
        ops += SelectedAttention(self.extent()), WindowAttention(self.extent() ** 2)
        op = replace(
            self.dice.choice(ops),
            scale=self.dice.choice((None, None, 0.125, 0.2)),
            seq_len_type=self.dice.choice(("cumsum", "lengths")),
        )
        op, operands = branch_case(self.rng, op, self.batch(paged))
        return op, [self.maybe_constant(contents(operand)) for operand in operands]

    def branch_grad(self) -> Case:
        for step in self.program.steps:
            op = step.op
            is_forward = isinstance(op, Branch) and type(op) in GRADIENTS and not op.pages
            if is_forward and self.chance(0.5):
                return branch_gradient_case(self.rng, (op, step.operands), step.results)
        return branch_gradient_case(self.rng, self.branch(paged=False))

    def compress_with_cache(self) -> Case:
        kind = self.dice.choice(("cumsum", "lengths"))
        op, batch = (
            CompressWithCache(self.extent(), self.extent(), seq_len_type=kind),
            self.batch(True),
        )
        whole = [op.block_size + n // op.stride * op.stride for n in batch.tokens]
        lengths = [self.dice.choice(pair) for pair in zip(batch.tokens, whole, strict=True)]
        return cache_case(self.rng, op, replace(batch, lengths=lengths), pooled=self.chance(0.5))

    def attention(self) -> Case:
        makers = lambda: self.branch(self.chance(0.4)), self.branch_grad, self.compress_with_cache
        return self.dice.choices(makers, (3, 3, 1))[0]()


def random_program(seed: int, steps: int, chip: str | None = None) -> Program:
    """A valid program of `steps` ops, all of which `chip` supports."""
    g = _Generator(seed, chip)
    makers = [g.compress, g.compress_grad, g.gelu_grad, g.fill_diagonal, g.feeds_repeat]
    makers += [] if chip else [g.attention] * 2
    while len(g.program.steps) < steps:
        op, operands = g.dice.choice(makers)()
        if not chip or op.runs_on(chip, *map(contents, operands)):
            is_last = len(g.program.steps) == steps - 1
            g.program.add(op, *operands, hide_copies=not is_last and g.chance(0.3))
    return g.program
