# RUN: %python %s
"""Every chip refuses each attention op, at the op's place and by its name."""

import unittest
from pathlib import Path

from nsa_testing.attention_cases import one_case_of_each_op
from nsa_testing.passes import SEPARATOR
from nsa_testing.program import Program, Typing
from nsa_testing.workspace import WorkspaceTest

CASES = [case for _, case in one_case_of_each_op()]
TEXT = SEPARATOR.join(Program([case]).text(Typing.STATIC) for case in CASES)


class AttentionTest(WorkspaceTest):
    def check(self, chip, *flags):
        Path("model.mlir").write_text(TEXT)
        _, stderr = self.run_command(["nsa-opt", "model.mlir", "--split-input-file", *flags], 1)
        for op, _ in CASES:
            line = TEXT[: TEXT.index(f"{op.name} ")].count("\n") + 1
            self.assertRegex(stderr, rf"model.mlir:{line}:\d+: error: '{op.name}' op .*{chip}")

    def test_pipeline(self):
        self.assertEqual(len({op.name for op, _ in CASES}), 7)
        for chip in ("ascend310p", "ascend910b", "ascend910_93", "ascend950"):
            with self.subTest(chip):
                self.check(chip, f"--nsa-to-ascend-pipeline=soc={chip}")

    def test_each_pass_alone(self):
        for flag in ("--nsa-validate-target", "--convert-nsa-to-ascend"):
            with self.subTest(flag):
                self.check("ascend910b", "--nsa-set-target=soc=ascend910b", flag)


unittest.main()
