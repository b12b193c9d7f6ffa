# RUN: %python %s
"""nsa.fill_diagonal_v2 on the CPU."""

import unittest

import numpy as np
from nsa_testing.cases import fill_diagonal_cases
from nsa_testing.ops import FillDiagonal
from nsa_testing.program import Constant, Program, Typing
from nsa_testing.tensors import I32, Tensor
from nsa_testing.tools import check_program


class FillDiagonalTest(unittest.TestCase):
    def test_specialised(self):
        check_program(Program(fill_diagonal_cases()), Typing.UNRANKED)

    def test_dynamic(self):
        check_program(Program(fill_diagonal_cases()), Typing.DYNAMIC)

    def test_wrap_skips_one_row(self):
        filled = {
            (8, 3): [[0, 0], [1, 1], [2, 2], [4, 0], [5, 1], [6, 2]],
            (4, 3): [[0, 0], [1, 1], [2, 2]],
            (5, 3): [[0, 0], [1, 1], [2, 2], [4, 0]],
            (5, 1): [[0, 0], [2, 0], [4, 0]],
            (3, 0): [],
        }
        program = Program(
            (FillDiagonal(True), [Tensor.of(I32, np.zeros(shape)), Tensor.of(I32, 1)])
            for shape in filled
        )
        for typing in (Typing.STATIC, Typing.DYNAMIC):
            found = [np.argwhere(y.values) for y in check_program(program, typing)]
            self.assertEqual([f.tolist() for f in found], list(filled.values()))

    def test_operand_that_lives_on_is_not_overwritten(self):
        x = Tensor.of(I32, np.arange(24).reshape(8, 3))
        program = Program()
        for source in (x, Constant(x)):
            (first,) = program.add(FillDiagonal(), source, Tensor.of(I32, -1), hide_copies=True)
            program.add(FillDiagonal(True), first, Tensor.of(I32, -2))
            program.add(FillDiagonal(), first, Tensor.of(I32, -3))
        program.outputs += [program.inputs[0], program.constants[0]]
        for typing in (Typing.STATIC, Typing.DYNAMIC):
            *_, argument, constant = check_program(program, typing, "--repeat=2")
            self.assertTrue(argument.same_bits(x) and constant.same_bits(x))


unittest.main()
