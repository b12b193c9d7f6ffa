# RUN: %python %s
"""The ops between the attention ops, as linalg, arith, math and TOSA, against NumPy."""

import math
import unittest

import numpy as np
from nsa_testing.tensors import BF16, F16, F32, I32, I64, Tensor
from nsa_testing.tools import ToolError, nsa_opt, nsa_run

TARGET = "--target=ascend910b"
rng = np.random.default_rng(0)

TYPES = """
!v = tensor<?xf32>
!m = tensor<?x?xf32>
!c = tensor<?x?x?xf32>
#same = affine_map<(i, j) -> (i, j)>
#swap = affine_map<(i, j) -> (j, i)>
#row = affine_map<(i, j) -> (i)>
#top = affine_map<(i, j) -> (0, j)>
"""

LINALG = """
func.func @main(%a: !m, %b: !m, %c: !m, %v: !v, %x: !c, %y: !c, %h: tensor<?x?xbf16>, %s: f32)
    -> (!m, !m, !v, !c, !m, !v, !v, !m, !m, !m, tensor<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m) -> !m
  %rows = tensor.dim %a, %c0 : !m
  %columns = tensor.dim %a, %c1 : !m
  %zero = arith.constant 0.0 : f32
  %zeros = tensor.splat %zero[%rows, %rows] : !m
  %1 = linalg.matmul indexing_maps = [affine_map<(i, j, k) -> (i, k)>,
      affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]
      ins(%a, %h : !m, tensor<?x?xbf16>) outs(%zeros : !m) -> !m
  %2 = linalg.reduce { arith.addf } ins(%a : !m) outs(%v : !v) dimensions = [1]
  %3 = linalg.contract indexing_maps = [affine_map<(b, i, j, k) -> (i, b, k)>,
      affine_map<(b, i, j, k) -> (k, j)>, affine_map<(b, i, j, k) -> (j, b, i)>]
      ins(%x, %b : !c, !m) outs(%y : !c) -> !c
  %4 = linalg.broadcast ins(%v : !v) outs(%a : !m) dimensions = [1]
  %5 = linalg.reduce { arith.maximumf } ins(%x : !c) outs(%v : !v) dimensions = [1, 2]
  %6 = linalg.contract indexing_maps = [#same, #same, #row]
      ins(%a, %a : !m, !m) outs(%v : !v) -> !v
  %flipped = tensor.empty(%columns, %rows) : !m
  %7 = linalg.transpose ins(%a : !m) outs(%flipped : !m) permutation = [1, 0]
  %8:2 = linalg.generic {indexing_maps = [#same, #row, #top, #same, #swap],
                         iterator_types = ["parallel", "parallel"]}
      ins(%a, %v, %a : !m, !v, !m) outs(%a, %flipped : !m, !m) {
  ^bb0(%p: f32, %q: f32, %r: f32, %old: f32, %_: f32):
    %t = arith.mulf %p, %s : f32
    %u = arith.subf %t, %q : f32
    %less = arith.cmpf ult, %u, %r : f32
    %w = arith.select %less, %old, %zero : f32
    linalg.yield %w, %u : f32, f32
  } -> (!m, !m)
  %integers = tensor.empty(%rows, %columns) : tensor<?x?xi32>
  %9 = linalg.map outs(%integers : tensor<?x?xi32>) (%_: i32) {
    %j = linalg.index 1 : index
    %narrow = arith.index_cast %j : index to i32
    linalg.yield %narrow : i32
  }
  return %0, %1, %2, %3, %4, %5, %6, %7, %8#0, %8#1, %9
      : !m, !m, !v, !c, !m, !v, !v, !m, !m, !m, tensor<?x?xi32>
}"""

SLICES = """
func.func @main(%a: !m, %b: !m, %i: index, %step: index) -> (!v, !m, !m, !m, !m, !m) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %a, %c1 : !m
  %r = tensor.dim %b, %c0 : !m
  %row = tensor.extract_slice %a[%i, 0] [1, %n] [1, 1] : !m to !v
  %part = tensor.extract_slice %a[%i, 1] [%r, %r] [1, %step] : !m to !m
  %tall = tensor.concat dim(0) %a, %b, %a : (!m, !m, !m) -> !m
  %wide = tensor.concat dim(1) %b, %part : (!m, !m) -> !m
  %first = tensor.insert_slice %part into %tall[1, 0] [%r, %r] [3, %step] : !m into !m
  %second = tensor.insert_slice %row into %first[0, 0] [1, %n] [1, 1] : !v into !m
  return %row, %part, %tall, %wide, %second, %a : !v, !m, !m, !m, !m, !m
}"""

