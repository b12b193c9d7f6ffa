"""The operands on which every back end is tested, op by op."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import asdict

import numpy as np

from .ops import Compress, CompressGrad, FeedsRepeat, FillDiagonal, GeluGrad
from .program import Case, Constant, Operand, contents
from .tensors import (
    ALL_TYPES,
    BF16,
    F16,
    F32,
    FLOATS,
    I32,
    I64,
    ElementType,
    Shape,
    Tensor,
)


def compress_case(
    rng: np.random.Generator,
    op: Compress,
    element: ElementType,
    shape: Shape,
    lengths: Sequence[int] | None = None,
    index: ElementType = I64,
    constant: bool = False,
) -> Case:
    """Random operands, with NaN in every token that no window may read."""
    lens: list[Operand] = []
    if lengths is not None:
        ends = np.cumsum(lengths, dtype=np.int64)
        tensor = Tensor.of(index, ends if op.seq_len_type == "cumsum" else lengths)
        lens = [Constant(tensor) if constant else tensor]
    starts = op.starts(shape[-3], contents(lens[0]) if lens else None)
    unread = np.ones(shape[-3], dtype=bool)
    unread[starts[:, None] + np.arange(op.block_size)] = False
    x = rng.standard_normal(shape)
    x[..., unread, :, :] = np.nan
    w = Tensor.normal(rng, element, (op.block_size, shape[-2]))
    return op, [Tensor.of(element, x), w, *lens]


def gradient_case(rng: np.random.Generator, forward: Case) -> Case:
    op, operands = forward
    assert isinstance(op, Compress)
    x, _, *lens = map(contents, operands)
    windows = len(op.starts(x.shape[-3], lens[0] if lens else None))
    dy = Tensor.normal(rng, x.element, (*x.shape[:-3], windows, *x.shape[-2:]))
    return CompressGrad(**asdict(op)), [dy, *operands]


def compress_cases() -> Iterator[Case]:
    rng = np.random.default_rng(1)
    by_ends, by_lengths = Compress(4, 2), Compress(4, 2, "lengths")
    # Each sequence has its own windows, and a short one has none.
    for lengths in ((5, 7), (0, 4, 0, 6, 0), (0, 0, 0), (3, 4, 1), (5, 3), ()):
        yield compress_case(rng, by_lengths, F32, (12, 2, 3), lengths)
    shape: Shape
    for shape in ((0, 2, 3), (9, 0, 3), (9, 2, 0)):
        yield compress_case(rng, by_lengths, F32, shape, [shape[0]])
    yield compress_case(rng, by_ends, F32, (21, 3, 17), [0, 9, 2, 8], I32)
    yield compress_case(rng, by_ends, F16, (21, 1, 33), [9, 2, 10], constant=True)
    # Strides that do not divide the block, equal it and exceed it.
    yield compress_case(rng, Compress(5, 3, "lengths"), BF16, (40, 2, 65), [17, 22], I32)
    yield compress_case(rng, Compress(3, 7), F16, (33, 5, 7), [3, 3, 3, 20])
    yield compress_case(rng, Compress(1, 1), BF16, (7, 1, 1))
    yield compress_case(rng, Compress(9, 1), F32, (30, 2, 80))
    yield compress_case(rng, Compress(2, 2**62), F32, (5, 2, 4), [2, 3])
    for shape in ((3, 11, 2, 19), (2, 3, 2, 4), (0, 8, 2, 4)):
        yield compress_case(rng, Compress(4, 3, layout="BSND"), F32, shape)
    # Within the limits of the Ascend chips. The inner sequence of 8 has no window.
    for element, size in ((BF16, 192), (F16, 80)):
        shape = (200, 3, size)
        yield compress_case(rng, Compress(32, 16), element, shape, [32, 8, 0, 150])
        yield compress_case(rng, Compress(16, 16, layout="BSND"), element, (2, 50, 2, 16))
    yield compress_case(rng, Compress(32, 16), BF16, (60, 2, 16), [31, 20])
    yield compress_case(rng, Compress(48, 32, "lengths"), F16, (190, 1, 144), [47, 48, 90], I32)
    yield compress_case(rng, Compress(64, 16), BF16, (100, 4, 96))


def compress_grad_cases() -> Iterator[Case]:
    rng = np.random.default_rng(2)
    return (gradient_case(rng, case) for case in compress_cases())


def gelu_grad_cases() -> Iterator[Case]:
    rng = np.random.default_rng(3)

    def case(element: ElementType, mode: str, dy: Shape, x: Shape) -> Case:
        spread = Tensor.of(element, 3 * rng.standard_normal(x))
        return GeluGrad(mode), [Tensor.normal(rng, element, dy), spread]

    for element, mode in itertools.product(FLOATS, ("none", "tanh")):
        yield case(element, mode, (5, 67), (5, 67))
    for dy, x in (
        ((1, 16), (8, 16)),
        ((8, 1), (8, 19)),
        ((8, 19), (1, 19)),
        ((7, 1), (1, 33)),
        ((1, 1), (1, 1)),
        ((0, 3), (1, 3)),
        ((1, 3), (0, 3)),
        ((0, 4), (0, 4)),
        ((0,), ()),
        ((), ()),
    ):
        yield case(F32, "none", dy, x)
    yield case(BF16, "tanh", (), (131,))
    yield case(F16, "none", (3,), (50, 2, 3))
    yield case(BF16, "none", (2, 1, 3, 1, 5), (4, 1, 2, 5))


def fill_diagonal_cases() -> Iterator[Case]:
    rng = np.random.default_rng(4)

    def case(element: ElementType, shape: Shape, wrap: bool, value: Shape = ()) -> Case:
        operands = [Tensor.random_bits(rng, element, s) for s in (shape, value)]
        return FillDiagonal(wrap), operands

    for i, element in enumerate(ALL_TYPES):
        yield case(element, (37, 9), wrap=i % 2 == 0)
    for shape in ((8, 3), (4, 3), (5, 3), (5, 1), (3, 0), (0, 3), (3, 70), (1, 1)):
        yield case(I32, shape, wrap=True)
    yield case(I32, (8, 3), wrap=False, value=(1,))
    yield case(F32, (5, 5, 5), wrap=True, value=(1, 1))
    yield case(I64, (3, 3, 3, 3), wrap=False)
    yield case(F16, (0, 0, 0), wrap=False)


def feeds_repeat_cases() -> Iterator[Case]:
    rng = np.random.default_rng(5)

    def case(
        element: ElementType, row: Shape, times: Sequence[int], size: int, index: ElementType
    ) -> Case:
        feeds = Tensor.random_bits(rng, element, (len(times), *row))
        return FeedsRepeat(size), [feeds, Tensor.of(index, times)]

    for element, index in itertools.product(FLOATS, (I32, I64)):
        yield case(element, (67,), [1, 0, 5, 2], 11, index)
    for width, counts in (
        (2, (0, 2, 0, 1, 0)),
        (2, ()),
        (0, (1, 2)),
        (3, (0, 0)),
        (1, (5,)),
        (130, (1, 1, 1, 1, 1)),
    ):
        yield case(F32, (width,), counts, 5, I32)
    yield case(F16, (), [2, 0, 33], 40, I64)
    yield case(BF16, (3, 1, 5), [2, 1], 4, I32)
    yield case(F32, (4,), [0, 0], 0, I64)
    op, (feeds, times) = case(F32, (9,), [3, 0, 1], 6, I64)
    yield op, [feeds, Constant(contents(times))]


def all_cases() -> Iterator[Case]:
    yield from compress_cases()
    yield from compress_grad_cases()
    yield from gelu_grad_cases()
    yield from fill_diagonal_cases()
    yield from feeds_repeat_cases()
