# RUN: %python %s %stand_in
# Python cannot load an instrumented library.
# UNSUPPORTED: sanitizers
"""The stand-in's general operators against NumPy, and the types and shapes that CANN refuses."""

import math
import sys
import unittest
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

sys.path.append(str(Path(__file__).parent / "Inputs"))
from stand_in import BF16, CODES, FAULT, INVALID, Out, acl, get_status, narrow, out, run, widen

RNG = np.random.default_rng(0)
X, Y = (RNG.uniform(0.5, 4, shape).astype(np.float32) for shape in [(3, 4, 5), (4, 1)])
INTEGERS = RNG.integers(-9, 9, (4, 5)).astype(np.int32)
erf = np.vectorize(math.erf)

UNARY = {
    "Abs": np.abs,
    "Cos": np.cos,
    "Erf": erf,
    "Exp": np.exp,
    "Log": np.log,
    "Neg": np.negative,
    "Round": np.rint,
    "Rsqrt": lambda x: x**-0.5,
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Sin": np.sin,
    "Sqrt": np.sqrt,
    "Tanh": np.tanh,
}
BINARY = {
    "Div": np.divide,
    "EqTensor": np.equal,
    "FloorDivide": np.floor_divide,
    "GeTensor": np.greater_equal,
    "GtTensor": np.greater,
    "LogicalAnd": np.logical_and,
    "LogicalOr": np.logical_or,
    "Maximum": np.maximum,
    "Minimum": np.minimum,
    "Mul": np.multiply,
    "NeTensor": np.not_equal,
    "PowTensorTensor": np.power,
    "SigmoidBackward": lambda dy, y: dy * y * (1 - y),
}


def like(array):
    return out(array.dtype, *array.shape)


def cast(array, dtype):
    return run("Cast", array, CODES[np.dtype(dtype).name], out(dtype, *array.shape))


