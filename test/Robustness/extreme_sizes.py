# RUN: %python %s
"""Vast and empty sizes give a result or a located error, soon and in 4 GB."""

import unittest

from nsa_testing.passes import find_pass_faults, run_capped
from nsa_testing.program import one_op_module

LARGEST = 2**63 - 1
RANK_40 = "1x" * 38


def module(op, operands, results, **splats):
    """`splats` makes operands constant: in0=1.0 stands for the first one."""
    tensors = [[f"tensor<{type_}>" for type_ in types.split()] for types in (operands, results)]
    return one_op_module(op, *tensors, splats)


def with_size(n):
    windows = "block_size(32) stride(16)"
    rows, both = "?x?x?xbf16", "?x?x?xbf16 ?x?xbf16"
    yield module(f"compress {windows}", f"{n}x1x1xbf16 32x1xbf16 2xi32", rows)
    yield module(f"compress {windows}", f"64x1x16xbf16 32x1xbf16 {n}xi64", rows, in2=0)
    yield module(f"compress {windows}", f"{n}x{n}x{n}xbf16 32x{n}xbf16", rows)
    yield module(f"compress_grad {windows}", f"{rows} {n}x1x16xbf16 32x1xbf16", both)
    yield module(f"compress_grad {windows}", f"{rows} 32x1x{n}xbf16 32x1xbf16", both)
    yield module("compress_grad block_size(1) stride(1)", f"{rows} {n}x1x1xbf16 1x1xbf16", both)
    yield module("gelu_grad_v2", f"{n}xf32 {n}xf32", "?xf32", in0=1.0, in1=2.0)
    yield module("gelu_grad_v2", f"{n}x1xf32 1x{n}xf32", "?x?xf32")
    yield module("fill_diagonal_v2 wrap", f"{n}x1xi8 i8", "?x?xi8", in0=0, in1=1)
    yield module("fill_diagonal_v2", f"?x{n}xi16 i16", "?x?xi16")
    yield module("fill_diagonal_v2 wrap", f"1x{n}xi8 i8", "?x?xi8")
    yield module("fill_diagonal_v2", f"{n}x{n}xf32 f32", "?x?xf32")
    yield module(f"feeds_repeat output_size({n})", "2x1xf16 2xi32", "?x?xf16", in0=1.0, in1=0)
    yield module(f"feeds_repeat output_size({n})", f"{n}xf32 {n}xi64", "?xf32", in1=1)


def with_window(block, stride):
    clauses = f"block_size({block}) stride({stride})"
    x, w = "?x2x16xf16", "?x2xf16"
    yield module(f"compress {clauses}", f"{x} {w} ?xi64", x)
    yield module(f"compress_grad {clauses}", f"{x} {x} {w} ?xi64", f"{x} {w}")
    yield module(f"compress_grad {clauses}", f"{x} 64x2x16xf16 {w}", f"{x} {w}")


class PassesTest(unittest.TestCase):
    def check(self, *modules):
        faults = list(find_pass_faults(modules))
        self.assertEqual(len(faults), 0, "\n".join(faults))

    def test_sizes(self):
        self.check(*with_size(0), *with_size(2**31), *with_size(LARGEST))

    def test_windows(self):
        self.check(*with_window(2**62, 1), *with_window(16, 2**62), *with_window(LARGEST, LARGEST))

    def test_rank_40(self):
        some, unknown = f"{RANK_40}2x3xf32", "?x" * 40 + "f32"
        self.check(
            module("gelu_grad_v2", f"{some} {some}", unknown),
            module("gelu_grad_v2", f"{unknown} {unknown}", unknown),
            module("fill_diagonal_v2", f"{unknown} {unknown}", unknown),
            module("fill_diagonal_v2", "2x" * 40 + "f32 f32", unknown),
            module("feeds_repeat output_size(5)", f"{unknown} ?xi32", unknown),
        )


class RunnerTest(unittest.TestCase):
    def run_module(self, text, inputs, *flags):
        return run_capped(["nsa-run", "-", *(f"--input={x}" for x in inputs), *flags], text)

    def test_result_larger_than_memory_is_an_error(self):
        for size in (2**45, 2**61, LARGEST):
            text = module(f"feeds_repeat output_size({size})", "?x?xf32 ?xi32", "?x?xf32")
            for flags in ([], ["--dynamic"]):
                done = self.run_module(text, ["1x2xf32=1", "1xi32=2"], *flags)
                self.assertRegex(done.stderr, r":\d+:\d+: error: .*(memory|allocate|overflow)")

    def test_table_of_windows_larger_than_memory_is_an_error(self):
        text = module("compress block_size(1) stride(1)", "?x?x?xf32 ?x?xf32", "?x?x?xf32")
        done = self.run_module(text, [f"{2**62}x1x0xf32=0", "1x1xf32=1"], "--dynamic")
        self.assertRegex(done.stderr, r":\d+:\d+: error: out of memory")

    def test_vast_empty_tensors_take_no_time(self):
        vast = 2**62
        cases = (
            (
                "compress block_size(1) stride(1) layout(BSND)",
                "?x?x?x?xf32 ?x?xf32",
                [f"{vast}x0x1x1xf32=0", "1x1xf32=1"],
                f"{vast}x0x1x1xf32",
            ),
            ("gelu_grad_v2", "?x?xf32 ?x?xf32", [f"{vast}x0xf32=0"] * 2, f"{vast}x0xf32"),
            ("fill_diagonal_v2 wrap", "?x?xf32 f32", [f"{vast}x0xf32=0", "f32=1"], f"{vast}x0xf32"),
            (
                f"feeds_repeat output_size({vast})",
                "?x?xf32 ?xi64",
                ["1x0xf32=0", f"1xi64={vast}"],
                f"{vast}x0xf32",
            ),
        )
        for op, operands, inputs, result in cases:
            for flags in ([], ["--dynamic"]):
                with self.subTest(op, flags=flags):
                    text = module(op, operands, operands.split()[0])
                    self.assertIn(f"tensor<{result}>", self.run_module(text, inputs, *flags).stdout)

    def test_rank_40(self):
        unknown = "?x" * 40 + "f32"
        text = module("gelu_grad_v2", f"{unknown} {unknown}", unknown)
        inputs = [f"{RANK_40}2x1xf32=2,4", f"{RANK_40}1x2xf32=0,inf"]
        for flags in ([], ["--dynamic"]):
            done = self.run_module(text, inputs, f"--expect={RANK_40}2x2xf32=1,2,2,4", *flags)
            self.assertEqual(done.returncode, 0, done.stderr)


unittest.main()
