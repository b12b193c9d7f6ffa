# RUN: %python %s
"""Past each limit that the manual states there is a clear refusal, soon and in 4 GB."""

import unittest

from nsa_testing.passes import run_capped
from nsa_testing.program import tensor_op_module as module

LARGEST = 2**63 - 1
CHIP = "--target=ascend910b"
LENGTHS = "seq_len_type(lengths)"


def identity(type_, attributes=""):
    return f"func.func @main(%x: {type_} {attributes}) -> {type_} {{ return %x : {type_} }}"


def nsa_run(*inputs):
    return ["nsa-run", "-", *(x if x.startswith("--") else f"--input={x}" for x in inputs)]


class LimitTest(unittest.TestCase):
    def refuses(self, command, text, message):
        self.assertRegex(run_capped(command, text).stderr, f"error: .*{message}")

    def accepts(self, command, text):
        done = run_capped(command, text)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout


class SizesTest(LimitTest):
    def test_size_and_clause(self):
        self.refuses(["nsa-opt"], identity(f"tensor<{LARGEST + 1}xf32>"), "invalid dimension")
        for clause in (LARGEST + 1, 2**64 + 4):
            text = module(f"feeds_repeat output_size({clause})", "?xf32 ?xi32", "?xf32")
            self.refuses(["nsa-opt"], text, "(out of range|'output_size')")

    def test_elements(self):
        text = module("gelu_grad_v2", f"{2**32}x1xf32 1x{2**31}xf32", "?x?xf32")
        self.refuses(["nsa-opt"], text, "(64 bits|overflow)")

    def test_sum_of_a_list(self):
        counts, rows = f"2xi64={LARGEST},1", "?x?x?xf32"
        repeat = module("feeds_repeat output_size(4)", "?xf32 ?xi64", "?xf32")
        self.refuses(nsa_run("2xf32=1", counts), repeat, "'times'")
        compress = f"compress block_size(1) stride(1) {LENGTHS}"
        compress = module(compress, f"{rows} ?x?xf32 ?xi64", rows)
        self.refuses(nsa_run("2x1x1xf32=1", "1x1xf32=1", counts), compress, "'lens'")

    def test_rank(self):
        self.accepts(nsa_run(f"{'1x' * 64}f32=1"), identity(f"tensor<{'1x' * 64}f32>"))
        text = identity(f"tensor<{'1x' * 65}f32>")
        self.refuses(["nsa-opt", "--nsa-to-llvm-pipeline"], text, "rank 64 or less")
        self.refuses(nsa_run(f"{'1x' * 65}f32=1"), text, "64")

    def test_nesting_of_a_formula(self):
        def nested(depth):
            return identity("tensor<?xf32>", f'{{nsa.sizes = "{"(" * depth}7{")" * depth}"}}')

        self.accepts(["nsa-opt"], nested(60))
        for depth in (65, 10**6):
            self.refuses(["nsa-opt"], nested(depth), "64")

    def test_nesting_of_regions(self):
        text = "module {" * 10**6
        for command in (["nsa-opt"], ["nsa-translate", "--report-sizes"], nsa_run()):
            self.refuses(command, text, "limit of 1000")

    def test_threads(self):
        self.refuses(nsa_run("f32=1", "--threads=4097"), identity("f32"), "4096")


class ThresholdsTest(LimitTest):
    def test_entries_of_a_splat(self):
        for entries, rows in ((2**22, 2**22), (2**22 + 1, "?"), (2**60, "?")):
            op = f"compress block_size(1) stride(1) {LENGTHS}"
            text = module(op, f"?x1x1xf32 1x1xf32 {entries}xi32", "*xf32", in2=1)
            inferred = self.accepts(["nsa-opt", "--nsa-infer-shapes"], text)
            self.assertIn(f"-> tensor<{rows}x1x1xf32>", inferred)

    def test_elements_of_a_constant_result(self):
        for rows, stays in ((1024, False), (1025, True)):
            op = f"feeds_repeat output_size({rows})"
            text = module(op, "1xf32 1xi32", f"{rows}xf32", in0=1.0, in1=3)
            self.assertEqual("nsa." in self.accepts(["nsa-opt", "--canonicalize"], text), stays)

    def test_length_of_a_message(self):
        text = module("feeds_repeat output_size(1)", "?xf32 ?xi32", "?xf32")
        text = text.replace('loc("layer.py":41:7)', f'loc("{"n" * 5000}"("layer.py":41:7))')
        stderr = run_capped(nsa_run("1xf32=1", "1xi32=2"), text).stderr
        self.assertRegex(stderr, "^layer.py:41:7: error: .*output_size")
        self.assertLessEqual(len(stderr.strip()), 1023)


class ChipTest(LimitTest):
    """The limits that follow from the lengths. Target/Ascend tests those on sizes."""

    def test_windows_of_a_sequence(self):
        op = "compress_attention block_size(16) stride(16) select_size(16) select_count(3)"
        rows, tokens = "?x1x16xf16", 16 * 14_001
        text = module(op, f"{rows} {rows} {rows} 1xi64", f"{rows} ?x1xf32 ?x1x3xi32")
        inputs = [f"{n}x1x16xf16=0" for n in (tokens, 14_001, 14_001)]
        self.refuses(nsa_run(*inputs, f"1xi64={tokens}", CHIP), text, "14000")

    def test_blocks_of_a_gradient(self):
        rows, tokens = "?x1x16xf16", 16 * 2049
        operands = f"{f'{rows} ' * 5} ?x1xf32 ?x1x1xi32"
        text = module("selected_attention_grad select_size(16)", operands, f"{rows} " * 3)
        inputs = [*[f"{tokens}x1x16xf16=0"] * 5, f"{tokens}x1xf32=0", f"{tokens}x1x1xi32=0"]
        self.refuses(nsa_run(*inputs, CHIP), text, "2048")

    def test_tokens_of_a_gradient(self):
        rows, tokens = "?x1x16xf16", 2**20 + 16
        op = f"compress_attention_grad block_size(16) stride({2**20})"
        text = module(op, f"{f'{rows} ' * 5} ?x1xf32 1xi64 1xi64", f"{rows} " * 3)
        text = text.replace(", %in7 ", " queries(%in7) ")
        one, keys = "1x1x16xf16=0", "2x1x16xf16=0"
        inputs = one, one, keys, keys, one, "1x1xf32=0", f"1xi64={tokens}", "1xi64=1"
        self.refuses(nsa_run(*inputs, CHIP), text, "1048576")


unittest.main()
