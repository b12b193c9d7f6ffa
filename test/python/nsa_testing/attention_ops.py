"""The attention ops: their attributes, their MLIR spelling and what is expected of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import ClassVar

import numpy as np

from . import attention_reference as reference
from .accuracy import Chosen, Expectation, Near, Rounded
from .tensors import BF16, F16, F32, Array, Tensor

NSA_CHIPS = ("ascend910b", "ascend910_93")

# Shares of the exact tensor's largest magnitude, or of 1.
TOLERANCES = {F32: 2e-5, F16: 3e-3, BF16: 2e-2}
LSE_TOLERANCE = 1e-3
NEAR_TIES = {F32: 1e-4, F16: 2e-2, BF16: 2e-2}


def _near(like: Tensor, exact: Array) -> Near:
    largest = np.abs(exact[np.isfinite(exact)]).max(initial=1)
    return Near(like.element, exact, TOLERANCES[like.element] * largest)


@dataclass(frozen=True, kw_only=True)
class AttentionOp:
    """A true `queries` or `pages` says that the op has this operand. They come last."""

    name: ClassVar[str]
    seq_len_type: str = "cumsum"
    queries: bool = False
    pages: bool = False

    @property
    def keywords(self) -> list[str]:
        return ["queries"] * self.queries + ["pages"] * self.pages

    def operand_list(self, names: Sequence[str]) -> str:
        plain = len(names) - len(self.keywords)
        named = (f" {k}({n})" for k, n in zip(self.keywords, names[plain:], strict=True))
        return ", ".join(names[:plain]) + "".join(named)

    def clauses(self) -> str:
        """Leaves out what has its default value."""
        return " ".join(
            f"{field.name}({getattr(self, field.name)})"
            for field in sorted(fields(self), key=lambda field: bool(field.kw_only))
            if field.name not in ("queries", "pages") and getattr(self, field.name) != field.default
        )

    def counts(self, lens: Tensor) -> list[int]:
        values = np.diff(lens.values, prepend=0) if self.seq_len_type == "cumsum" else lens.values
        return [int(value) for value in values]

    def runs_on(self, chip: str, *operands: Tensor) -> bool:
        """Only the chip and the type: the caller keeps the sizes within the limits."""
        return chip in NSA_CHIPS and operands[0].element in (F16, BF16)


@dataclass(frozen=True, kw_only=True)
class Branch(AttentionOp):
    """Takes q, k, v, then `blocks` if it selects, then any of lens, queries and pages."""

    scale: float | None = None

    def key_rows(self, tokens: int) -> int:
        return tokens

    def sight(self, rest: list[Tensor]) -> reference.Sight:
        """Takes the operands that it needs from the front of `rest`."""
        raise NotImplementedError

    def attention(self, *operands: Tensor) -> reference.Attention:
        q, k, v, *rest = operands
        sight = self.sight(rest)
        lengths = self.counts(rest[0]) if rest else [q.shape[0]]
        spans = reference.spans(
            lengths,
            self.counts(rest[1]) if self.queries else lengths,
            [self.key_rows(length) for length in lengths],
            rest[2].values if self.pages else None,
            k.shape[1],
        )
        scale = q.shape[2] ** -0.5 if self.scale is None else self.scale
        keys, values = reference.flatten(k.values), reference.flatten(v.values)
        return reference.Attention(q.values, keys, values, spans, sight, scale)

    def expect(self, *operands: Tensor) -> list[Expectation]:
        out, lse = self.attention(*operands).forward()
        return [_near(operands[0], out), Near(F32, lse, LSE_TOLERANCE)]

    def gradient(self) -> Branch:
        kind = GRADIENTS[type(self)]
        return kind(**{field.name: getattr(self, field.name) for field in fields(kind)})


@dataclass(frozen=True)
class Gradient(Branch):
    """Takes dy, q, k, v, out and lse, and then what its branch takes after v."""

    def expect(self, *operands: Tensor) -> list[Expectation]:
        dy, q, k, v, _, _, *rest = operands
        return [_near(q, exact) for exact in self.attention(q, k, v, *rest).gradients(dy.values)]


@dataclass(frozen=True)
class _Compressed(Branch):
    block_size: int
    stride: int

    def key_rows(self, tokens: int) -> int:
        return reference.window_count(tokens, self.block_size, self.stride)

    def sight(self, rest: list[Tensor]) -> reference.Sight:
        return reference.compress_sight(self.block_size, self.stride)


@dataclass(frozen=True)
class CompressAttention(_Compressed):
    name: ClassVar[str] = "nsa.compress_attention"
    select_size: int
    select_count: int
    keep_first: int = 1
    keep_last: int = 2
    scores: str = "overlap"

    def expect(self, *operands: Tensor) -> list[Expectation]:
        scores = self.attention(*operands).block_scores(
            self.block_size, self.stride, self.select_size, self.scores == "shifted"
        )
        ranks = reference.rank_blocks(scores, self.keep_first, self.keep_last)
        best = reference.choose_blocks(ranks, self.select_count)
        return [*super().expect(*operands), Chosen(best, ranks, NEAR_TIES[operands[0].element])]


@dataclass(frozen=True)
class SelectedAttention(Branch):
    name: ClassVar[str] = "nsa.selected_attention"
    select_size: int

    def sight(self, rest: list[Tensor]) -> reference.Sight:
        return reference.selected_sight(rest.pop(0).values, self.select_size)


@dataclass(frozen=True)
class WindowAttention(Branch):
    name: ClassVar[str] = "nsa.window_attention"
    window: int

    def sight(self, rest: list[Tensor]) -> reference.Sight:
        return reference.window_sight(self.window)


@dataclass(frozen=True)
class CompressAttentionGrad(Gradient, _Compressed):
    name: ClassVar[str] = "nsa.compress_attention_grad"


@dataclass(frozen=True)
class SelectedAttentionGrad(Gradient, SelectedAttention):
    name: ClassVar[str] = "nsa.selected_attention_grad"


@dataclass(frozen=True)
class WindowAttentionGrad(Gradient, WindowAttention):
    name: ClassVar[str] = "nsa.window_attention_grad"


GRADIENTS: dict[type[Branch], type[Branch]] = {
    CompressAttention: CompressAttentionGrad,
    SelectedAttention: SelectedAttentionGrad,
    WindowAttention: WindowAttentionGrad,
}


@dataclass(frozen=True)
class CompressWithCache(AttentionOp):
    """Takes x, w, cache, slots, lens and pages."""

    name: ClassVar[str] = "nsa.compress_with_cache"
    block_size: int
    stride: int

    @property
    def keywords(self) -> list[str]:
        return ["pages"]

    def runs_on(self, chip: str, *operands: Tensor) -> bool:
        return super().runs_on(chip, *operands) and self.stride <= self.block_size

    def expect(self, *operands: Tensor) -> list[Expectation]:
        x, w, cache, slots, lens, table = operands
        rest = slots.values, self.counts(lens), table.values, self.stride
        exact = reference.compress_with_cache(x.values, w.values, cache.values, *rest)
        # A scale of 0 holds the other rows to their old values.
        zeros = np.zeros(cache.shape)
        scale = reference.compress_with_cache(abs(x.values), abs(w.values), zeros, *rest)
        return [Rounded(x.element, exact, scale)]
