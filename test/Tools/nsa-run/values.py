# RUN: %python %s
"""Inline values, printed results, --expect and --output."""

import shlex
import unittest
from pathlib import Path

import numpy as np
from nsa_testing.workspace import WorkspaceTest


class ValuesTest(WorkspaceTest):
    def echo(self, *values, outputs=False):
        """Runs the identity, with each argument's type taken from its value."""
        command = self.identity(*(f"tensor<{v.split('=')[0].replace(' ', '')}>" for v in values))
        for position, value in enumerate(values):
            command += ["--input", value] + [f"--output={position}.npy"] * outputs
        return command

    def test_inline_values(self):
        cases = {
            "2x2xf32=1,2,3,4": np.float32([[1, 2], [3, 4]]),
            " 2 x 2 x f32 = [[1, 2], [3, 4]] ": np.float32([[1, 2], [3, 4]]),
            "3xf32=+1e-3 .5 -2.E+2,": np.float32([1e-3, 0.5, -200]),
            "4xf16=inf,-Inf,NaN,65504": np.float16([np.inf, -np.inf, np.nan, 65504]),
            "7x3xf64=0.1": np.full((7, 3), 0.1),
            "0x3xf32=": np.zeros((0, 3), np.float32),
            "0xi8=1": np.zeros(0, np.int8),
            "3xi1=true,False,1": np.array([True, False, True]),
            "3xi64=9223372036854775807,010,1e3": np.int64([2**63 - 1, 10, 1000]),
            "ui8=255": np.array(255, np.uint8),
        }
        self.succeeds(*self.echo(*cases, outputs=True))
        for position, (text, expected) in enumerate(cases.items()):
            np.testing.assert_array_equal(np.load(f"{position}.npy"), expected, text, strict=True)

    def test_random(self):
        runs = []
        for _ in range(2):
            self.succeeds(*self.echo("9999xf32=random", "9999xf32=random", outputs=True))
            runs.append(np.stack([np.load("0.npy"), np.load("1.npy")]))
        np.testing.assert_array_equal(*runs)
        self.assertLess(abs(np.corrcoef(runs[0])[0, 1]), 0.05)
        np.testing.assert_allclose(np.quantile(runs[0], [0, 0.5, 1]), [-1, 0, 1], atol=0.05)

    def test_bad_inline_values(self):
        command = self.identity("tensor<*xf32>")
        for value, cause in {
            "2x3xf32=1,2": "found 2 numbers, but 2x3xf32 needs 6",
            "2xf32=": "found 0 numbers",
            "3xf32=1,,2": "missing before comma 2",
            "2xf32=1;2": "'1;2' is not a decimal number",
            "f32=0x3f800000": "not a decimal number",
            "f16=1e5": "f16 cannot hold 1e5",
            "i8=128": "i8 cannot hold 128",
            "i32=1.5": "i32 cannot hold 1.5",
            "2xfloat=1": "'float' is not an element type; the types are f16, bf16",
            "2x3=1": "the element type is missing",
            "?x3xf32=1": "'?' is not a size",
            "2x3xf32": "neither a file nor a value",
            "4294967296x4294967296xf32=0": "overflows 64 bits",
            "1000000000000000xf32=0": "not enough memory",
        }.items():
            self.fails([*command, "--input", value], "argument 0", cause)

    def test_scalars(self):
        command = self.identity("f32", "index", "i1")
        inputs = ["--input=f32=0.1", "--input=index=-3", "--input=i1=true"]
        self.assertEqual(self.succeeds(*command, *inputs).splitlines()[1::2], ["0.1", "-3", "1"])

    def test_printing(self):
        counting = ",".join(map(str, range(1400)))
        printed = self.succeeds(
            *self.echo("2x2xbf16=0.1,1024,-0,nan", "0x2xi8=", f"7x200xi32={counting}")
        )
        self.assertEqual(
            printed,
            """result 0: tensor<2x2xbf16>
[[0.1, 1024],
 [-0, nan]]
result 1: tensor<0x2xi8>
[]
result 2: tensor<7x200xi32>
[[0, 1, 2, ..., 197, 198, 199],
 [200, 201, 202, ..., 397, 398, 399],
 [400, 401, 402, ..., 597, 598, 599],
 ...,
 [800, 801, 802, ..., 997, 998, 999],
 [1000, 1001, 1002, ..., 1197, 1198, 1199],
 [1200, 1201, 1202, ..., 1397, 1398, 1399]]
""",
        )
        self.assertLess(len(self.succeeds(*self.echo("2x" * 16 + "i8=1"))), 20_000)

    def test_expect(self):
        command = self.echo("2x2xf32=1,100,nan,inf")
        self.assertIn("matches", self.succeeds(*command, "--expect=2x2xf64=1.000001,100,nan,inf"))
        self.succeeds(*command, "--expect=2x2xf32=1,109,nan,inf", "--rtol=0.1")
        self.succeeds(*command, "--expect=2x2xf32=1.4,100,nan,inf", "--atol=0.5")
        for expected, flags, cause in (
            ("2x2xf32=2,103,nan,inf", [], "2 of 4 elements differ"),
            ("2x2xf32=2,103,nan,inf", [], "[0, 1]: found 100, expected 103"),
            ("2x2xf32=1,100,0,inf", ["--atol=inf"], "[1, 0]: found nan, expected 0"),
            ("2x2xf32=nan,100,nan,inf", ["--rtol=9"], "found 1, expected nan"),
            ("2x2xf32=1,100,nan,-inf", ["--rtol=9"], "found inf, expected -inf"),
            ("4xf32=1,100,nan,inf", [], "found 2x2xf32, expected 4xf32"),
            ("2x2xf32=1", ["--rtol=-1"], "0 or more"),
        ):
            self.fails([*command, "--expect", expected, *flags], cause)
        self.fails([*self.echo(f"i64={2**62}"), f"--expect=i64={2**62 + 1}"], "differ")

    def test_counts(self):
        command = self.identity("f32", "tensor<2x3xf32>")
        inputs = ["--input=f32=1", "--input=2x3xf32=1"]
        self.fails([*command, inputs[0]], "takes 2 arguments", "argument 1, tensor<2x3xf32>")
        self.fails([*command, *inputs, "--input=extra.npy"], "got 3", "'extra.npy'")
        self.fails([*command, *inputs, "--output=a.npy"], "has 2 results, but got 1 --output")
        self.fails([*command, *inputs, "--expect=f32=1"], "has 2 results, but got 1 --expect")

    def test_outputs_are_all_or_nothing(self):
        command = [*self.echo("f32=1", "f32=2"), "--output=first"]
        Path("first").write_text("old")
        self.fails([*command, "--output=/dev/full"], "No space left")
        self.fails([*command, "--output=./first"], "two outputs")
        self.fails([*command, "--output=new", "--expect=f32=1", "--expect=f32=3"], "result 1")
        timed = shlex.join([*command, "--output=new", "--repeat=1"])
        self.fails(f"{timed} > /dev/full", "the standard output", shell=True)
        self.assert_files(first="old", others=["model.mlir"])


unittest.main()
