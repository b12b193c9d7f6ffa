# RUN: %python %s
"""What the host code does around the launches, on the CANN stand-in."""

import os
import re
import unittest
from unittest import mock

import numpy as np
from nsa_testing import reference
from nsa_testing.cases import compress_case, gradient_case
from nsa_testing.ops import Compress, FillDiagonal
from nsa_testing.program import Constant, Program, Typing, one_op_module
from nsa_testing.snippets import ITERATE
from nsa_testing.tensors import ALL_TYPES, BF16, F16, F32, F64, I1, I32, I64, Tensor, tensor_type
from nsa_testing.tools import ToolError, check_program, nsa_run

TARGET = "--target=ascend910b"
rng = np.random.default_rng(0)


def ones(*shape):
    return Tensor.of(F16, np.ones(shape))


def gelu_grad(x):
    return reference.gelu_grad(x, x, "none")


class AscendTest(unittest.TestCase):
    def error_of(self, module, inputs, results, *flags):
        with self.assertRaises(ToolError) as caught:
            nsa_run(module, inputs, results, "--dynamic", *flags)
        self.assertEqual(caught.exception.status, 1, caught.exception.stderr)
        return re.search(r"\w+\.\w+:\d+:\d+: error: .*", caught.exception.stderr)[0]


class BridgeTest(AscendTest):
    def test_gradient_around_short_sequences(self):
        """Summing a `dw` for each of many runs would round it too often."""
        op = Compress(32, 16, "lengths")
        patterns = ([8, 0, 32, 48, 31], [40, 8] * 60, [32, 0, 32], [32, 1, 33, 49, 2, 32], [64])
        program = Program(
            gradient_case(rng, compress_case(rng, op, BF16, (sum(p) + pad, 2, 16), p, I32))
            for p, pad in zip(patterns, (3, 0, 0, 5, 0), strict=True)
        )
        check_program(program, Typing.DYNAMIC, TARGET)

    def test_gradient_of_wide_heads(self):
        op = Compress(32, 16, "lengths")
        program = Program(
            gradient_case(rng, compress_case(rng, op, F16, (90, 2, size), [48, 3, 33], I32))
            for size in (512, 528, 896)
        )
        check_program(program, Typing.DYNAMIC, TARGET)

    def test_constant_diagonals_keep_their_bits(self):
        values = [Tensor.random_bits(rng, element, ()) for element in ALL_TYPES * 2]
        values += [Tensor.of(I32, 2**24 + 1), Tensor.of(I64, -(2**63)), Tensor.of(F64, 0.1)]
        values += [Tensor.of(F16, v) for v in (-0.0, np.inf, np.nan, 65504, 2.0**-24)]
        program = Program(
            (FillDiagonal(i % 2 == 0), [Tensor.random_bits(rng, v.element, (5, 2)), Constant(v)])
            for i, v in enumerate(values)
        )
        check_program(program, Typing.STATIC, TARGET)


