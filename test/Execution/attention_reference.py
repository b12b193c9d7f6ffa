# RUN: %python %s
"""The reference of the attention ops agrees with finite differences and with plain loops."""

import math
import unittest
from dataclasses import replace

import numpy as np
from nsa_testing import attention_reference as reference
from nsa_testing.attention_cases import ODD, SMALL, Batch, branch_case
from nsa_testing.attention_ops import CompressAttention, SelectedAttention, WindowAttention
from nsa_testing.tensors import F64

RAGGED = Batch([11, 0, 2, 7], 2, 2, 3, 2, F64, padding=1)


def attention(op, batch):
    op, operands = branch_case(np.random.default_rng(0), op, batch)
    return op.attention(*operands), operands


def seen_keys(op, t, blocks):
    if isinstance(op, CompressAttention):
        return [i for i in range(t + 1) if i * op.stride + op.block_size - 1 <= t]
    if isinstance(op, WindowAttention):
        return list(range(max(t - op.window + 1, 0), t + 1))
    begins = [int(block) * op.select_size for block in blocks if block >= 0]
    return [s for begin in begins for s in range(begin, min(begin + op.select_size, t + 1))]


class ReferenceTest(unittest.TestCase):
    def check_gradients(self, branch):
        dy = np.random.default_rng(1).standard_normal(branch.forward()[0].shape)
        for x, gradient in zip((branch.q, branch.k, branch.v), branch.gradients(dy), strict=True):
            for index in np.ndindex(x.shape):
                old, losses = x[index], []
                for step in (1e-5, -1e-5):
                    x[index] = old + step
                    losses.append((branch.forward()[0] * dy).sum())
                x[index] = old
                self.assertAlmostEqual(gradient[index], (losses[0] - losses[1]) / 2e-5, places=7)

    def test_gradients(self):
        for op in SMALL:
            self.check_gradients(attention(op, RAGGED)[0])

    def test_gradients_with_queries(self):
        for op in ODD:
            self.check_gradients(attention(op, replace(RAGGED, queries=[3, 0, 2, 1]))[0])

    def test_results_of_one_query_at_a_time(self):
        for op in SMALL:
            branch, operands = attention(op, replace(RAGGED, lengths=14, padding=0))
            out, lse = branch.forward()
            for t, h in np.ndindex(lse.shape):
                blocks = operands[3].values[t, h // 2] if isinstance(op, SelectedAttention) else []
                keys = seen_keys(op, t, blocks)
                terms = np.exp(branch.k[keys, h // 2] @ branch.q[t, h] / math.sqrt(3))
                self.assertAlmostEqual(math.exp(lse[t, h]), terms.sum())
                np.testing.assert_allclose(out[t, h] * terms.sum(), terms @ branch.v[keys, h // 2])

    def test_weights_of_the_windows_in_a_score(self):
        """With one key far above the others, a score is the weight of that window."""
        spans, sight = reference.spans([256], [1], [15]), reference.compress_sight(32, 16)
        for shifted, first in ((False, 3), (True, 4)):
            weights = []
            for k in 1000 * np.eye(15).reshape(15, 15, 1, 1):
                branch = reference.Attention(np.ones((1, 1, 1)), k, k, spans, sight, 1)
                weights.append(branch.block_scores(32, 16, 64, shifted)[0, 0, 1])
            self.assertEqual(weights, [0] * first + [1, 2, 2, 2, 1] + [0] * (10 - first))

    def test_choice(self):
        no = -np.inf
        scores = np.array([[[0, 1, 5, 5, 0, 0, no]], [[3, 0, no, no, no, no, no]], [[no] * 7]])
        chosen = reference.choose_blocks(reference.rank_blocks(scores, 1, 2), 4)
        self.assertEqual(chosen[:, 0].tolist(), [[0, 2, 4, 5], [0, 1, -1, -1], [-1] * 4])


unittest.main()
