# RUN: %python %s
"""nsa.feeds_repeat on the CPU."""

import unittest

import numpy as np
from nsa_testing.cases import feeds_repeat_cases
from nsa_testing.ops import FeedsRepeat
from nsa_testing.program import Program, Typing, one_op_module
from nsa_testing.tensors import F16, F32, I32, Tensor
from nsa_testing.tools import check_program, nsa_run


class FeedsRepeatTest(unittest.TestCase):
    def test_specialised(self):
        check_program(Program(feeds_repeat_cases()), Typing.UNRANKED)

    def test_dynamic(self):
        check_program(Program(feeds_repeat_cases()), Typing.DYNAMIC)

    def test_declared_result_knows_more_than_the_operand(self):
        op, operands = "feeds_repeat output_size(3)", ["tensor<?x?xf32>", "tensor<?xi32>"]
        module = one_op_module(op, operands, ["tensor<?x2xf32>"])
        inputs = [Tensor.of(F32, [[1, 2]]), Tensor.of(I32, [2])]
        (y,) = nsa_run(module, inputs, [F32], "--dynamic")
        self.assertEqual(y.values.tolist(), [[1, 2], [1, 2], [0, 0]])

    def test_dropped_nan_does_not_reach_the_padding(self):
        program = Program()
        feeds = Tensor.of(F32, [[np.nan], [2], [3], [4], [5]])
        program.add(FeedsRepeat(5), feeds, Tensor.of(I32, [0, 2, 0, 1, 0]))
        program.add(FeedsRepeat(3), Tensor.of(F32, np.ones((0, 2))), Tensor.of(I32, []))
        for typing in (Typing.STATIC, Typing.DYNAMIC):
            repeated, padding = check_program(program, typing)
            self.assertEqual(repeated.values.tolist(), [[2], [2], [4], [0], [0]])
            self.assertEqual(padding.values.tolist(), [[0, 0]] * 3)

    def test_every_f16_bit_pattern_is_copied(self):
        feeds = Tensor(F16, np.arange(2**16, dtype="u2").view("f2").reshape(-1, 2))
        times = Tensor.of(I32, 1 + np.arange(2**15) % 3)
        check_program(Program([(FeedsRepeat(70_000), [feeds, times])]), Typing.STATIC)


unittest.main()
