# RUN: %python %s
"""Bad sizes and values end a call with a located message, and nothing leaks."""

import re
import unittest

import numpy as np
from nsa_testing.program import one_op_module
from nsa_testing.tensors import F32, I1, I32, I64, Tensor, tensor_type
from nsa_testing.tools import ToolError, nsa_opt, nsa_run

LARGEST = 2**63 - 1


def ones(*shape):
    return Tensor.of(F32, np.ones(shape))


class CheckTest(unittest.TestCase):
    def assert_fails(self, module, inputs, results, where, words):
        with self.assertRaises(ToolError) as caught:
            nsa_run(module, inputs, results, "--dynamic")
        stderr = caught.exception.stderr
        self.assertEqual(caught.exception.status, 1, stderr)
        self.assertNotIn("leak", stderr)
        message = re.search(rf"{where}: error: (.*)", stderr)
        self.assertTrue(message, stderr)
        for word in words:
            self.assertRegex(message[1], rf"(?<![\w-]){word}(?!\w)")


class OneOpTest(CheckTest):
    def check(self, op, inputs, ranks, words, chip=None):
        """`op` fails on `inputs`, whose sizes are all dynamic, and says `words`."""
        types = [tensor_type("?" * len(t.shape), t.element) for t in inputs]
        module = one_op_module(op, types, [tensor_type("?" * rank, F32) for rank in ranks])
        if chip:
            target = f"--nsa-set-target=soc={chip}"
            module = nsa_opt(module, target, "--mlir-print-debuginfo")
        self.assert_fails(module, inputs, [F32] * len(ranks), "layer.py:41:7", words)

    def check_lens(self, kind, lens, words):
        op = f"compress block_size(4) stride(2) seq_len_type({kind})"
        self.check(op, [ones(12, 2, 3), ones(4, 2), lens], [3], ["lens", *words])

    def test_negative_length(self):
        self.check_lens("lengths", Tensor.of(I32, [9, -3, 5]), [-3])

    def test_negative_first_offset(self):
        self.check_lens("cumsum", Tensor.of(I64, [-5, 6]), [-5])

    def test_falling_offset(self):
        self.check_lens("cumsum", Tensor.of(I64, [9, 7, 12]), [7, 9])

    def test_lengths_above_the_tokens(self):
        self.check_lens("lengths", Tensor.of(I64, [6, 7]), [13, 12])

    def test_offset_above_the_tokens(self):
        self.check_lens("cumsum", Tensor.of(I32, [6, 1000]), [1000, 12])

    def test_lengths_whose_sum_wraps_32_bits(self):
        self.check_lens("lengths", Tensor.of(I32, [2**31 - 1, 2**31 - 1, 8]), [12])

    def test_lengths_whose_sum_wraps_64_bits(self):
        self.check_lens("lengths", Tensor.of(I64, [LARGEST, LARGEST, 8]), [])

    def test_weight_rows(self):
        op = "compress block_size(4) stride(2)"
        self.check(op, [ones(12, 2, 3), ones(7, 2)], [3], ["w", 7, 4])

    def test_weight_heads(self):
        op = "compress block_size(4) stride(2) layout(BSND)"
        self.check(op, [ones(2, 12, 6, 3), ones(4, 5)], [4], ["w", 5, 6])

    def test_gradient_rows(self):
        inputs = [ones(5, 2, 7), ones(12, 2, 7), ones(4, 2), Tensor.of(I64, [5, 12])]
        op = "compress_grad block_size(4) stride(2)"
        self.check(op, inputs, [3, 2], ["dy", 5, 3])

    def test_gradient_head_size(self):
        inputs = [ones(5, 2, 9), ones(12, 2, 7), ones(4, 2)]
        self.check("compress_grad block_size(4) stride(2)", inputs, [3, 2], [9, 7])

    def test_not_broadcastable(self):
        inputs = [ones(3, 16), ones(4, 16)]
        self.check("gelu_grad_v2", inputs, [2], ["broadcastable", 3, 4])

    def test_empty_is_not_broadcastable(self):
        self.check("gelu_grad_v2", [ones(0), ones(2)], [1], ["broadcastable", 0, 2])

    def test_x_does_not_broadcast_on_older_chips(self):
        inputs = [ones(8, 16), ones(1, 16)]
        self.check("gelu_grad_v2", inputs, [2], ["dy", 8, 1], chip="ascend910b")

    def test_unequal_sizes_above_rank_two(self):
        self.check("fill_diagonal_v2", [ones(3, 3, 5), ones()], [3], ["x", 5, 3])

    def test_value_with_many_elements(self):
        self.check("fill_diagonal_v2", [ones(3, 3), ones(7)], [2], ["value", 7, 1])

    def test_value_with_no_element(self):
        self.check("fill_diagonal_v2", [ones(3, 3), ones(0)], [2], ["value", 0, 1])

    def check_times(self, times, words, width=2):
        inputs = [ones(3, width), times]
        self.check("feeds_repeat output_size(4)", inputs, [2], ["times", *words])

    def test_negative_count(self):
        self.check_times(Tensor.of(I32, [3, -2, 2]), [-2])

    def test_counts_above_the_size(self):
        self.check_times(Tensor.of(I32, [1, 1, 5]), [7, 4])

    def test_counts_are_checked_although_rows_are_empty(self):
        self.check_times(Tensor.of(I32, [1, 1, 5]), [7, 4], width=0)

    def test_counts_whose_sum_wraps_32_bits(self):
        self.check_times(Tensor.of(I32, [2**31 - 1, 2**31 - 1, 3]), [4])

    def test_counts_whose_sum_wraps_64_bits(self):
        self.check_times(Tensor.of(I64, [LARGEST, LARGEST, 3]), [])

    def test_negative_count_that_a_long_list_makes_up_for(self):
        times = [0] * 100_000
        times[70_001:70_003] = [-2, 3]
        inputs = [ones(len(times), 2), Tensor.of(I64, times)]
        self.check("feeds_repeat output_size(4)", inputs, [2], ["times", 70_001, -2])

    def test_too_few_counts(self):
        self.check_times(Tensor.of(I32, [1, 1]), [2, 3])


