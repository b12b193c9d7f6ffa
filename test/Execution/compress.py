# RUN: %python %s
"""nsa.compress on the CPU."""

import unittest

import numpy as np
from nsa_testing.cases import compress_case, compress_cases
from nsa_testing.ops import Compress
from nsa_testing.program import Program, Typing
from nsa_testing.tensors import BF16, F16, F32, I64, Tensor
from nsa_testing.tools import check_program


class CompressTest(unittest.TestCase):
    def test_specialised(self):
        check_program(Program(compress_cases()), Typing.UNRANKED)

    def test_dynamic(self):
        check_program(Program(compress_cases()), Typing.DYNAMIC)

    def test_rows_are_counted_sequence_by_sequence(self):
        rng = np.random.default_rng(0)
        rows = {(5, 7): 3, (0, 4, 0, 6, 0): 3, (0, 0): 0, (3, 4, 1): 1}
        op = Compress(4, 2, "lengths")
        program = Program(compress_case(rng, op, F32, (12, 1, 2), s) for s in rows)
        outputs = check_program(program, Typing.DYNAMIC)
        self.assertEqual([y.shape[0] for y in outputs], list(rows.values()))

    def test_sum_is_rounded_once_to_nearest_even(self):
        """Sums of small integers are exact in f32, and many of them are ties."""
        rng = np.random.default_rng(0)
        program = Program()
        for element in (F16, BF16):
            x = Tensor.of(element, rng.integers(1, 100, (64, 2, 35)))
            w = Tensor.of(element, rng.integers(1, 20, (8, 2)))
            program.add(Compress(8, 1), x, w)
        outputs = check_program(program, Typing.STATIC)
        for found, expected in zip(outputs, program.outputs, strict=True):
            np.testing.assert_array_equal(found.values, expected.tensor.values)

    def test_long_window_keeps_its_accuracy(self):
        """Equal terms make the errors of a running f32 sum add up."""
        x = Tensor.of(F32, np.full((20_001, 1, 3), 0.1))
        w = Tensor.of(F32, np.ones((20_000, 1)))
        program = Program([(Compress(20_000, 1), [x, w])])
        for typing in (Typing.STATIC, Typing.DYNAMIC):
            check_program(program, typing)

    def test_overflow_and_special_values(self):
        program = Program()
        for element in (F16, F32):
            big = element.largest
            tokens = [[big, -big, np.inf, np.inf, np.nan], [big, -big, 1, -np.inf, 1]]
            x = Tensor.of(element, np.reshape(tokens, (2, 1, 5)))
            program.add(Compress(2, 1), x, Tensor.of(element, [[1], [1]]))
        for y in check_program(program, Typing.STATIC):
            np.testing.assert_array_equal(
                y.values.ravel(), [np.inf, -np.inf, np.inf, np.nan, np.nan]
            )

    def test_thousands_of_short_sequences(self):
        rng = np.random.default_rng(0)
        lengths = rng.integers(0, 9, 3000).tolist()
        case = compress_case(rng, Compress(4, 2), F16, (25_000, 1, 5), lengths, I64)
        check_program(Program([case]), Typing.STATIC)


unittest.main()