ACTIVATIONS = """
!t = tensor<7xf16>
func.func @main(%x: !t) -> (!t, !t, !t, !t) {
  %one = arith.constant dense<1.0> : !t
  %half = arith.constant dense<0.5> : !t
  %root = arith.constant dense<1.41421356> : !t
  %slope = arith.constant dense<0.79788456> : !t
  %cubic = arith.constant dense<0.044715> : !t
  %0 = arith.negf %x : !t
  %1 = math.exp %0 : !t
  %2 = arith.addf %one, %1 : !t
  %sigmoid = arith.divf %one, %2 : !t
  %3 = arith.divf %x, %root : !t
  %4 = math.erf %3 : !t
  %5 = arith.addf %4, %one : !t
  %halved = arith.mulf %x, %half : !t
  %gelu = arith.mulf %halved, %5 : !t
  %6 = arith.mulf %x, %x : !t
  %7 = arith.mulf %6, %x : !t
  %8 = arith.mulf %cubic, %7 : !t
  %9 = arith.addf %x, %8 : !t
  %10 = arith.mulf %9, %slope : !t
  %11 = math.tanh %10 : !t
  %12 = arith.addf %one, %11 : !t
  %13 = arith.mulf %12, %half : !t
  %tanh = arith.mulf %x, %13 : !t
  %14 = math.erf %x : !t
  %15 = arith.addf %14, %one : !t
  %other = arith.mulf %halved, %15 : !t
  return %sigmoid, %gelu, %tanh, %other : !t, !t, !t, !t
}"""

TOSA = """
func.func @main(%a: !c, %b: !c, %g: !c) -> (!c, !c, tensor<?x1x?xf32>, tensor<?xf16>) {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %0 = tosa.transpose %b {perms = array<i32: 0, 2, 1>} : (!c) -> !c
  %1 = tosa.matmul %a, %0, %zero, %zero : (!c, !c, tensor<1xf32>, tensor<1xf32>) -> !c
  %2 = tosa.sigmoid %g : (!c) -> !c
  %3 = tosa.mul %1, %2, %shift : (!c, !c, tensor<1xi8>) -> !c
  %4 = tosa.sub %g, %3 : (!c, !c) -> !c
  %5 = tosa.concat %4, %1 {axis = 2 : i32} : (!c, !c) -> !c
  %6 = tosa.reduce_sum %5 {axis = 1 : i32} : (!c) -> tensor<?x1x?xf32>
  %all = tosa.const_shape {values = dense<-1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %7 = tosa.reshape %4, %all : (!c, !tosa.shape<1>) -> !v
  %8 = tosa.cast %7 : (!v) -> tensor<?xf16>
  return %3, %5, %6, %8 : !c, !c, tensor<?x1x?xf32>, tensor<?xf16>
}"""

# As tiling leaves it: tiles of 3 rows, the last of which is shorter.
TILES = """
func.func @main(%a: !m, %s: f32) -> (!m, !m) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %a, %c0 : !m
  %n = tensor.dim %a, %c1 : !m
  %0:2 = scf.forall (%i) = (0) to (%rows) step (3) shared_outs(%y = %a, %z = %a) -> (!m, !m) {
    %size = affine.min affine_map<(i)[rows] -> (rows - i, 3)>(%i)[%rows]
    %column = affine.apply affine_map<(i) -> (i floordiv 3)>(%i)
    %tile = tensor.extract_slice %a[%i, 0] [%size, %n] [1, 1] : !m to !m
    %sin = math.sin %tile : !m
    %cos = math.cos %tile : !m
    %marked = tensor.insert %s into %cos[%c0, %column] : !m
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %sin into %y[%i, 0] [%size, %n] [1, 1] : !m into !m
      tensor.parallel_insert_slice %marked into %z[%i, 0] [%size, %n] [1, 1] : !m into !m
    }
  }
  return %0#0, %0#1 : !m, !m
}"""


def normal(*shape, element=F32):
    return Tensor.normal(rng, element, shape)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


