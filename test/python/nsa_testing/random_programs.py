"""Random straight-line programs over all ops, types, layouts and ragged shapes."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from .attention_cases import Batch, branch_case, branch_gradient_case, cache_case
from .attention_ops import (
    Branch,
    CompressAttention,
    CompressWithCache,
    SelectedAttention,
    WindowAttention,
)
from .cases import compress_case, gradient_case
from .ops import OP_NAMES, Compress, FeedsRepeat, FillDiagonal, GeluGrad, chip_has
from .program import Case, Constant, Operand, Program, Step, Value, contents, expect
from .tensors import ALL_TYPES, FLOATS, I32, I64, ElementType, Shape, Tensor

MAX_ELEMENTS = 400_000


class Dice(random.Random):
    """Draws ops with their operands, and adds them to `program`.

    They keep within the limits of `chip`, and have the type `element`, if those are given.
    With a `unit`, tensors are small and no result is empty, as tiling needs, and the sizes
    that ranks can share are multiples of it.
    """

    def __init__(
        self, seed: int, chip: str | None = None, element: ElementType | None = None, unit: int = 0
    ) -> None:
        super().__init__(seed)
        self.rng, self.program = np.random.default_rng(seed), Program(seed=seed)
        self.chip, self.unit = chip, unit
        self.floats = [element] if element else FLOATS
        self.types = [element] if element else ALL_TYPES

    def op_names(self) -> list[str]:
        """The ops that can be drawn."""
        return [n for n in OP_NAMES if any(chip_has(self.chip, n, e) for e in self.floats)]

    def add(self, name: str, hide_copies: bool = False) -> Step:
        """Adds the op `name`. The gradient of an attention comes after its forward op."""
        while True:
            op, operands = getattr(self, name.removeprefix("nsa."))()
            if self.accepts((op, operands)):
                self.program.add(op, *operands, hide_copies=hide_copies)
                return self.program.steps[-1]

    def accepts(self, case: Case) -> bool:
        op, tensors = case[0], [contents(operand) for operand in case[1]]
        if self.chip and not op.runs_on(self.chip, *tensors):
            return False
        return not self.unit or all(result.nearest.stored.size for result in expect(op, tensors))

    # Sizes and operands

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def size(self) -> int:
        """Mostly small; else empty, next to a vector's width, or enough for threads."""
        if self.unit:
            return self.unit * self.randint(1, max(8 // self.unit, 1))
        near_vector = self.choice((8, 16, 32, 64, 128)) + self.randint(-1, 1)
        sizes = 0, 1, self.randint(2, 7), near_vector, self.randint(8, 3000)
        return self.choices(sizes, (1, 4, 10, 6, 3))[0]

    def shape(self, rank: int) -> Shape:
        while True:
            shape = tuple(self.size() for _ in range(rank))
            if math.prod(max(size, 1) for size in shape) <= MAX_ELEMENTS:
                return shape

    def extent(self) -> int:
        """A block, a stride or a page."""
        if self.chip:
            return 16 * self.randint(1, 2 if self.unit else 4)
        return self.randint(1, self.choice((4, 9) if self.unit else (4, 9, 40)))

    def head_size(self) -> int:
        return self.size() if self.unit and not self.chip else self.extent()

    def heads(self) -> int:
        return self.choice((1, self.unit, 2 * self.unit)) if self.unit else self.randint(1, 3)

    def tokens(self) -> int:
        if self.unit:
            return self.randint(40, 90) if self.chip else self.randint(10, 40)
        return self.randint(0, self.choice((12, 60, 250)) + 50 * bool(self.chip))

    def lengths(self, tokens: int) -> list[int]:
        count = self.randint(0, 3) if self.unit else min(self.size(), 40)
        ends = sorted(self.randint(0, tokens) for _ in range(count))
        return [int(n) for n in np.diff(ends + [tokens] * self.chance(0.5), prepend=0)]

    def seq_len_type(self) -> str:
        return self.choice(("cumsum", "lengths"))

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
            if result.tensor.element in self.floats and fits(result.tensor.shape)
            if not np.isneginf(result.tensor.values).any()
        ]
        return self.choice(results) if results and self.chance(0.5) else None

    def float_operand(self, ranks: range) -> Operand:
        return self.earlier(lambda shape: len(shape) in ranks) or self.fresh(
            self.choice(self.floats), self.shape(self.choice(ranks))
        )

    # The streaming ops

    def compress(self) -> Case:
        layout, rank = ("BSND", 4) if self.chance(0.25) else ("TND", 3)
        element, shape = self.choice(self.floats), self.shape(rank)
        if self.chip:
            size = 16 * self.randint(1, 2 if self.unit else 9)
            shape = (*[self.randint(1, 3)] * (rank - 3), self.tokens(), self.heads(), size)
        elif self.unit:
            shape = (*shape[:-3], self.tokens(), self.heads(), shape[-1])
        elif self.chance(0.7):
            shape = (*shape[:-3], *sorted(shape[-3:-1], reverse=True), shape[-1])
        if x := self.earlier(lambda shape: len(shape) == rank):
            element, shape = x.tensor.element, x.tensor.shape
        op = Compress(self.extent(), self.extent(), self.seq_len_type(), layout)
        lengths = self.lengths(shape[0]) if layout == "TND" and self.chance(0.8) else None
        index = self.choice((I32, I64))
        _, operands = compress_case(self.rng, op, element, shape, lengths, index, self.chance(0.3))
        return op, [x or operands[0], *operands[1:]]

    def compress_grad(self) -> Case:
        op, operands = self.compress()
        op, (dy, *_) = gradient_case(self.rng, (op, operands))
        return op, [dy, *operands]

    def gelu_grad_v2(self) -> Case:
        first = self.float_operand(range(1, 4) if self.unit else range(5))
        full = contents(first).shape
        shape = [1 if self.chance(0.2) else size for size in full]
        shape = shape[self.randint(0, len(full)) * self.chance(0.3) :]
        if self.chance(0.2) and math.prod(full) < 2000:
            shape = [self.randint(0, 9) if size == 1 else size for size in full]
        operands = [self.fresh(contents(first).element, tuple(shape)), first]
        if isinstance(first, Value) and self.chance(0.1):
            operands[0] = first
        self.shuffle(operands)
        return GeluGrad(self.choice(("none", "tanh"))), operands

    def fill_diagonal_v2(self) -> Case:
        cube = (self.size(),) * 3 if self.unit else (self.randint(0, 9),) * self.randint(3, 5)
        x = self.earlier(lambda shape: len(shape) == 2) or self.fresh(
            self.choice(self.types), cube if self.chance(0.2) else self.shape(2)
        )
        value = self.fresh(contents(x).element, (1,) * self.randint(0, 2))
        return FillDiagonal(self.chance(0.5)), [x, value]

    def feeds_repeat(self) -> Case:
        feeds = self.float_operand(range(1, 4))
        tensor = contents(feeds)
        most = self.choice((1, 3, 4 if self.unit else 20)) if tensor.stored.size < 20_000 else 1
        counts = self.rng.integers(0, most + 1, tensor.shape[0])
        times = self.maybe_constant(Tensor.of(self.choice((I32, I64)), counts))
        return FeedsRepeat(int(counts.sum()) + self.choice((0, 1, 9))), [feeds, times]

    # Attention

    def batch(self, paged: bool) -> Batch:
        lengths, sizes = self.lengths(self.tokens()), [self.head_size(), self.head_size()]
        if self.chip:
            sizes.sort(reverse=True)
        queries = [min(n, self.choice((1, n, self.randint(0, n)))) for n in lengths]
        groups = (1, 2, 4) if self.chip else (1, 2, 3, 6)
        batch = Batch(
            lengths,
            self.heads(),
            self.choice(groups if self.unit else (*groups, 16)),
            *sizes,
            self.choice(self.floats),
            listed_blocks=self.randint(bool(self.unit), 6),
            indices=self.choices((I32, I64), k=4),
        )
        if not paged and self.chance(0.2):
            return replace(batch, lengths=sum(lengths))
        return replace(
            batch,
            padding=self.choice((0, 0, 1, 5)),
            queries=queries if paged or self.chance(0.3) else None,
            page_size=self.extent() * paged,
            shares_pages=self.chance(0.3),
        )

    def ranking(self) -> CompressAttention:
        first, last = self.randint(0, 2), self.randint(0, 2)
        count = max(first + last + self.randint(0, 4), 1)
        block, stride, select = self.extent(), self.extent(), self.extent()
        if self.chip:
            stride = self.choice((16, 16, 32))
            block, select = sorted(stride * self.randint(1, 3) for _ in range(2))
        scores = self.choice(("overlap", "shifted"))
        return CompressAttention(block, stride, select, count, first, last, scores)

    def branch(self, op: Branch, batch: Batch) -> Case:
        scale = self.choice((None, None, 0.125, -0.2))
        op = replace(op, scale=scale, seq_len_type=self.seq_len_type())
        op, operands = branch_case(self.rng, op, batch)
        return op, [self.maybe_constant(contents(operand)) for operand in operands]

    def compress_attention(self, may_page: bool = True) -> Case:
        return self.branch(self.ranking(), self.batch(may_page and self.chance(0.4)))

    def window_attention(self, may_page: bool = True) -> Case:
        op = WindowAttention(self.randint(1, self.choice((4, 9, 40))) ** 2)
        return self.branch(op, self.batch(may_page and self.chance(0.4)))

    def selected_attention(self, may_page: bool = True) -> Case:
        """Its blocks are a list of its own, or the choice of a `compress_attention`."""
        batch = self.batch(may_page and self.chance(0.4))
        ranking, operands = self.branch(self.ranking(), batch)
        if self.chance(0.6) or not self.accepts((ranking, operands)):
            return self.branch(SelectedAttention(self.extent()), batch)
        blocks = self.program.add(ranking, *operands)[2]
        q, _, _, *lists = self.program.steps[-1].operands
        op = SelectedAttention(ranking.select_size, seq_len_type=ranking.seq_len_type)
        op, (_, k, v, _, *own) = branch_case(self.rng, op, batch)
        # Tokens and windows have a table of pages each.
        return op, [q, k, v, blocks, *lists[:2], *own[2:]]

    def gradient(self, forward: Callable[[bool], Case]) -> Case:
        while not self.accepts(case := forward(False)):
            pass
        results = self.program.add(case[0], *case[1])
        return branch_gradient_case(self.rng, (case[0], self.program.steps[-1].operands), results)

    def compress_attention_grad(self) -> Case:
        return self.gradient(self.compress_attention)

    def selected_attention_grad(self) -> Case:
        return self.gradient(self.selected_attention)

    def window_attention_grad(self) -> Case:
        return self.gradient(self.window_attention)

    def compress_with_cache(self) -> Case:
        op = CompressWithCache(self.extent(), self.extent(), seq_len_type=self.seq_len_type())
        batch = self.batch(paged=True)
        whole = [op.block_size + n // op.stride * op.stride for n in batch.tokens]
        lengths = [self.choice(pair) for pair in zip(batch.tokens, whole, strict=True)]
        return cache_case(self.rng, op, replace(batch, lengths=lengths), pooled=self.chance(0.5))


def random_program(dice: Dice, names: Iterable[str]) -> Program:
    """The ops `names`, and the forward ops that they need. Some copies are not returned."""
    names = list(names)
    for left, name in zip(reversed(range(len(names))), names, strict=True):
        dice.add(name, hide_copies=left > 0 and dice.chance(0.3))
    return dice.program


def program_of_each_op(dice: Dice) -> Program:
    """All ops that `dice` can draw. An attention is there as a part of its gradient, or alone."""
    names = dice.op_names()
    for name in [name for name in names if name.endswith("_attention")]:
        if dice.chance(0.7):
            names.remove(name)
    return random_program(dice, dice.sample(names, len(names)))
