"""Operands large enough for threads, streaming stores and many blocks of a sum."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .cases import compress_case, gradient_case
from .ops import Compress, FeedsRepeat, FillDiagonal, GeluGrad
from .program import Case
from .tensors import BF16, F16, F32, I32, Tensor


def large_cases() -> Iterator[Case]:
    rng = np.random.default_rng(6)
    for forward in (
        compress_case(rng, Compress(32, 16), F32, (5003, 3, 81), [901, 7, 3000, 1090]),
        compress_case(rng, Compress(8, 3, layout="BSND"), BF16, (3, 1500, 2, 96)),
    ):
        yield forward
        yield gradient_case(rng, forward)
    for element, mode, dy in ((F32, "none", (701, 1031)), (F16, "tanh", (1031,))):
        operands = [Tensor.normal(rng, element, shape) for shape in (dy, (701, 1031))]
        yield GeluGrad(mode), operands
    yield FillDiagonal(True), [Tensor.random_bits(rng, F32, s) for s in ((9001, 1003), ())]
    times = Tensor.of(I32, rng.integers(0, 8, 4000))
    yield FeedsRepeat(30_000), [Tensor.random_bits(rng, F32, (4000, 301)), times]
