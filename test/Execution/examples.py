# RUN: %python %s
"""The files under examples/ do what their comments say."""

import os
import re
import shlex
import sys
import tempfile
import unittest
from pathlib import Path

from nsa_testing.tools import run_tool

OPS = ("compress", "compress_grad", "gelu_grad_v2", "fill_diagonal_v2", "feeds_repeat")
OPS += ("compress_attention", "selected_attention", "window_attention", "compress_with_cache")
OPS += ("compress_attention_grad", "selected_attention_grad", "window_attention_grad")


class ExamplesTest(unittest.TestCase):
    def setUp(self):
        os.chdir(os.environ["NSA_SOURCE_DIR"])

    def test_command_in_each_op_example(self):
        for op in OPS:
            with self.subTest(op):
                text = Path(f"examples/{op}.mlir").read_text().replace("\\\n//", "")
                command = shlex.split(re.search(r"// \$ (.*)", text)[1])
                self.assertIn("--expect", command)
                run_tool(*command)

    def test_training_step(self):
        with tempfile.TemporaryDirectory() as data:
            run_tool(sys.executable, "examples/training_step_data.py", data)
            run_tool(
                "nsa-run",
                "examples/training_step.mlir",
                *(f"--input={data}/{n}.npy" for n in ("x", "w", "lens", "upstream")),
                *(f"--expect={data}/expected_{n}.npy" for n in ("y", "dx", "dw")),
                "--rtol=1e-4",
                "--atol=1e-4",
            )


unittest.main()