class HostCodeTest(AscendTest):
    def test_control_flow(self):
        module = """
        !t = tensor<?xf32>
        func.func private @unused(!t) -> !t
        func.func @main(%a: !t, %b: !t, %n: i32) -> (!t, !t, !t, !t, !t, !t, !t) {
          %zero = arith.constant 0 : i32
          %one = arith.constant 1 : i32
          %recursed = call @iterate(%a, %n) : (!t, i32) -> !t
          %swapped:2 = scf.for %i = %zero to %n step %one iter_args(%u = %a, %v = %b)
              -> (!t, !t) : i32 {
            %g = nsa.gelu_grad_v2 %u, %u : (!t, !t) -> !t
            scf.yield %v, %g : !t, !t
          }
          %looped:2 = scf.while (%j = %zero, %v = %b) : (i32, !t) -> (i32, !t) {
            %more = arith.cmpi slt, %j, %n : i32
            scf.condition(%more) %j, %v : i32, !t
          } do {
          ^bb0(%j: i32, %v: !t):
            %g = nsa.gelu_grad_v2 %v, %v : (!t, !t) -> !t
            %k = arith.addi %j, %one : i32
            scf.yield %k, %g : i32, !t
          }
          %case = arith.index_cast %n : i32 to index
          %switched = scf.index_switch %case -> !t
          case 3 {
            %g = nsa.gelu_grad_v2 %recursed, %recursed : (!t, !t) -> !t
            scf.yield %g : !t
          }
          default {
            scf.yield %b : !t
          }
          %any = arith.cmpi sgt, %looped#0, %zero : i32
          %chosen = arith.select %any, %recursed, %b : !t
          return %recursed, %swapped#0, %swapped#1, %looped#1, %switched, %chosen, %a
              : !t, !t, !t, !t, !t, !t, !t
        }"""
        module += ITERATE
        inputs = [Tensor.normal(rng, F32, (size,)) for size in (5, 9)]
        a, b = (tensor.values for tensor in inputs)
        g = gelu_grad
        for n, expected in (
            (0, [a, a, b, b, b, b, a]),
            (3, [g(g(g(a))), g(b), g(g(a)), g(g(g(b))), g(g(g(g(a)))), g(g(g(a))), a]),
        ):
            outputs = nsa_run(module, [*inputs, Tensor.of(I32, n)], [F32] * 7, TARGET, "--dynamic")
            for found, wanted in zip(outputs, expected, strict=True):
                np.testing.assert_allclose(found.values, wanted, 1e-4, 1e-6)

    def test_scalars_and_tensor_ops(self):
        module = """
        func.func @main(%x: tensor<?x6xi32>, %half: f16, %n: index)
            -> (tensor<2x2xi32>, tensor<?x?xf16>, tensor<?xi32>, tensor<3xi1>, f64, index) {
          %c0 = arith.constant 0 : index
          %c2 = arith.constant 2 : index
          %rows = tensor.dim %x, %c0 : tensor<?x6xi32>
          %cube = tensor.expand_shape %x [[0], [1, 2]] output_shape [%rows, 2, 3]
              : tensor<?x6xi32> into tensor<?x2x3xi32>
          %e = tensor.extract %cube[%n, %c0, %c2] : tensor<?x2x3xi32>
          %flat = tensor.collapse_shape %cube [[0, 1, 2]] : tensor<?x2x3xi32> into tensor<?xi32>
          %largest = arith.constant 2147483647 : i32
          %five = arith.constant -5 : i32
          %wrapped = arith.addi %e, %largest : i32
          %least = arith.minsi %e, %five : i32
          %floor = arith.floordivsi %e, %five : i32
          %square = tensor.from_elements %e, %wrapped, %least, %floor : tensor<2x2xi32>
          %splat = tensor.splat %half[%rows, %n] : tensor<?x?xf16>
          %truths = arith.constant dense_resource<truths> : tensor<3xi1>
          %real = arith.sitofp %e : i32 to f64
          %tenth = arith.constant 0.1 : f64
          %scaled = arith.mulf %real, %tenth : f64
          %any = tensor.cast %cube : tensor<?x2x3xi32> to tensor<*xi32>
          %rank = tensor.rank %any : tensor<*xi32>
          return %square, %splat, %flat, %truths, %scaled, %rank
              : tensor<2x2xi32>, tensor<?x?xf16>, tensor<?xi32>, tensor<3xi1>, f64, index
        }
        {-# dialect_resources: { builtin: { truths: "0x01000000010001" } } #-}"""
        x = Tensor.of(I32, np.arange(18).reshape(3, 6))
        inputs = [x, Tensor.of(F16, 1.5), Tensor.of(I64, 1)]
        results = [I32, F16, I32, I1, F64, I64]
        outputs = nsa_run(module, inputs, results, TARGET, "--dynamic")
        self.assertEqual(
            [output.values.tolist() for output in outputs],
            [[[8, 7 - 2**31], [-5, -2]], [[1.5]] * 3, list(range(18)), [1, 0, 1], 8 * 0.1, 3],
        )
        inputs[2] = Tensor.of(I64, 3)
        self.assertIn(
            "expected index 0 to be at least 0 and below 3, but found 3",
            self.error_of(module, inputs, results, TARGET),
        )

    def test_casts_between_scalars(self):
        module = """
        func.func @main(%n: i64, %truth: i1) -> (index, i32, f32) {
          %same = arith.index_cast %n : i64 to index
          %wide = arith.extsi %truth : i1 to i32
          %real = arith.sitofp %truth : i1 to f32
          return %same, %wide, %real : index, i32, f32
        }"""
        outputs = nsa_run(
            module, [Tensor.of(I64, -7), Tensor.of(I1, True)], [I64, I32, F32], TARGET
        )
        self.assertEqual([output.values for output in outputs], [-7, -1, -1])

    def test_scalars_of_16_bits(self):
        """Ties, subnormals, overflow and NaN."""
        module = """
        !halves = tensor<?xTYPE>
        func.func @main(%x: tensor<?xf64>, %y: !halves) -> !halves {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %count = tensor.dim %x, %c0 : tensor<?xf64>
          %all = scf.for %i = %c0 to %count step %c1 iter_args(%some = %y) -> !halves {
            %wide = tensor.extract %x[%i] : tensor<?xf64>
            %narrow = arith.truncf %wide : f64 to TYPE
            %factor = tensor.extract %y[%i] : !halves
            %product = arith.mulf %narrow, %factor : TYPE
            %one = tensor.from_elements %product : tensor<1xTYPE>
            %more = tensor.insert_slice %one into %some[%i] [1] [1] : tensor<1xTYPE> into !halves
            scf.yield %more : !halves
          }
          return %all : !halves
        }"""
        for element in (F16, BF16):
            y = Tensor.random_bits(rng, element, (600,))
            near = np.nan_to_num(
                Tensor.random_bits(rng, element, (600,)).values, posinf=1, neginf=0
            )
            x = near + element.ulp(near) * rng.choice([0, 0.3, 0.5, -0.5], 600)
            x[:5] = np.inf, np.nan, -0.0, element.largest * 1.01, element.smallest_normal / 3
            text = module.replace("TYPE", element.name)
            (found,) = nsa_run(text, [Tensor.of(F64, x), y], [element], TARGET)
            with np.errstate(invalid="ignore"):
                wanted = Tensor.of(element, Tensor.of(element, x).values * y.values)
            np.testing.assert_array_equal(found.values, wanted.values)

    def test_a_long_loop_frees_as_it_goes(self):
        """Its allocations add up to twice the device's memory."""
        module = """
        !t = tensor<1024x1024xf32>
        func.func @main(%n: index) -> f32 {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %zero = arith.constant dense<0.0> : !t
          %seven = arith.constant dense<7.0> : tensor<f32>
          %y = scf.for %i = %c0 to %n step %c1 iter_args(%x = %zero) -> !t {
            %next = nsa.fill_diagonal_v2 %x, %seven : (!t, tensor<f32>) -> !t
            scf.yield %next : !t
          }
          %element = tensor.extract %y[%c1, %c1] : !t
          return %element : f32
        }"""
        with mock.patch.dict(os.environ, NSA_STAND_IN_MEMORY=str(300 << 20)):
            (element,) = nsa_run(module, [Tensor.of(I64, 150)], [F32], TARGET)
        self.assertEqual(element.values, 7)


