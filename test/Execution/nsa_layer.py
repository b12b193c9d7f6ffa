# A sanitized library cannot be loaded into a plain program.
# UNSUPPORTED: sanitizers
# REQUIRES: dlpack
# RUN: %python %s
"""The example layer agrees with NumPy, learns, and decodes what it computes in one call."""

import contextlib
import io
import os
import runpy
import unittest
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
from nsa_testing import attention_reference as attention
from nsa_testing import reference

LIBRARY = f"{os.environ['NSA_BINARY_DIR']}/lib/libNSACAPI.so"
DRIVER = Path(os.environ["NSA_SOURCE_DIR"], "examples/nsa_layer.py")
LENGTHS = [140, 0, 2, 36]
example = SimpleNamespace(**runpy.run_path(str(DRIVER)))


def forward(x, wq, wk, wv, wg, ck, cv):
    q, k, v, logits = (np.tensordot(x.astype(np.float64), w, 1) for w in (wq, wk, wv, wg))
    starts, scale = reference.window_starts(LENGTHS, 32, 16), q.shape[2] ** -0.5
    kc, vc = reference.compress(k, ck, starts), reference.compress(v, cv, starts)
    counts = [attention.window_count(n, 32, 16) for n in LENGTHS]
    windows = attention.spans(LENGTHS, LENGTHS, counts)
    compressed = attention.Attention(q, kc, vc, windows, attention.compress_sight(32, 16), scale)
    ranks = attention.rank_blocks(compressed.block_scores(32, 16, 32, shifted=False), 1, 2)
    sights = (
        attention.selected_sight(attention.choose_blocks(ranks, 4), 32),
        attention.window_sight(48),
    )
    tokens = attention.spans(LENGTHS, LENGTHS, LENGTHS)
    branches = [compressed, *(attention.Attention(q, k, v, tokens, s, scale) for s in sights)]
    gates = 1 / (1 + np.exp(-logits))
    return sum(gates[:, :, [i]] * branch.forward()[0] for i, branch in enumerate(branches))


class LayerTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.layer = example.compile_layer(LIBRARY)

    def setUp(self):
        self.rng, self.lens = np.random.default_rng(1), np.array(LENGTHS)
        self.x = example.random_tokens(self.rng, sum(LENGTHS))
        self.weights = example.random_weights(self.rng)

    def test_forward(self):
        (y,) = self.layer(self.x, self.lens, *self.weights, function="forward")
        np.testing.assert_allclose(y, forward(self.x, *self.weights), atol=5e-3)

    def test_loss_and_gradients(self):
        """A step gives the gradients away. Finite differences check them in random directions."""
        shape, rate = (len(self.x), example.HEADS, example.HEAD_SIZE), np.array(1024, np.float32)
        target = self.rng.standard_normal(shape, dtype=np.float32)

        def loss(position, change):
            weights = list(self.weights)
            weights[position] = weights[position].astype(np.float64) + change
            return np.mean((forward(self.x, *weights) - target) ** 2)

        found, *new = self.layer(
            self.x, self.lens, target, rate, *self.weights, function="train_step"
        )
        self.assertAlmostEqual(float(found), loss(0, 0), places=3)
        for i, (before, after) in enumerate(zip(self.weights, new, strict=True)):
            gradient = (before - after) / rate
            for direction in self.rng.standard_normal((2, *gradient.shape)):
                slope = (loss(i, 1e-7 * direction) - loss(i, -1e-7 * direction)) / 2e-7
                bound = 1e-2 * np.linalg.norm(gradient)
                self.assertAlmostEqual((gradient * direction).sum(), slope, delta=bound, msg=i)

    def test_driver(self):
        compiled = mock.patch.dict(example.main.__globals__, compile_layer=lambda _: self.layer)
        with compiled, contextlib.redirect_stdout(io.StringIO()) as output:
            example.main(LIBRARY)
        *steps, last = output.getvalue().splitlines()
        losses = [float(line.split()[-1]) for line in steps]
        self.assertEqual(losses, sorted(losses, reverse=True))
        self.assertLess(losses[-1], losses[0] / 3)
        self.assertIn("agree with @forward", last)


unittest.main()
