# RUN: %python %s
"""The code that rows get when they are short, or no multiple of a vector."""

import unittest

import numpy as np
from nsa_testing.cases import compress_case, gradient_case
from nsa_testing.ops import Compress, FeedsRepeat, FillDiagonal, GeluGrad
from nsa_testing.program import Program, Typing
from nsa_testing.tensors import BF16, F16, F32, F64, I1, I8, I32, I64, Tensor
from nsa_testing.thinning import sample
from nsa_testing.tools import check_program

STREAMED_BYTES = 16 << 20
rng = np.random.default_rng(0)


def feeds_case(element, row, times, padding=0):
    feeds = Tensor.random_bits(rng, element, (len(times), *row))
    return FeedsRepeat(int(times.sum()) + padding), [feeds, Tensor.of(I32, times)]


class ShortRowsTest(unittest.TestCase):
    def check(self, cases):
        """Each static size gets code of its own, but dynamic ones share theirs."""
        cases = list(cases)
        check_program(Program(cases), Typing.STATIC)
        check_program(Program(sample(cases, 5, first=1)), Typing.DYNAMIC)

    def test_broadcasts_are_packed(self):
        self.check(
            (GeluGrad(), [Tensor.normal(rng, element, shape) for shape in (dy, x)])
            for element, dy, x in (
                (F32, (45_001, 1), (45_001, 3)),
                (BF16, (11_003, 12), (1, 12)),
                (F16, (2_100, 1), (1, 63)),
                (F32, (3, 1, 7), (3, 7_001, 7)),
                (BF16, (13_999, 1, 5), (13_999, 2, 5)),
            )
        )

    def test_ragged_broadcasts_are_packed(self):
        self.check(
            (GeluGrad(), [Tensor.normal(rng, element, shape) for shape in (dy, x)])
            for element, dy, x in (
                (F32, (1, 100), (STREAMED_BYTES // 400 + 3, 100)),
                (BF16, (1, 1_023), (193, 1_023)),
                (F16, (1_100, 1), (1_100, 127)),
                (F32, (1, 65), (2_050, 1)),
                (BF16, (50, 1, 1_001), (50, 3, 1_001)),
                (F32, (1, 0), (200_000, 0)),
            )
        )

    def test_narrow_feeds_are_staged(self):
        sparse = rng.integers(0, 2, 90_000) * rng.integers(0, 6, 90_000)
        sparse[:70], sparse[-70:], sparse[5_000] = 0, 0, 3_000
        self.check(
            [
                feeds_case(F32, (), sparse, padding=2_500),
                feeds_case(F16, (3,), sparse),
                feeds_case(BF16, (2, 5), rng.integers(0, 7, 4_001), padding=1),
                feeds_case(F32, (1,), np.zeros(3_000, int), padding=70_000),
            ]
        )

    def test_narrow_feeds_of_each_kind_of_width(self):
        def case(element, width):
            # Counts that fill no block, one, two and several.
            times = rng.choice([0, 0, 1, 2, 3, 5, 8, 17, 33, 70], 6_000 // width)
            return feeds_case(element, (width,), times, padding=width % 2 * 300)

        self.check(
            case(element, width)
            for element, widths in ((F32, (2, 3, 4, 7, 9, 32)), (BF16, (1, 5, 8)), (F16, (6, 31)))
            for width in widths
        )

    def test_unaligned_rows_are_streamed(self):
        def case(element, width):
            rows = STREAMED_BYTES // (width * element.size)
            return feeds_case(element, (width,), rng.integers(1, 4, rows // 2), rows // 20 + 1)

        self.check([case(F16, 5), case(BF16, 63), case(F16, 67), case(F32, 33), case(F32, 4_099)])

    def test_unaligned_sums_are_streamed(self):
        forward = compress_case(rng, Compress(2, 1), F32, (STREAMED_BYTES // 268 + 9, 1, 67))
        self.check([forward, gradient_case(rng, forward)])

    def test_aligned_sums_are_streamed_in_every_width(self):
        shape = (STREAMED_BYTES // 224 + 9, 1, 64 + 32 + 16)
        forward = compress_case(rng, Compress(2, 1), BF16, shape)
        self.check([forward, gradient_case(rng, forward)])

    def test_diagonal_that_wraps_in_short_rows(self):
        cases = [
            (FillDiagonal(True), [Tensor.random_bits(rng, element, s) for s in (shape, ())])
            for element, shape in (
                (F32, (600_001, 7)),
                (I8, (900_000, 19)),
                (I64, (800_003, 3)),
                (F64, (1_024, 2)),
                (BF16, (1_025, 64)),
                (F16, (5_000, 1)),
                (F16, (5_000, 0)),
                (I1, (1_100, 17)),
            )
        ]
        # Only an argument of a public function is written in one pass.
        check_program(Program(cases), Typing.STATIC)
        check_program(Program(sample(cases, 3)), Typing.MIXED)

    def test_head_sizes_around_whole_vectors(self):
        cases = []
        for element, size in ((BF16, 13), (F32, 31), (BF16, 67), (F16, 95), (BF16, 120)):
            forward = compress_case(rng, Compress(11, 4), element, (30, 2, size))
            cases += [forward, gradient_case(rng, forward)]
        self.check(cases)


unittest.main()
