# RUN: env PYTHONPATH=%nsa_source_dir/test/python:%nsa_source_dir/bench %python %s
"""What keeps compile time linear, as far as it shows without a clock. bench/scaling.py has one."""

import re
import unittest

from cpu_benchmark.growing_attention import ATTENTION_WORKLOADS, attention_calls
from cpu_benchmark.growing_modules import MODULE_WORKLOADS
from nsa_testing.tools import nsa_opt, run_tool


class GrowthTest(unittest.TestCase):
    def test_the_workloads_are_valid(self):
        for name, workload in (MODULE_WORKLOADS | ATTENTION_WORKLOADS).items():
            with self.subTest(name):
                nsa_opt(workload.make(4).text, "--nsa-infer-shapes")

    def test_calls_share_a_kernel_and_a_wide_main_is_not_optimised(self):
        command = "nsa-run", "-", "--dynamic", "--emit-llvm=-"
        code = run_tool(*command, stdin=attention_calls(60).text)
        self.assertEqual(len(re.findall(r"^define .*window_attention\.\d+\(", code, re.M)), 1)
        self.assertRegex(code, r"optnone\n+define [^@]*@body\.main\(")


unittest.main()
