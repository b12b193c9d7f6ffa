"""Each op's attributes, its MLIR spelling and what is expected of its results."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from . import reference
from .accuracy import Bits, Expectation, Rounded
from .attention_ops import NSA_CHIPS, Branch, CompressWithCache
from .tensors import BF16, F16, Array, ElementType, Tensor

CHIPS = (*NSA_CHIPS, "ascend950", "ascend310p")
STREAMING_OPS = ("compress", "compress_grad", "gelu_grad_v2", "fill_diagonal_v2", "feeds_repeat")
ATTENTION_OPS = (
    *(f"{b}_attention{grad}" for b in ("compress", "selected", "window") for grad in ("", "_grad")),
    "compress_with_cache",
)
OP_NAMES = tuple(f"nsa.{name}" for name in STREAMING_OPS + ATTENTION_OPS)


def chip_has(chip: str | None, name: str, element: ElementType) -> bool:
    """The first table of the manual's support matrix. No chip is the CPU."""
    if chip == "ascend310p" and (element == BF16 or name == FeedsRepeat.name):
        return False
    if name in (GeluGrad.name, FillDiagonal.name, FeedsRepeat.name):
        return True
    return chip is None or (chip in NSA_CHIPS and element in (F16, BF16))


@dataclass(frozen=True)
class Compress:
    name: ClassVar[str] = "nsa.compress"
    block_size: int
    stride: int
    seq_len_type: str = "cumsum"
    layout: str = "TND"

    def clauses(self) -> str:
        return (
            f"block_size({self.block_size}) stride({self.stride}) "
            f"seq_len_type({self.seq_len_type}) layout({self.layout})"
        )

    def starts(self, tokens: int, lens: Tensor | None) -> Array:
        lengths = np.array([tokens]) if lens is None else lens.values
        if lens is not None and self.seq_len_type == "cumsum":
            lengths = np.diff(lengths, prepend=0)
        return reference.window_starts(lengths.tolist(), self.block_size, self.stride)

    def expect(self, *operands: Tensor) -> list[Expectation]:
        x, w, *lens = operands
        starts = self.starts(x.shape[-3], lens[0] if lens else None)
        exact = reference.compress(x.values, w.values, starts)
        scale = reference.compress(abs(x.values), abs(w.values), starts)
        return [Rounded(x.element, exact, scale)]

    def runs_on(self, chip: str, *operands: Tensor) -> bool:
        return (
            chip_has(chip, self.name, operands[0].element)
            and self.block_size % 16 == self.stride % 16 == 0
            and self.stride <= self.block_size <= 128
            and 0 < operands[0].shape[-2] <= 128
            and operands[0].shape[-1] in range(16, 257, 16)
        )


@dataclass(frozen=True)
class CompressGrad(Compress):
    name: ClassVar[str] = "nsa.compress_grad"

    def runs_on(self, chip: str, *operands: Tensor) -> bool:
        heads, size = operands[0].shape[-2:]
        return super().runs_on(chip, *operands) and (size >= 64 or self.block_size * heads < 256)

    def expect(self, *operands: Tensor) -> list[Expectation]:
        dy, x, w, *lens = operands
        starts = self.starts(x.shape[-3], lens[0] if lens else None)
        dx, dw = reference.compress_grad(dy.values, x.values, w.values, starts)
        dx_scale, dw_scale = reference.compress_grad(
            abs(dy.values), abs(x.values), abs(w.values), starts
        )
        return [Rounded(x.element, dx, dx_scale), Rounded(x.element, dw, dw_scale)]


@dataclass(frozen=True)
class GeluGrad:
    name: ClassVar[str] = "nsa.gelu_grad_v2"
    approximate: str = "none"

    def clauses(self) -> str:
        return f"approximate({self.approximate})"

    def expect(self, *operands: Tensor) -> list[Expectation]:
        dy, x = operands
        exact = reference.gelu_grad(dy.values, x.values, self.approximate)
        return [Rounded(x.element, exact, np.broadcast_to(abs(dy.values), exact.shape))]

    def runs_on(self, chip: str, *operands: Tensor) -> bool:
        dy, x = operands
        shape = np.broadcast_shapes(dy.shape, x.shape)
        broadcasts = chip == "ascend950" or shape == x.shape
        return chip_has(chip, self.name, x.element) and len(shape) <= 8 and broadcasts


@dataclass(frozen=True)
class FillDiagonal:
    name: ClassVar[str] = "nsa.fill_diagonal_v2"
    wrap: bool = False

    def clauses(self) -> str:
        return "wrap" if self.wrap else ""

    def expect(self, *operands: Tensor) -> list[Expectation]:
        x, value = operands
        bits = f"u{x.element.size}"
        filled = reference.fill_diagonal(x.stored.view(bits), value.stored.view(bits), self.wrap)
        return [Bits(Tensor(x.element, filled.view(x.element.storage)))]

    def runs_on(self, chip: str, *operands: Tensor) -> bool:
        return chip_has(chip, self.name, operands[0].element) and len(operands[0].shape) <= 8


@dataclass(frozen=True)
class FeedsRepeat:
    name: ClassVar[str] = "nsa.feeds_repeat"
    output_size: int

    def clauses(self) -> str:
        return f"output_size({self.output_size})"

    def expect(self, *operands: Tensor) -> list[Expectation]:
        feeds, times = operands
        rows = reference.feeds_repeat(feeds.stored, times.values, self.output_size)
        return [Bits(Tensor(feeds.element, rows))]

    def runs_on(self, chip: str, *operands: Tensor) -> bool:
        return chip_has(chip, self.name, operands[0].element)


Op = Compress | GeluGrad | FillDiagonal | FeedsRepeat | Branch | CompressWithCache
