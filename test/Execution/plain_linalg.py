# RUN: %python %s
"""The output of --convert-nsa-to-linalg needs only upstream passes and mlir-runner."""

import unittest
from itertools import groupby

import numpy as np
from nsa_testing.cases import all_cases
from nsa_testing.ops import Compress, CompressGrad, FeedsRepeat
from nsa_testing.program import Program, Typing
from nsa_testing.tensors import F32, I32, Tensor
from nsa_testing.tools import ToolError
from nsa_testing.upstream import run_upstream


def programs():
    """One for each op: mlir-runner's time grows with the square of the number of results."""
    return (Program(cases) for _, cases in groupby(all_cases(), lambda case: case[0].name))


class PlainLinalgTest(unittest.TestCase):
    def test_static_and_fused_by_upstream(self):
        passes = "--canonicalize", "--linalg-fuse-elementwise-ops", "--cse"
        for program in programs():
            program.check(run_upstream(program, Typing.STATIC, *passes))

    def test_dynamic(self):
        for program in programs():
            program.check(run_upstream(program, Typing.DYNAMIC))

    def test_staged_feeds(self):
        rng = np.random.default_rng(0)
        program = Program()
        for width in (3, 11):
            times = Tensor.of(I32, rng.integers(0, 9, 5_000))
            program.add(FeedsRepeat(24_000), Tensor.normal(rng, F32, (5_000, width)), times)
        passes = "--canonicalize", "--linalg-fuse-elementwise-ops", "--cse"
        program.check(run_upstream(program, Typing.STATIC, *passes))
        program.check(run_upstream(program, Typing.DYNAMIC))

    def test_long_sums_keep_their_accuracy(self):
        def equal(*shapes):
            return [Tensor.of(F32, np.full(shape, 0.3)) for shape in shapes]

        program = Program()
        program.add(Compress(9000, 1), *equal((9000, 1, 2), (9000, 1)))
        program.add(CompressGrad(2, 1), *equal((8999, 1, 64), (9000, 1, 64), (2, 1)))
        program.check(run_upstream(program, Typing.STATIC))

    def test_failed_check_is_a_cf_assert(self):
        times = Tensor.of(I32, [3, 0, 1])
        program = Program([(FeedsRepeat(4), [Tensor.of(F32, np.ones((3, 2))), times])])
        times.stored[:] = [3, -2, 2]
        with self.assertRaisesRegex(ToolError, "times"):
            run_upstream(program, Typing.STATIC)


unittest.main()
