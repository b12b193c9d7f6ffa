# A sanitized library cannot be loaded into a plain program.
# UNSUPPORTED: sanitizers
# RUN: env CXX=%cxx %python %s
"""The example layer through both entries, against the CPU. Prints the manual's counts."""

import os
import unittest
from pathlib import Path

import numpy as np
from nsa_testing.ascend_host import EntryError, Host, OnHost, describe
from nsa_testing.tensors import F32, I64, Tensor
from nsa_testing.tools import nsa_run

ROOT = Path(os.environ["NSA_SOURCE_DIR"])
LAYER = (ROOT / "examples/nsa_layer.mlir").read_text()
READS_BACK = """
func.func @first_square(%x: tensor<?xf32>) -> (f32, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %squares = arith.mulf %x, %x : tensor<?xf32>
  %first = tensor.extract %squares[%c0] : tensor<?xf32> loc("extract":7:1)
  return %first, %x : f32, tensor<?xf32>
}"""
LENS = np.array([170, 0, 2, 50])
rng = np.random.default_rng(0)
X = rng.standard_normal((LENS.sum(), 16), np.float32)
TARGET = rng.standard_normal((len(X), 4, 16), np.float32)
RATE = np.array(64, np.float32).view(OnHost)
WEIGHTS = [
    rng.normal(0, shape[0] ** -0.5, shape).astype(np.float32)
    for shape in ((16, 4, 16), (16, 2, 16), (16, 2, 16), (16, 4, 3), (32, 2), (32, 2))
]
TABLE = np.array([[4, 0, 2], [3, -1, -1]])
DECODED = ["f4"] + ["f2"] * 4


def run_on_cpu(function, arrays, count):
    inputs = [Tensor(I64 if a.dtype == "i8" else F32, np.asarray(a)) for a in arrays]
    outputs = nsa_run(LAYER, inputs, [F32] * count, f"--function={function}")
    return [output.stored for output in outputs]


def decoding_inputs(length):
    """For token `length` of the first sequence, and of the last while it has one."""
    starts = [0, len(X) - LENS[-1]][: 1 + (length <= LENS[-1])]
    lens, table = np.full(len(starts), length), TABLE[: len(starts)]
    rows = np.add(starts, length - 1)
    return rows, [X[rows], lens, table, table[:, 0] * 64 + max(length - 32, 0) // 16]


def empty_caches():
    return [np.full((5, 64, 2, 16), np.nan, np.float16) for _ in range(4)]


class LayerTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.host = Host(LAYER + READS_BACK)
        cls.addClassCleanup(cls.host.close)
        (cls.y,) = run_on_cpu("forward", [X, LENS, *WEIGHTS], 1)

    def call_both(self, function, arrays, dtypes):
        """The entries give the same bits, at the costs that the manual states."""
        host = self.host
        results = host.call_blocking(function, arrays, dtypes)
        blocking = host.counters
        for one, other in zip(results, host.call_queueing(function, arrays, dtypes), strict=True):
            np.testing.assert_array_equal(one, other)
        self.assertEqual((host.counters.waits, host.counters.allocations), (0, 0))
        self.assertLess(host.workspace_size, blocking.peak_bytes)
        for entry, counts, size in (
            ("blocking", blocking, blocking.peak_bytes),
            ("queueing", host.counters, host.workspace_size),
        ):
            row = (
                f"| `@{function}` | {entry} | {counts.launches} | {counts.copies} "
                f"| {counts.waits} | {counts.allocations} | {size:,} |"
            )
            print(row)
            with self.subTest(entry):
                self.assertTrue(row in (ROOT / "docs/ascend-entries.md").read_text(), row)
        return results

    def test_forward(self):
        (y,) = self.call_both("forward", [X, LENS, *WEIGHTS], ["f4"])
        np.testing.assert_allclose(y, self.y, atol=5e-3)

    def test_training_step(self):
        arrays = [X, LENS, TARGET, RATE, *WEIGHTS]
        found = self.call_both("train_step", arrays, ["f4"] * 7)
        expected = run_on_cpu("train_step", arrays, 7)
        for before, after, wanted in zip([0, *WEIGHTS], found, expected, strict=True):
            np.testing.assert_allclose(after, wanted, atol=1e-2 * np.abs(wanted - before).max())

    def test_one_decoding_step(self):
        caches = [rng.standard_normal(c.shape).astype(c.dtype) for c in empty_caches()]
        self.call_both("decode_step", [*decoding_inputs(48)[1], *caches, *WEIGHTS], DECODED)

    def test_decoding_loop(self):
        """All steps are queued before any runs, and each updates the caches in place."""
        caches = [self.host.upload(cache) for cache in empty_caches()]
        weights, steps = [self.host.upload(weight) for weight in WEIGHTS], []
        for length in range(1, LENS[0] + 1):
            rows, inputs = decoding_inputs(length)
            y, *updated = self.host.enqueue("decode_step", [*inputs, *caches, *weights], DECODED)
            self.assertEqual([c.data for c in updated], [c.data for c in caches])
            inputs[1][:] = -1
            steps.append((rows, y))
        for rows, y in steps:
            np.testing.assert_allclose(self.host.download(y, "f4"), self.y[rows], atol=5e-3)

    def test_value_that_only_the_device_has(self):
        with self.assertRaisesRegex(EntryError, "extract:7:1: error: .* never waits"):
            self.host.enqueue("first_square", [X[0]], ["f4"] * 2)

    def test_blocking_entry_takes_an_argument_on_32_bytes(self):
        tail = describe(self.host.upload(X[0]).data + 32, [8])
        first, same = self.host.call_blocking("first_square", [tail], ["f4"] * 2)
        self.assertEqual([first, *same], [X[0, 8] * X[0, 8], *X[0, 8:]])

    def test_failed_check(self):
        with self.assertRaisesRegex(EntryError, r":\d+:\d+: error: .* but found a total of 223"):
            self.host.enqueue("forward", [X, np.array([222, 1]), *WEIGHTS], ["f4"])


unittest.main()
