# RUN: %python %s
"""Vast and empty sizes give a result or a located error, soon and in 4 GB."""

import unittest

from nsa_testing.passes import IS_SANITIZED, find_pass_faults, run_capped
from nsa_testing.program import tensor_op_module as module
from nsa_testing.thinning import sample

LARGEST = 2**63 - 1
RANK_40 = "1x" * 38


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


def attention(window=5, block=4, count=3, tokens="?", heads="?", size="?"):
    """Each attention op, with these attributes and sizes."""
    q, k, lse = f"{tokens}x{heads}x{size}xf16", f"?x1x{size}xf16", f"{tokens}x{heads}xf32"
    rows, forward = "?x?x?xf16", "?x?x?xf16 ?x?xf32"
    windows = f"block_size({block}) stride({window})"
    choice = f"select_size({block}) select_count({count})"
    branch = f"{q} {k} {k}"
    yield module(f"compress_attention {windows} {choice}", branch, f"{forward} ?x?x?xi32")
    yield module(f"selected_attention select_size({block})", f"{branch} ?x1x{count}xi32", forward)
    yield module(f"window_attention window({window})", f"{branch} ?xi64", forward)
    for op, rest in (
        (f"compress_attention_grad {windows}", "?xi64"),
        (f"selected_attention_grad select_size({block})", f"?x1x{count}xi32"),
        (f"window_attention_grad window({window})", ""),
    ):
        yield module(op, f"{q} {branch} {q} {lse} {rest}", f"{rows} {rows} {rows}")
    cache = f"?x{tokens}x{heads}x{size}xf16 ?x?xf16 {q} ?xi64 ?xi64 ?x{count}xi32"
    yield module(f"compress_with_cache {windows}", cache, rows).replace(", %in5 ", " pages(%in5) ")


class PassesTest(unittest.TestCase):
    def check(self, *modules):
        faults = list(find_pass_faults(modules))
        self.assertEqual(len(faults), 0, "\n".join(faults))

    def test_sizes(self):
        self.check(*with_size(0), *sample(with_size(2**31), 3), *with_size(LARGEST))

    def test_windows(self):
        self.check(*with_window(2**62, 1), *with_window(16, 2**62), *with_window(LARGEST, LARGEST))

    def test_attention(self):
        self.check(
            *sample(attention(tokens=0), 3),
            *sample(attention(tokens=2**31, heads=2**15, size=2**15), 3, first=1),
            *sample(attention(window=LARGEST, block=LARGEST, count=2**31 - 1), 2),
        )

    @unittest.skipIf(IS_SANITIZED, "unoptimised, the prover takes minutes for these products")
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

    def test_vast_window_sees_every_key(self):
        rows = "?x?x?xf32"
        op = f"window_attention window({LARGEST})"
        text = module(op, f"{rows} {rows} {rows}", f"{rows} ?x?xf32")
        # With equal scores, a result is the mean of the values so far, and lse is log(count).
        inputs = ["3x1x1xf32=0", "3x1x1xf32=1", "3x1x1xf32=2,4,9"]
        expected = ["--expect=3x1x1xf32=2,3,5", "--expect=3x1xf32=0,0.6931472,1.0986123"]
        done = self.run_module(text, inputs, *expected, "--guard-pages")
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_choice_larger_than_memory_is_an_error(self):
        rows = "?x?x?xf32"
        op = f"compress_attention block_size(1) stride(1) select_size(1) select_count({2**61})"
        text = module(op, f"{rows} {rows} {rows}", f"{rows} ?x?xf32 ?x?x?xi32")
        for flags in ([], ["--dynamic"]):
            done = self.run_module(text, ["2x1x1xf32=1"] * 3, *flags)
            self.assertRegex(done.stderr, r":\d+:\d+: error: .*(memory|allocate|overflow)")

    def test_rank_40(self):
        unknown = "?x" * 40 + "f32"
        text = module("gelu_grad_v2", f"{unknown} {unknown}", unknown)
        inputs = [f"{RANK_40}2x1xf32=2,4", f"{RANK_40}1x2xf32=0,inf"]
        for flags in ([], ["--dynamic"]):
            done = self.run_module(text, inputs, f"--expect={RANK_40}2x2xf32=1,2,2,4", *flags)
            self.assertEqual(done.returncode, 0, done.stderr)


unittest.main()