class TensorOpsTest(unittest.TestCase):
    def check(self, module, inputs, expected, *flags, elements=None, tolerance=1e-5):
        elements = elements or [F32] * len(expected)
        outputs = nsa_run(TYPES + module, inputs, elements, TARGET, *flags)
        for index, (found, wanted) in enumerate(zip(outputs, expected, strict=True)):
            self.assertEqual(found.shape, wanted.shape)
            np.testing.assert_allclose(found.values, wanted, tolerance, tolerance, err_msg=index)

    def test_linalg(self):
        for (m, k, n), flags in (
            ((3, 5, 4), ["--dynamic"]),
            ((2, 0, 1), ["--dynamic"]),
            ((1, 3, 2), []),
        ):
            inputs = [normal(m, k), normal(k, n), normal(m, n), normal(m), normal(m, 2, k)]
            inputs += [normal(n, 2, m), normal(m, k, element=BF16), Tensor.of(F32, 1.5)]
            a, b, c, v, x, y, h, s = (tensor.values for tensor in inputs)
            shifted = a * s - v[:, None]
            expected = [
                a @ b + c,
                a @ h.T,
                a.sum(1) + v,
                np.einsum("ibk,kj->jbi", x, b) + y,
                np.broadcast_to(v[:, None], a.shape),
                np.maximum(x.max((1, 2), initial=-np.inf), v),
                (a * a).sum(1) + v,
                a.T,
                np.where(shifted < a[:1], a, 0),
                shifted.T,
                np.indices(a.shape)[1],
            ]
            self.check(LINALG, inputs, expected, *flags, elements=[F32] * 10 + [I32])

    def test_slices(self):
        inputs = [normal(4, 5), normal(2, 5), Tensor.of(I64, 1), Tensor.of(I64, 3)]
        a, b = inputs[0].values, inputs[1].values
        part, tall = a[1:3, 1::3], np.concatenate([a, b, a])
        changed = tall.copy()
        changed[1:5:3, ::3], changed[0] = part, a[1]
        expected = [a[1], part, tall, np.hstack([b, part]), changed, a]
        self.check(SLICES, inputs, expected, "--dynamic")
        inputs[3] = Tensor.of(I64, -1)
        with self.assertRaisesRegex(ToolError, r":\d+:\d+: error: .* stride of at least 0.* -1"):
            self.check(SLICES, inputs, expected, "--dynamic")

    def test_tiles(self):
        a = normal(7, 4)
        marked = np.cos(a.values)
        marked[[0, 3, 6], [0, 1, 2]] = 9
        self.check(TILES, [a, Tensor.of(F32, 9)], [np.sin(a.values), marked], "--dynamic")

    def test_activations(self):
        x = Tensor.of(F16, [-9, -2, -0.5, 0, 0.3, 1, 6])
        v, erf = x.values, np.vectorize(math.erf)
        curves = erf(v / 2**0.5), np.tanh((2 / np.pi) ** 0.5 * (v + 0.044715 * v**3)), erf(v)
        expected = [sigmoid(v), *(v * (1 + curve) / 2 for curve in curves)]
        self.check(ACTIVATIONS, [x], expected, elements=[F16] * 4, tolerance=2e-3)
        ir = nsa_opt(ACTIVATIONS, "--nsa-to-ascend-pipeline=soc=ascend910b")
        counts = [ir.count(f'"{name}"') for name in ("Sigmoid", "GeluV2", "Erf", "Exp", "Tanh")]
        self.assertEqual(counts, [1, 2, 1, 0, 0])

    def test_tosa_broadcasts_by_run_time_sizes(self):
        for gate, flags in (((2, 1, 4), ["--dynamic"]), ((1, 3, 1), [])):
            inputs = [normal(2, 3, 5), normal(2, 4, 5), normal(*gate)]
            a, b, g = (tensor.values for tensor in inputs)
            product = a @ b.transpose(0, 2, 1)
            gated = product * sigmoid(g)
            joined = np.concatenate([g - gated, product], 2)
            expected = [gated, joined, joined.sum(1, keepdims=True), (g - gated).ravel()]
            self.check(TOSA, inputs, expected, *flags, elements=[F32] * 3 + [F16], tolerance=1e-3)

    def test_sizes_that_differ(self):
        module = (
            "func.func @main(%a: !v, %b: !v) -> !v {\n%0 = arith.addf %a, %b : !v\nreturn %0 : !v }"
        )
        with self.assertRaisesRegex(ToolError, r":\d+:\d+: error: .* to be 3, but found 1"):
            self.check(module, [normal(3), normal(1)], [np.zeros(3)], "--dynamic")


unittest.main()
