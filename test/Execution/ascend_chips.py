# RUN: %python %s
"""The CPU's op tests, for each chip that supports the op, on the CANN stand-in."""

import unittest

from nsa_testing.cases import all_cases
from nsa_testing.program import Program, Typing, contents
from nsa_testing.tools import check_program


class AscendChipsTest(unittest.TestCase):
    def check(self, chip, typing):
        program = Program(
            (op, operands)
            for op, operands in all_cases()
            if op.runs_on(chip, *map(contents, operands))
        )
        check_program(program, typing, f"--target={chip}")

    def test_ascend910b(self):
        self.check("ascend910b", Typing.UNRANKED)

    def test_ascend910_93(self):
        self.check("ascend910_93", Typing.DYNAMIC)

    def test_ascend950_static(self):
        self.check("ascend950", Typing.STATIC)

    def test_ascend950_dynamic(self):
        self.check("ascend950", Typing.DYNAMIC)

    def test_ascend310p(self):
        self.check("ascend310p", Typing.MIXED)


unittest.main()
