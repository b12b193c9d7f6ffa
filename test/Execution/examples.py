# RUN: %python %s
"""The files under examples/ do what their comments say."""

import os
import re
import shlex
import sys
import tempfile
import unittest
from pathlib import Path

from nsa_testing.ops import OP_NAMES
from nsa_testing.tools import run_tool


class ExamplesTest(unittest.TestCase):
    def setUp(self):
        os.chdir(os.environ["NSA_SOURCE_DIR"])

    def test_command_in_each_op_example(self):
        for op in OP_NAMES:
            with self.subTest(op):
                text = (
                    Path(f"examples/{op.removeprefix('nsa.')}.mlir")
                    .read_text()
                    .replace("\\\n//", "")
                )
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
