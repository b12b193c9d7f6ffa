# A sanitized library cannot be loaded into a plain program.
# UNSUPPORTED: sanitizers
# REQUIRES: dlpack
# RUN: env PYTHONPATH=%nsa_source_dir/examples/embedding %python %s
"""The example host shares memory with NumPy, and survives modules that are refused."""

import os
import unittest

import numpy as np
from numpy.testing import assert_array_equal
from numpy_host import IS_VERSIONED, Executable

FILL = """!m = tensor<?x?xf32>
func.func @main(%x: !m MARK, %v: tensor<f32>) -> !m {
  %y = nsa.fill_diagonal_v2 %x, %v : (!m, tensor<f32>) -> !m
  return %y : !m
}"""
CACHE = """!pool = tensor<1x2x1x1xf32>
!cache = tensor<3x1x1xf32>
func.func @main(%x: !pool, %cache: !cache {nsa.donated}, %slots: tensor<1xi64>) -> !cache {
  %w = arith.constant dense<[[1.0], [10.0]]> : tensor<2x1xf32>
  %lens = arith.constant dense<2> : tensor<1xi64>
  %table = arith.constant dense<0> : tensor<1x1xi64>
  %y = nsa.compress_with_cache %x, %w, %cache, %slots, %lens pages(%table) block_size(2) stride(2)
      : (!pool, tensor<2x1xf32>, !cache, tensor<1xi64>, tensor<1xi64>, tensor<1x1xi64>) -> !cache
  return %y : !cache
}"""
ONE, TWO = np.array(1, np.float32), np.array(2, np.float32)


def compiled(text):
    return Executable(f"{os.environ['NSA_BINARY_DIR']}/lib/libNSACAPI.so", text.encode())


class ArraysTest(unittest.TestCase):
    def test_result_as_argument(self):
        fill = compiled(FILL.replace("MARK", ""))
        (first,) = fill(np.zeros((2, 3), np.float32), ONE)
        (second,) = fill(first.T, TWO)
        del fill
        assert_array_equal(first, np.eye(2, 3))
        assert_array_equal(second, 2 * np.eye(3, 2))
        self.assertEqual(first.strides, (12, 4))
        self.assertEqual(first.flags.writeable, IS_VERSIONED)

    def test_read_only_array_is_not_donated(self):
        x = np.frombuffer(bytes(16), np.float32).reshape(2, 2)
        (y,) = compiled(FILL.replace("MARK", "{nsa.donated}"))(x, ONE)
        assert_array_equal(y, np.eye(2))
        assert_array_equal(x, np.zeros((2, 2)))

    def test_cache_is_updated_in_place(self):
        step, cache = compiled(CACHE), np.full((3, 1, 1), -1, np.float32)
        for tokens, slot in (([1, 2], 2), ([3, 4], 0)):
            (y,) = step(np.float32(tokens).reshape(1, 2, 1, 1), cache, np.array([slot]))
            self.assertEqual(y.ctypes.data, cache.ctypes.data)
        with self.assertRaisesRegex(RuntimeError, "<source>:7:8: error: .*slots"):
            step(np.ones((1, 2, 1, 1), np.float32), cache, np.array([3]))
        assert_array_equal(cache.ravel(), [43, -1, 21])

    def test_view_keeps_its_donated_array_alive(self):
        fill = compiled(FILL.replace("MARK", "{nsa.donated}"))
        (y,) = fill(np.zeros((2, 2), np.float32), ONE)
        # NumPy would hand the memory of a dead array to one of these.
        others = [np.full((2, 2), 7, np.float32) for _ in range(20)]
        self.assertFalse(any(np.shares_memory(y, other) for other in others))
        assert_array_equal(y, np.eye(2))

    def test_refused_modules(self):
        for text, message in (
            ("", "'<source>' is empty"),
            (r'func.func @"a\00b"() { return }', "<source>:1:1: error: .*zero byte"),
            (FILL.replace("MARK", "{nsa.donated = 1}"), "<source>:2:1: error: .*no value"),
        ):
            with self.subTest(message), self.assertRaisesRegex(RuntimeError, message):
                compiled(text)


unittest.main()
