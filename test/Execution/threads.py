# RUN: %python %s
"""Large tensors are right, and have the same bits with any number of threads."""

import unittest

from nsa_testing.large_cases import large_cases
from nsa_testing.program import Program, Typing
from nsa_testing.tools import check_thread_counts


class ThreadsTest(unittest.TestCase):
    def test_static(self):
        check_thread_counts(Program(large_cases()), Typing.STATIC, [2, 7])

    def test_dynamic(self):
        check_thread_counts(Program(large_cases()), Typing.DYNAMIC, [3])


unittest.main()
