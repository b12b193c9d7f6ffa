# RUN: %python %s
"""nsa.gelu_grad_v2 on the CPU."""

import itertools
import unittest

import numpy as np
from nsa_testing import reference
from nsa_testing.cases import gelu_grad_cases
from nsa_testing.ops import GeluGrad
from nsa_testing.program import Program, Typing
from nsa_testing.tensors import BF16, F16, F32, FLOATS, Tensor
from nsa_testing.tools import check_program

MODES = ("none", "tanh")


def derivative(mode, x):
    return GeluGrad(mode), [Tensor.of(x.element, np.ones(x.shape)), x]


class GeluGradTest(unittest.TestCase):
    def test_specialised(self):
        check_program(Program(gelu_grad_cases()), Typing.UNRANKED)

    def test_dynamic(self):
        check_program(Program(gelu_grad_cases()), Typing.DYNAMIC)

    def test_every_16_bit_value(self):
        rng = np.random.default_rng(0)
        program = Program()
        for element, mode in itertools.product((F16, BF16), MODES):
            x = Tensor(element, np.arange(2**16, dtype="u2").view(element.storage))
            dy = np.stack([np.ones(2**16), 100 * rng.standard_normal(2**16)])
            program.add(GeluGrad(mode), Tensor.of(element, dy), x)
        check_program(program, Typing.STATIC)

    def test_f32_densely_and_on_random_bits(self):
        rng = np.random.default_rng(0)
        dense = Tensor.of(F32, np.linspace(-16, 16, 200_001))
        bits = Tensor.random_bits(rng, F32, (200_001,))
        cases = (derivative(mode, x) for mode in MODES for x in (dense, bits))
        check_program(Program(cases), Typing.DYNAMIC)

    def test_negative_tail_is_relatively_accurate(self):
        x = Tensor.of(F32, np.linspace(-12, -2, 100_001))
        (found,) = check_program(Program([derivative("none", x)]), Typing.STATIC)
        exact = reference.gelu_grad(1, x.values, "none")
        np.testing.assert_allclose(found.values, exact, rtol=1e-4)

    def test_far_from_zero_it_is_one_or_zero(self):
        program = Program()
        for element, mode in itertools.product(FLOATS, MODES):
            far = np.array([11, 20, 300, element.largest, np.inf])
            op, operands = derivative(mode, Tensor.of(element, [far, -far]))
            program.add(op, *operands)
        for found in check_program(program, Typing.STATIC):
            np.testing.assert_array_equal(found.values[0], 1)
            np.testing.assert_allclose(found.values[1], 0, atol=1e-20)
            self.assertEqual(found.values[1, -1], 0)

    def test_overflow_and_special_gradients(self):
        program = Program()
        for element in FLOATS:
            dy = [element.largest, -element.largest, np.inf, np.nan, 0]
            x = Tensor.of(element, np.full(5, 1.5))
            program.add(GeluGrad(), Tensor.of(element, dy), x)
        for found in check_program(program, Typing.STATIC):
            np.testing.assert_array_equal(found.values, [np.inf, -np.inf, np.inf, np.nan, 0])

    def test_finite_differences(self):
        x, step = Tensor.of(F32, np.linspace(-6, 6, 1001)), 1e-5
        program = Program(derivative(mode, x) for mode in MODES)
        for mode, found in zip(MODES, check_program(program, Typing.STATIC), strict=True):
            above = reference.gelu(x.values + step, mode)
            below = reference.gelu(x.values - step, mode)
            slope = (above - below) / (2 * step)
            np.testing.assert_allclose(found.values, slope, atol=4e-6)


unittest.main()
