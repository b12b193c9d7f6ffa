# RUN: %python %s
"""Large tensors are right, and have the same bits with any number of threads."""

import unittest

from nsa_testing.large_cases import large_cases
from nsa_testing.program import Program, Typing
from nsa_testing.thinning import deal, thinned
from nsa_testing.tools import check_thread_counts


class ThreadsTest(unittest.TestCase):
    def test_static_and_dynamic(self):
        ways = (Typing.DYNAMIC, [3]), (Typing.STATIC, thinned([7], [2, 7]))
        for (typing, counts), cases in deal(large_cases(), ways):
            check_thread_counts(Program(cases), typing, counts)


unittest.main()
