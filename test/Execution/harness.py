# RUN: %python %s
"""The harness itself tells right from wrong."""

import unittest

import numpy as np
from nsa_testing.accuracy import Bits, Chosen, Near, Rounded
from nsa_testing.tensors import BF16, F16, F32, I32, Tensor


class HarnessTest(unittest.TestCase):
    def test_bf16_rounds_once_to_nearest_even(self):
        values = [1 + 2**-8, 1 + 3 * 2**-8, 1 + 2**-8 + 2**-40, 3.4e38, -np.inf]
        expected = [0x3F80, 0x3F82, 0x3F81, 0x7F80, 0xFF80]
        self.assertEqual(BF16.encode(values).tolist(), expected)

    def test_ulp_agrees_with_numpy(self):
        values = np.array([0, 1e-7, 0.75, 1, 1000])
        for element in (F16, F32):
            spacing = np.spacing(element.encode(values))
            np.testing.assert_array_equal(element.ulp(values), spacing)

    def test_bound_is_one_ulp_and_a_share_of_the_scale(self):
        expected = Rounded(F32, np.array([1.0]), np.array([2.0]))
        expected.check(Tensor.of(F32, [1 + 2**-17 + 2**-23]))
        for wrong in ([1 + 2**-17 + 2**-22], [np.nan], [np.inf], [0], [[1]]):
            with self.assertRaises(AssertionError):
                expected.check(Tensor.of(F32, wrong))

    def test_copies_keep_the_sign_of_zero(self):
        with self.assertRaises(AssertionError):
            Bits(Tensor.of(F32, [0.0])).check(Tensor.of(F32, [-0.0]))

    def test_infinities_must_match(self):
        expected = Near(F32, np.array([1.0, -np.inf]), 1e-3)
        expected.check(Tensor.of(F32, [1.0009, -np.inf]))
        for wrong in ([1.0011, -np.inf], [1, -3e38], [1, np.nan], [np.nan, -np.inf]):
            with self.assertRaises(AssertionError):
                expected.check(Tensor.of(F32, wrong))

    def test_only_near_ties_go_either_way(self):
        ranks = np.array([[[np.inf, 0.5, 1, 0.99995, -np.inf]]])
        expected = Chosen(np.array([[[0, 2]]]), ranks, 1e-4)
        expected.check(Tensor.of(I32, [[[0, 3]]]))
        for wrong in ([0, 1], [2, 3], [2, 0], [0, 0], [0, 4], [0, 5], [0, -1]):
            with self.assertRaises(AssertionError):
                expected.check(Tensor.of(I32, [[wrong]]))

    def test_scores_of_zero_go_to_the_lower_block(self):
        with self.assertRaises(AssertionError):
            Chosen(np.array([[[0]]]), np.zeros((1, 1, 2)), 1e-4).check(Tensor.of(I32, [[[1]]]))


unittest.main()