class DeclaredResultTest(CheckTest):
    """A declared size that inference cannot confirm is checked too."""

    def test_compress_rows(self):
        module = """
        func.func @main(%x: tensor<12x2x8xf32>, %w: tensor<4x2xf32>,
                        %lens: tensor<2xi64>) -> tensor<5x2x8xf32> {
          %y = nsa.compress %x, %w, %lens block_size(4) stride(2)
              : (tensor<12x2x8xf32>, tensor<4x2xf32>, tensor<2xi64>)
              -> tensor<5x2x8xf32>
          return %y : tensor<5x2x8xf32>
        }"""
        inputs = [ones(12, 2, 8), ones(4, 2), Tensor.of(I64, [5, 12])]
        self.assert_fails(module, inputs, [F32], "model.mlir:4:16", [3, 5])

    def test_broadcast_size(self):
        module = """
        func.func @main(%x: tensor<?xf32>) -> tensor<900xf32> {
          %y = nsa.gelu_grad_v2 %x, %x
              : (tensor<?xf32>, tensor<?xf32>) -> tensor<900xf32>
          return %y : tensor<900xf32>
        }"""
        self.assert_fails(module, [ones(7)], [F32], "model.mlir:3:16", [7, 900])

    def test_result_larger_than_memory(self):
        for size in (2**50, 2**62):
            module = f"""
            func.func @main(%x: tensor<?x?xf32>, %n: tensor<?xi32>) -> tensor<?x?xf32> {{
              %y = nsa.feeds_repeat %x, %n output_size({size})
                  : (tensor<?x?xf32>, tensor<?xi32>) -> tensor<?x?xf32>
              return %y : tensor<?x?xf32>
            }}"""
            inputs = [ones(1, 4), Tensor.of(I32, [2])]
            self.assert_fails(module, inputs, [F32], r"model.mlir:\d+:\d+", [])


class ControlFlowTest(CheckTest):
    """The failing op runs on the third trip, while other buffers are live."""

    MODULE = """
    !t = tensor<?x?xf32>
    func.func private @repeat(%x: !t, %times: tensor<3xi32>) -> !t {
      %g = nsa.gelu_grad_v2 %x, %x : (!t, !t) -> !t
      %y = nsa.feeds_repeat %g, %times output_size(3)
          : (!t, tensor<3xi32>) -> !t loc("layer.py":41:7)
      return %y : !t
    }
    func.func @main(%x: !t, %taken: i1) -> (!t, !t) {
      %live = nsa.gelu_grad_v2 %x, %x : (!t, !t) -> !t
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %five = arith.constant 5 : i32
      BODY
    }"""
    TRIP = """
      %times = tensor.from_elements %i, %one, %one : tensor<3xi32>
      %next = scf.if %taken -> !t {
        %r = func.call @repeat(%carried, %times) : (!t, tensor<3xi32>) -> !t
        scf.yield %r : !t
      } else {
        scf.yield %carried : !t
      }"""

    def check(self, body):
        module = self.MODULE.replace("BODY", body.replace("TRIP", self.TRIP))
        x = ones(3, 40)
        inputs = [x, Tensor.of(I1, True)]
        self.assert_fails(module, inputs, [F32, F32], "layer.py:41:7", [4, 3])
        y, _ = nsa_run(module, [x, Tensor.of(I1, False)], [F32, F32], "--dynamic")
        self.assertTrue(y.same_bits(x))

    def test_in_for(self):
        self.check("""
          %y = scf.for %i = %zero to %five step %one iter_args(%carried = %x)
              -> !t : i32 {
            TRIP
            scf.yield %next : !t
          }
          return %y, %live : !t, !t""")

    def test_in_while(self):
        self.check("""
          %y:2 = scf.while (%j = %zero, %v = %x) : (i32, !t) -> (i32, !t) {
            %more = arith.cmpi slt, %j, %five : i32
            scf.condition(%more) %j, %v : i32, !t
          } do {
          ^bb0(%i: i32, %carried: !t):
            TRIP
            %k = arith.addi %i, %one : i32
            scf.yield %k, %next : i32, !t
          }
          return %y#1, %live : !t, !t""")

    def test_in_blocks(self):
        self.check("""
          cf.br ^loop(%zero, %x : i32, !t)
        ^loop(%i: i32, %carried: !t):
          TRIP
          %k = arith.addi %i, %one : i32
          %more = arith.cmpi slt, %k, %five : i32
          cf.cond_br %more, ^loop(%k, %next : i32, !t), ^exit
        ^exit:
          return %next, %live : !t, !t""")


unittest.main()
