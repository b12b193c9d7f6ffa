# RUN: %python %s
"""Upstream ops, control flow and calls compile together with nsa ops."""

import unittest

import numpy as np
from nsa_testing import reference
from nsa_testing.snippets import ITERATE
from nsa_testing.tensors import BF16, F32, I1, I32, I64, Tensor
from nsa_testing.tools import nsa_run

rng = np.random.default_rng(0)


def normal(*shape):
    return Tensor.normal(rng, F32, shape)


def gelu_grad(dy, x):
    return reference.gelu_grad(dy, x, "none")


class MixedDialectsTest(unittest.TestCase):
    def check(self, module, inputs, expected, element=F32, tolerance=1e-4):
        for flags in ([], ["--dynamic"]):
            outputs = nsa_run(module, inputs, [element] * len(expected), *flags)
            for found, wanted in zip(outputs, expected, strict=True):
                self.assertEqual(found.shape, np.shape(wanted))
                np.testing.assert_allclose(found.values, wanted, tolerance, tolerance)

    def test_elementwise_ops_around_gelu(self):
        module = """
        !t = tensor<?x?xELEMENT>
        func.func @main(%a: !t, %b: !t) -> (!t, !t) {
          %product = arith.mulf %a, %b : !t
          %tanh = math.tanh %b : !t
          %g = nsa.gelu_grad_v2 %product, %tanh : (!t, !t) -> !t
          %exp = math.exp %g : !t
          %erf = math.erf %a : !t
          %positive = arith.cmpf ogt, %a, %b : !t
          %y = arith.select %positive, %exp, %erf : tensor<?x?xi1>, !t
          return %y, %product : !t, !t
        }"""
        for element, tolerance in ((F32, 1e-4), (BF16, 4e-2)):
            inputs = [Tensor.of(element, rng.uniform(-1, 1, (7, 45))) for _ in "ab"]
            a, b = (tensor.values for tensor in inputs)
            erf = 2 * reference.gelu(a * 2**0.5, "none") / (a * 2**0.5) - 1
            y = np.where(a > b, np.exp(gelu_grad(a * b, np.tanh(b))), erf)
            text = module.replace("ELEMENT", element.name)
            self.check(text, inputs, [y, a * b], element, tolerance)

    def test_integers_wider_than_a_register(self):
        module = """
        func.func @main(%x: tensor<?xi64>) -> tensor<?xi64> {
          %wide = arith.extsi %x : tensor<?xi64> to tensor<?xWIDE>
          %square = arith.muli %wide, %wide : tensor<?xWIDE>
          %high = arith.shrsi %square, %wide : tensor<?xWIDE>
          %y = arith.trunci %high : tensor<?xWIDE> to tensor<?xi64>
          return %y : tensor<?xi64>
        }"""
        x = np.arange(40)
        for wide in ("i65", "i128", "i4096"):
            self.check(module.replace("WIDE", wide), [Tensor.of(I64, x)], [x * x >> x], I64, 0)

    def test_linalg_ops(self):
        module = """
        func.func @main(%a: tensor<5x?xf32>, %b: tensor<?x9xf32>, %v: tensor<f32>)
            -> (tensor<9x5xf32>, tensor<5xf32>) {
          %zero = arith.constant dense<0.0> : tensor<5x9xf32>
          %ab = linalg.matmul ins(%a, %b : tensor<5x?xf32>, tensor<?x9xf32>)
              outs(%zero : tensor<5x9xf32>) -> tensor<5x9xf32>
          %masked = nsa.fill_diagonal_v2 %ab, %v
              : (tensor<5x9xf32>, tensor<f32>) -> tensor<5x9xf32>
          %empty = tensor.empty() : tensor<9x5xf32>
          %transposed = linalg.transpose ins(%masked : tensor<5x9xf32>)
              outs(%empty : tensor<9x5xf32>) permutation = [1, 0]
          %start = arith.constant dense<1.0> : tensor<5xf32>
          %sums = linalg.reduce { arith.addf } ins(%ab : tensor<5x9xf32>)
              outs(%start : tensor<5xf32>) dimensions = [1]
          return %transposed, %sums : tensor<9x5xf32>, tensor<5xf32>
        }"""
        a, b, v = normal(5, 13), normal(13, 9), normal()
        ab = a.values @ b.values
        masked = reference.fill_diagonal(ab, v.values, wrap=False)
        self.check(module, [a, b, v], [masked.T, 1 + ab.sum(1)])

    def test_tensor_ops(self):
        module = """
        func.func @main(%a: tensor<?x12xf32>, %w: tensor<2x2xf32>)
            -> (tensor<?x?xf32>, f32) {
          %slice = tensor.extract_slice %a[1, 0] [5, 6] [2, 2]
              : tensor<?x12xf32> to tensor<5x6xf32>
          %x = tensor.expand_shape %slice [[0], [1, 2]] output_shape [5, 2, 3]
              : tensor<5x6xf32> into tensor<5x2x3xf32>
          %y = nsa.compress %x, %w block_size(2) stride(1)
              : (tensor<5x2x3xf32>, tensor<2x2xf32>) -> tensor<?x2x3xf32>
          %flat = tensor.collapse_shape %y [[0], [1, 2]]
              : tensor<?x2x3xf32> into tensor<?x6xf32>
          %c1 = arith.constant 1 : index
          %element = tensor.extract %flat[%c1, %c1] : tensor<?x6xf32>
          %padded = tensor.pad %flat low[0, 2] high[0, 4] {
          ^bb0(%i: index, %j: index):
            tensor.yield %element : f32
          } : tensor<?x6xf32> to tensor<?x12xf32>
          %both = tensor.concat dim(0) %padded, %a
              : (tensor<?x12xf32>, tensor<?x12xf32>) -> tensor<?x12xf32>
          %result = tensor.cast %both : tensor<?x12xf32> to tensor<?x?xf32>
          return %result, %element : tensor<?x?xf32>, f32
        }"""
        a, w = normal(10, 12), normal(2, 2)
        x = a.values[1::2, ::2].reshape(5, 2, 3)
        flat = reference.compress(x, w.values, np.arange(4)).reshape(4, 6)
        padded = np.pad(flat, ((0, 0), (2, 4)), constant_values=flat[1, 1])
        self.check(module, [a, w], [np.concatenate([padded, a.values]), flat[1, 1]])

    def test_generate_and_softmax(self):
        module = """
        !t = tensor<?x?xf32>
        func.func @main(%x: !t, %rows: index, %columns: index) -> !t {
          %ramp = tensor.generate %rows, %columns {
          ^bb0(%i: index, %j: index):
            %column = arith.index_cast %j : index to i32
            %value = arith.sitofp %column : i32 to f32
            tensor.yield %value : f32
          } : !t
          %g = nsa.gelu_grad_v2 %ramp, %x : (!t, !t) -> !t
          %empty = tensor.empty(%rows, %columns) : !t
          %y = linalg.softmax dimension(1) ins(%g : !t) outs(%empty : !t) -> !t
          return %y : !t
        }"""
        x = normal(3, 19)
        powers = np.exp(gelu_grad(np.arange(19), x.values))
        inputs = [x, Tensor.of(I64, 3), Tensor.of(I64, 19)]
        self.check(module, inputs, [powers / powers.sum(1, keepdims=True)])

    def test_lengths_computed_by_upstream_ops(self):
        module = """
        func.func @main(%x: tensor<?x?xf32>, %n: tensor<?xi32>) -> tensor<?x?xf32> {
          %twice = arith.addi %n, %n : tensor<?xi32>
          %wide = arith.extsi %twice : tensor<?xi32> to tensor<?xi64>
          %y = nsa.feeds_repeat %x, %wide output_size(9)
              : (tensor<?x?xf32>, tensor<?xi64>) -> tensor<?x?xf32>
          return %y : tensor<?x?xf32>
        }"""
        x, n = normal(3, 5), Tensor.of(I32, [1, 0, 3])
        self.check(module, [x, n], [reference.feeds_repeat(x.values, 2 * n.values, 9)])

    def test_loop_that_shrinks_its_value(self):
        module = """
        !x = tensor<?x?x?xf32>
        func.func @main(%x: !x, %w: tensor<?x?xf32>, %trips: i64) -> !x {
          %zero = arith.constant 0 : i64
          %one = arith.constant 1 : i64
          %y = scf.for %i = %zero to %trips step %one iter_args(%v = %x) -> !x : i64 {
            %next = nsa.compress %v, %w block_size(2) stride(2)
                : (!x, tensor<?x?xf32>) -> !x
            scf.yield %next : !x
          }
          return %y : !x
        }"""
        x, w = normal(43, 2, 5), normal(2, 2)
        for trips in (0, 3):
            y = x.values
            for _ in range(trips):
                y = reference.compress(y, w.values, np.arange(0, len(y) - 1, 2))
            self.check(module, [x, w, Tensor.of(I64, trips)], [y])

    def test_branch_that_would_fail_is_not_taken(self):
        module = """
        func.func @main(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
          %c0 = arith.constant 0 : index
          %c4 = arith.constant 4 : index
          %rows = tensor.dim %x, %c0 : tensor<?x2xf32>
          %fits = arith.cmpi eq, %rows, %c4 : index
          %y = scf.if %fits -> tensor<?x2xf32> {
            %dy = arith.constant dense<2.0> : tensor<4x2xf32>
            %g = nsa.gelu_grad_v2 %dy, %x
                : (tensor<4x2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
            scf.yield %g : tensor<?x2xf32>
          } else {
            scf.yield %x : tensor<?x2xf32>
          }
          return %y : tensor<?x2xf32>
        }"""
        three, four = normal(3, 2), normal(4, 2)
        self.check(module, [three], [three.values])
        self.check(module, [four], [gelu_grad(2, four.values)])

    def test_blocks_and_switch(self):
        module = """
        !t = tensor<?xf32>
        func.func @main(%a: !t, %b: !t, %first: i1, %case: index) -> !t {
          cf.cond_br %first, ^join(%a : !t), ^other
        ^other:
          %g = nsa.gelu_grad_v2 %b, %b : (!t, !t) -> !t
          cf.br ^join(%g : !t)
        ^join(%v: !t):
          %y = scf.index_switch %case -> !t
          case 1 {
            %h = nsa.gelu_grad_v2 %v, %v : (!t, !t) -> !t
            scf.yield %h : !t
          }
          default {
            scf.yield %v : !t
          }
          return %y : !t
        }"""
        a, b = normal(5), normal(19)
        g = gelu_grad(b.values, b.values)
        for first, case, expected in ((True, 0, a.values), (False, 1, gelu_grad(g, g))):
            inputs = [a, b, Tensor.of(I1, first), Tensor.of(I64, case)]
            self.check(module, inputs, [expected])

    def test_recursion_and_repeated_results(self):
        module = """
        !t = tensor<?x?xf32>
        func.func @main(%a: !t, %b: !t) -> (!t, !t, !t, !t) {
          %three = arith.constant 3 : i32
          %x = call @iterate(%a, %three) : (!t, i32) -> !t
          %y = call @iterate(%b, %three) : (!t, i32) -> !t
          return %x, %y, %x, %a : !t, !t, !t, !t
        }
        func.func private @unused_external(!t) -> !t"""
        module += ITERATE
        a, b = normal(2, 3), normal(5, 3)
        x, y = a.values, b.values
        for _ in range(3):
            x, y = gelu_grad(x, x), gelu_grad(y, y)
        self.check(module, [a, b], [x, y, x, a.values])

    def test_one_gradient_alone(self):
        module = """
        !x = tensor<?x?x?xf32>
        !w = tensor<?x?xf32>
        func.func @main(%dy: !x, %x: !x, %v: !w, %w: !w) -> (!x, !w) {
          %dx, %unused_dw = nsa.compress_grad %dy, %x, %v block_size(4) stride(2)
              : (!x, !x, !w) -> (!x, !w)
          %unused_dx, %dw = nsa.compress_grad %dy, %x, %w block_size(3) stride(2)
              : (!x, !x, !w) -> (!x, !w)
          return %dx, %dw : !x, !w
        }"""
        inputs = normal(4, 2, 21), normal(10, 2, 21), normal(4, 2), normal(3, 2)
        dy, x, v, w = (tensor.values for tensor in inputs)
        dx, _ = reference.compress_grad(dy, x, v, np.arange(0, 8, 2))
        _, dw = reference.compress_grad(dy, x, w, np.arange(0, 8, 2))
        self.check(module, inputs, [dx, dw])


unittest.main()