class OperatorTest(unittest.TestCase):
    def check(self, expected, name, *arguments):
        with self.subTest(name):
            assert_allclose(run(name, *arguments, like(expected)), expected, rtol=1e-6)

    def refuse(self, *call, status=INVALID):
        self.assertEqual(get_status(run, *call), status)

    def test_elementwise(self):
        x = X[:, ::2].T
        for name, function in UNARY.items():
            self.check(function(x).astype(np.float32), name, x)
        x, y = X.round() - 1, np.array([[1], [2], [np.nan], [3]], np.float32)
        with np.errstate(invalid="ignore"):
            for name, function in BINARY.items():
                self.check(function(x, y), name, x, y)
        self.check(X + 2 * Y, "Add", X, Y, np.int32(2))
        self.check(X - Y, "Sub", X, Y, np.int32(1))
        self.check(np.where(X > 2, X, Y), "SWhere", X > 2, X, Y)
        x = widen(X)
        self.check(np.float32(x * (1 + erf(x / 2**0.5)) / 2), "GeluV2", X, 0)
        inner = (2 / np.pi) ** 0.5 * (x + 0.044715 * x**3)
        self.check(np.float32(x * (1 + np.tanh(inner)) / 2), "GeluV2", X, 1)

    def test_types(self):
        large = np.array([2**62 + 1, -7])
        assert_array_equal(run("Add", large, large, np.int32(1), like(large)), large + large)
        assert_array_equal(run("FloorDivide", large, np.array(2), like(large)), large // 2)
        assert_array_equal(run("Mul", large, large, like(large)), large * large)
        terms = np.full(9, 2**63 - 3)
        total = run("ReduceSum", terms, [0], 1, CODES["int64"], out(np.int64, 1))
        assert_array_equal(total, terms.sum())
        # The product of two f16 is rounded to f16, even for a wider result.
        half = X.astype(np.float16)
        self.check(np.float32(half * half), "Mul", half, half)
        self.check(half * np.float32(widen(narrow(Y, BF16))), "Mul", half, narrow(Y, BF16))
        self.refuse("Mul", X, Y, out(np.int32, *X.shape))
        self.refuse("Mul", X, Y, like(Y))
        self.refuse("Add", INTEGERS, INTEGERS, np.float32(1), like(INTEGERS))
        self.refuse("Exp", INTEGERS, out(np.float32, 4, 5))
        self.refuse("GeTensor", X > 1, X > 2, like(X > 1))
        self.refuse("Neg", np.zeros((1,) * 9), out(float, *(1,) * 9))

    def test_casts(self):
        bits = np.arange(2**16, dtype=np.uint16)
        with np.errstate(over="ignore", invalid="ignore"):
            for dtype in (np.float16, BF16):
                values = widen(bits.view(dtype))
                assert_array_equal(cast(bits.view(dtype), np.float32), values)
                # Each tie, and its neighbours.
                ties = np.float32((values[:-1] + values[1:]) / 2)
                near = np.stack([ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
                near = np.append(near[~np.isnan(near)], np.float32([65519.99, 65520]))
                assert_array_equal(cast(near, dtype).view(BF16), narrow(near, dtype).view(BF16))
        assert_array_equal(cast(X - 2, np.int32), np.trunc(X - 2))
        assert_array_equal(cast(INTEGERS, np.uint8), INTEGERS % 256)

    def test_copies(self):
        self.check(X.transpose(2, 0, 1), "Permute", X, [-1, 0, 1])
        self.check(X[:, :, 1:-1:2], "Slice", X, 2, 1, -1, 2)
        self.check(np.concatenate([X, X[:, :1]], 1), "Cat", (X, X[:, :1]), -2)
        target, expected = X.copy(), X.copy()
        run("InplaceCopy", Out(target[1:, :, ::2]), Y)
        run("InplaceFillScalar", Out(target[0, 1]), np.int32(7))
        expected[1:, :, ::2], expected[0, 1] = Y, 7
        assert_array_equal(target, expected)
        self.refuse("InplaceCopy", like(Y), X)
        self.refuse("InplaceCopy", Out(np.broadcast_to(Y, X.shape)), X)
        self.refuse("Permute", X, [0, 0, 1], like(X))
        self.refuse("Cat", (X, X), 1, like(X))

    def test_indices(self):
        index = np.array([3, 0])
        self.check(X[:, index], "IndexSelect", X, 1, index)
        expected = X.copy()
        expected[:, index] = X[:, :2]
        assert_array_equal(run("InplaceIndexCopy", Out(X.copy()), 1, index, X[:, :2]), expected)
        self.refuse("IndexSelect", X, 1, index - 1, like(X[:, :2]), status=FAULT)
        self.refuse("InplaceIndexCopy", like(X), 1, index * 0, X[:, :2], status=FAULT)

        values, order = run("Sort", INTEGERS, True, 0, True, like(INTEGERS), out(np.int64, 4, 5))
        assert_array_equal(order, np.argsort(-INTEGERS, 0, kind="stable"))
        assert_array_equal(values, -np.sort(-INTEGERS, 0))

    def test_reductions(self):
        self.check(X.sum((0, 2)), "ReduceSum", X, [-1, 0], False, CODES["float32"])
        self.check(np.zeros((3, 5), np.float32), "ReduceSum", X[:, :0], [1], False, 0)
        self.check(X.max(keepdims=True), "Amax", X, [], True)
        # The cast comes before the sum.
        self.check(X.astype(np.int64).sum(1), "ReduceSum", X, [1], False, CODES["int64"])
        self.refuse("ReduceSum", X, [1, -2], False, 0, out(np.float32, 3, 5))

    def test_matrix_products(self):
        lhs, rhs = (RNG.normal(size=s).astype(np.float32) for s in [(2, 1, 7, 9), (3, 21, 9)])
        rhs = rhs.swapaxes(1, 2)

        def check(a, b, mode, rounded=np.float32):
            expected = widen(a.astype(rounded)) @ widen(b.astype(rounded))
            found = run("Matmul", a, b, out(np.float32, *expected.shape), mode)
            assert_allclose(found, expected, atol=1e-5)

        check(lhs, rhs, 0)
        check(lhs[0, 0, 0], rhs, 0)
        check(lhs, rhs[0, :, 0], 0)
        check(lhs.astype(np.float16), rhs.astype(np.float16), 0)
        # HF32 has the digits of f16.
        check(lhs, rhs, 1, rounded=np.float16)
        self.refuse("Matmul", lhs, lhs, like(lhs), 0)
        acl.nsaStandInSetChip(b"ascend310p")
        self.addCleanup(acl.nsaStandInSetChip, b"ascend910b")
        self.assertEqual(get_status(check, lhs, rhs, 0), INVALID)


unittest.main()