class ErrorTest(AscendTest):
    @staticmethod
    def module_of(op, inputs, ranks):
        types = [tensor_type("?" * len(t.shape), t.element) for t in inputs]
        return one_op_module(op, types, [tensor_type("?" * rank, F16) for rank in ranks])

    def test_same_messages_as_the_cpu(self):
        window = "block_size(32) stride(16)"
        x, w = ones(64, 2, 16), ones(32, 2)
        for op, inputs, ranks in (
            (f"compress {window} seq_len_type(lengths)", [x, w, Tensor.of(I32, [40, -3])], [3]),
            (f"compress {window}", [x, w, Tensor.of(I64, [32, 65])], [3]),
            (f"compress_grad {window}", [ones(5, 2, 16), x, w], [3, 2]),
            ("fill_diagonal_v2", [ones(3, 3), ones(2)], [2]),
            ("feeds_repeat output_size(4)", [ones(3, 0), Tensor.of(I64, [1, 2**63 - 1, 1])], [2]),
        ):
            run = self.module_of(op, inputs, ranks), inputs, [F16] * len(ranks)
            self.assertEqual(self.error_of(*run, TARGET), self.error_of(*run))

    def test_limit_on_a_dynamic_size(self):
        inputs = [ones(1, 2, 24), ones(32, 2, 24), ones(32, 2)]
        module = self.module_of("compress_grad block_size(32) stride(16)", inputs, [3, 2])
        self.assertIn(
            "on ascend910b, expected the head size to be a multiple of 16, but found 24",
            self.error_of(module, inputs, [F16, F16], TARGET),
        )

    def test_device_of_the_first_generation(self):
        module = self.module_of("gelu_grad_v2", [ones(1), ones(1)], [1])
        with (
            mock.patch.dict(os.environ, NSA_STAND_IN_SOC="Ascend910B"),
            self.assertRaisesRegex(ToolError, "an Ascend910B, a chip of the first generation"),
        ):
            nsa_run(module, [ones(1), ones(1)], [F16], "--target=Ascend910B")

    def test_result_larger_than_memory(self):
        inputs = [ones(1, 1), Tensor.of(I32, [2])]
        for size, cause in ((2**50, "out of device memory"), (2**63 - 1, "overflows 64 bits")):
            module = self.module_of(f"feeds_repeat output_size({size})", inputs, [2])
            self.assertIn(cause, self.error_of(module, inputs, [F16], TARGET))

    def test_faulty_op_that_may_never_run(self):
        module = """
        func.func @main(%x: tensor<*xf16>, %v: tensor<f16>, %taken: i1) -> tensor<*xf16> {
          %y = scf.if %taken -> tensor<*xf16> {
            %f = nsa.fill_diagonal_v2 %x, %v : (tensor<*xf16>, tensor<f16>) -> tensor<*xf16>
            scf.yield %f : tensor<*xf16>
          } else {
            scf.yield %x : tensor<*xf16>
          }
          return %y : tensor<*xf16>
        }"""
        (y,) = nsa_run(module, [ones(3), ones(), Tensor.of(I1, False)], [F16], TARGET)
        self.assertTrue(y.same_bits(ones(3)))
        with self.assertRaisesRegex(ToolError, "error: .* rank 2 or more, but found rank 1"):
            nsa_run(module, [ones(3), ones(), Tensor.of(I1, True)], [F16], TARGET)


unittest.main()
