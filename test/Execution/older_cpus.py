# RUN: %python %s
"""Code for CPUs without AVX-512, and without AVX, FMA or F16C at all."""

import itertools
import platform
import unittest

from nsa_testing.cases import all_cases
from nsa_testing.machines import can_run
from nsa_testing.program import Program, Typing
from nsa_testing.thinning import sample
from nsa_testing.tools import check_program


def some_cases(first):
    return Program(sample(itertools.islice(all_cases(), first, None, 3), 3))


@unittest.skipUnless(platform.machine() == "x86_64", "the host is not x86-64")
class OlderCpusTest(unittest.TestCase):
    def test_sse4_static(self):
        check_program(some_cases(0), Typing.STATIC, "--cpu=x86-64-v2")

    def test_sse4_dynamic(self):
        check_program(some_cases(1), Typing.DYNAMIC, "--cpu=x86-64-v2")

    def test_avx2_partly_dynamic(self):
        if not can_run("x86-64-v3"):
            self.skipTest("the host lacks AVX2")
        check_program(some_cases(2), Typing.MIXED, "--cpu=x86-64-v3")


unittest.main()
