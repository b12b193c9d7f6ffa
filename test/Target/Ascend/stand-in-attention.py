# RUN: %python %s %stand_in
# Python cannot load an instrumented library.
# UNSUPPORTED: sanitizers
"""The stand-in's attention operators against NumPy models of CANN's kernels, quirks included."""

import sys
import unittest
from itertools import pairwise
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parent / "Inputs"))
from stand_in import (
    BF16,
    FAULT,
    INVALID,
    NO_KERNEL,
    TILING,
    Out,
    acl,
    get_status,
    narrow,
    out,
    run,
    widen,
)

RNG = np.random.default_rng(0)
SCALE = 0.2
LOWEST = float(np.finfo(np.float32).min)
ANY_MASK = np.zeros((1, 1), bool)
TRIANGLE = np.triu(np.ones((2048, 2048), bool), 1)


def draw(*shape, dtype=np.float16):
    return narrow(RNG.normal(size=shape), dtype)


def ends(lengths):
    return np.cumsum(lengths).tolist()


class Problem:
    """A ragged batch, and its attention in f64 over all pairs of rows."""

    def __init__(self, queries, keys, group=2, size=32, value_size=16, dtype=np.float16):
        self.group, self.heads, self.dtype = group, 2 * group, dtype
        self.q = draw(sum(queries), self.heads, size, dtype=dtype)
        self.dy = draw(sum(queries), self.heads, value_size, dtype=dtype)
        self.k = draw(sum(keys), 2, size, dtype=dtype)
        self.v = draw(sum(keys), 2, value_size, dtype=dtype)
        self.ends = ends(queries), ends(keys)
        # For each query, as a column: its position, and its sequence's queries and keys.
        self.t = np.concatenate([np.arange(count) for count in queries])[:, None]
        self.queries, self.keys = (np.repeat(n, queries)[:, None] for n in (queries, keys))
        # For each pair: the key's position in the query's sequence.
        self.p = np.arange(sum(keys)) - np.repeat(self.ends[1], queries)[:, None] + self.keys
        self.own = (self.p >= 0) & (self.p < self.keys)

    def solve(self, counts, masked=False):
        """`counts` says how often each query reads each key, for each key head or for all."""
        counts = np.repeat(np.broadcast_to(counts, (2, *self.p.shape)), self.group, 0)
        q, dy = (widen(x).swapaxes(0, 1) for x in (self.q, self.dy))
        k, v = (np.repeat(widen(x).swapaxes(0, 1), self.group, 0) for x in (self.k, self.v))
        scores = np.where(masked, LOWEST, SCALE * q @ k.swapaxes(1, 2))
        scores = np.where(counts > 0, scores, -np.inf)
        self.max = scores.max(2)
        terms = counts * np.exp(scores - self.max[..., None])
        self.sum = terms.sum(2)
        self.weights = terms / self.sum[..., None]
        result = self.weights @ v
        self.out = result.swapaxes(0, 1)
        slopes = SCALE * self.weights * (dy @ v.swapaxes(1, 2) - (dy * result).sum(2)[..., None])
        dk, dv = slopes.swapaxes(1, 2) @ q, self.weights.swapaxes(1, 2) @ dy
        dk, dv = (x.reshape(2, self.group, *x.shape[1:]).sum(1) for x in (dk, dv))
        self.gradients = [x.swapaxes(0, 1) for x in (slopes @ k, dk, dv)]
        return self

    def statistics(self, in_slabs):
        """The maxima and the sums, as CANN stores them."""
        for values in (self.max, self.sum):
            slabs = [values[:, a:b].ravel() for a, b in pairwise([0, *self.ends[0]])]
            flat = np.concatenate(slabs) if in_slabs else values.T
            yield np.repeat(flat, 8).reshape(-1, self.heads, 8).astype(np.float32)

    def results(self):
        statistics = [out(np.float32, len(self.q), self.heads, 8) for _ in range(2)]
        return *statistics, out(self.dtype, *self.dy.shape)

    def gradient_results(self):
        return [Out(np.zeros_like(x)) for x in (self.q, self.k, self.v)]

    def flash(self, mask, mode, before=2**31 - 1, after=2**31 - 1, gradient=False):
        options = (None, *self.ends, SCALE, 1.0, before, after, self.heads, "TND", 0, mode)
        if gradient:
            saved = (*self.statistics(True), None, narrow(self.out, self.dtype))
            tensors = (self.q, self.k, self.v, self.dy, None, None, None, mask, *saved)
            name = "FlashAttentionUnpaddingScoreGrad"
            return run(name, *tensors, *options, *self.gradient_results(), None)
        high, total, result = self.results()
        tensors = (self.q, self.k, self.v, None, None, None, mask)
        return run("FlashAttentionVarLenScore", *tensors, *options, high, total, None, result)

    def compress(self, mask=None, forced=None, sizes=(32, 16, 64), count=2):
        tensors = (self.q, self.k, self.v, mask, forced, *self.ends, None)
        options = (SCALE, self.heads, "TND", 1, *sizes, count)
        best = out(np.int32, len(self.q), 2, count)
        return run("NsaCompressAttention", *tensors, *options, *self.results(), best)

    def select(self, blocks, size, mode, mask=None):
        tensors = (self.q, self.k, self.v, blocks.astype(np.int32), mask, *self.ends)
        options = (SCALE, self.heads, "TND", mode, size, blocks.shape[2])
        return run("NsaSelectedAttention", *tensors, *options, *self.results())

    def select_gradient(self, blocks, size, mode):
        saved = (narrow(self.out, self.dtype), self.dy, *self.statistics(False))
        tensors = (self.q, self.k, self.v, *saved, blocks.astype(np.int32), *self.ends, None)
        options = (SCALE, size, blocks.shape[2], self.heads, "TND", mode)
        return run("NsaSelectedAttentionGrad", *tensors, *options, *self.gradient_results())

    def count_listed(self, blocks, size):
        return (blocks.swapaxes(0, 1)[..., None] == self.p[:, None] // size).sum(2)

    def page(self, size):
        """The keys and values in shuffled pages that are otherwise NaN, and their table."""
        lengths = np.diff([0, *self.ends[1]])
        table = RNG.permutation(len(lengths) * (max(lengths) // size + 1)).reshape(len(lengths), -1)
        rows = np.concatenate(
            [
                pages[np.arange(n) // size] * size + np.arange(n) % size
                for pages, n in zip(table, lengths, strict=True)
            ]
        )
        pools = []
        for tensor in (self.k, self.v):
            pools.append(np.full((table.size * size, tensor[0].size), np.nan, self.dtype))
            pools[-1][rows] = tensor.reshape(len(rows), -1)
        return [pool.reshape(table.size, size, -1) for pool in pools], table.astype(np.int32)

    def score_blocks(self, query, blocks):
        """For 32, 16 and 64, CANN weighs windows 4j to 4j+4 by 1, 2, 2, 2 and 1."""
        shares = self.weights[:, query, self.own[query]].reshape(2, self.group, -1).sum(1)
        shares = np.pad(shares, ((0, 0), (0, 9)))
        return np.stack([shares[:, 4 * j :][:, :5] @ [1, 2, 2, 2, 1] for j in range(blocks)], 1)


class AttentionTest(unittest.TestCase):
    def check(self, found, expected):
        for array, exact in zip(found, expected, strict=True):
            tolerance = {"float32": 1e-5, "float16": 2e-3, "uint16": 1.5e-2}[array.dtype.name]
            np.testing.assert_allclose(widen(array), exact, rtol=tolerance, atol=2 * tolerance)

    def check_forward(self, found, problem, in_slabs):
        self.check(found[:3], [*problem.statistics(in_slabs), problem.out])

    def check_choice(self, found, scores):
        best = np.argsort(-scores, axis=1, kind="stable")
        np.testing.assert_array_equal(found, best[:, : found.shape[1]])

    def test_flash_attention(self):
        for dtype in (np.float16, BF16, np.float32):
            x = Problem([5, 0, 20], [9, 3, 20], dtype=dtype)
            t = x.t + x.keys - x.queries
            mask = np.triu(RNG.random((20, 20)) < 0.5, 1)
            for arguments, sees in [
                ((None, 4, 3, 0), True),
                ((mask, 1), ~mask[x.t, x.p.clip(0, 19)]),
                ((TRIANGLE, 2), x.p <= x.t),
                ((TRIANGLE, 3), x.p <= t),
                ((TRIANGLE, 4, 3, 0), (x.p <= t) & (x.p >= t - 3)),
            ]:
                with self.subTest(dtype=dtype, mode=arguments[1]):
                    x.solve(x.own & sees)
                    self.check_forward(x.flash(*arguments), x, in_slabs=True)
                    self.check(x.flash(*arguments, gradient=True), x.gradients)

    def test_flash_attention_refusals(self):
        x = Problem([4], [6]).solve(1)
        self.assertEqual(get_status(x.flash, np.zeros((4, 8), bool), 1), TILING)
        self.assertEqual(get_status(x.flash, np.zeros((4, 6), bool), 3), TILING)
        self.assertEqual(get_status(x.flash, ~TRIANGLE, 3), FAULT)
        self.assertEqual(get_status(x.flash, TRIANGLE, 4, 0, 0), 0)
        self.assertEqual(get_status(x.flash, TRIANGLE, 4, 0, 0, gradient=True), TILING)
        self.assertEqual(get_status(Problem([6], [4]).flash, TRIANGLE, 3), TILING)
        acl.nsaStandInSetChip(b"Ascend910B")
        self.addCleanup(acl.nsaStandInSetChip, b"ascend910b")
        self.assertEqual(get_status(x.flash, None, 0), NO_KERNEL)

    def test_compress_attention(self):
        x = Problem([200, 0, 40], [11, 9, 14], dtype=BF16)
        hidden = np.arange(14) * 16 + 31 > np.arange(200)[:, None]
        forced = RNG.random((200, 4)) < 0.1
        # The first 31 queries see no key, and so take the mean of all.
        x.solve(x.own, masked=hidden[x.t, x.p.clip(0, 13)])
        found = x.compress(hidden, forced, count=3)
        self.check_forward(found, x, in_slabs=True)
        for query in range(31, 200):
            scores = np.where(forced[query, :3], np.inf, x.score_blocks(query, 3))
            self.check_choice(found[3][query], scores)

        x.v[10] = 0x7FC0
        self.assertTrue(np.isnan(widen(x.compress(hidden)[2][:200])).all(), "NaN under a mask")

    def test_compress_attention_refusals(self):
        x = Problem([8, 8], [16, 5])
        self.assertEqual(get_status(x.compress), 0)
        self.assertEqual(get_status(x.compress, count=3), TILING)
        self.assertEqual(get_status(x.compress, sizes=(32, 16, 128), count=1), TILING)
        self.assertEqual(get_status(x.compress, sizes=(32, 16, 48)), INVALID)
        self.assertEqual(get_status(x.compress, np.zeros((8, 17), bool)), INVALID)
        self.assertEqual(get_status(Problem([8], [8], group=3).compress), INVALID)
        x.ends[0][1] -= 1
        self.assertEqual(get_status(x.compress), INVALID)

    def test_selected_attention(self):
        x = Problem([40, 50], [48, 64])
        blocks = RNG.integers(0, 3, (90, 2, 3))
        blocks[..., 1] = 0
        listed = x.count_listed(blocks, 16)
        self.check_forward(x.select(blocks, 16, 2), x.solve(listed), in_slabs=False)
        self.check(x.select_gradient(blocks, 16, 0), x.gradients)
        x.solve(listed * (x.p <= x.t))
        self.check_forward(x.select(blocks, 16, 2, ANY_MASK), x, in_slabs=False)

        # Block -1 is the end of the sequence before, if there is one.
        blocks[40:, :, 0] = -1
        x.solve(x.count_listed(blocks, 16))
        self.check_forward(x.select(blocks, 16, 0), x, in_slabs=False)
        self.assertEqual(get_status(x.select, blocks - 1, 16, 2, ANY_MASK), FAULT)
        self.assertEqual(get_status(x.select, blocks, 24, 0), TILING)
        self.assertEqual(get_status(x.select_gradient, blocks, 16, 2), INVALID)
        self.assertEqual(get_status(Problem([90], [64], size=24).select, blocks, 16, 0), INVALID)

    def test_causal_selected_gradient(self):
        x = Problem([1100], [1216], group=1, size=16)
        blocks = np.tile(np.arange(16), (1100, 2, 1))
        blocks[1024:, :, 3] = x.t[1024:] // 64
        # In a late row, the kernel does not mask a block of the future.
        blocks[1024:, :, 9] = 18
        x.solve(x.count_listed(blocks, 64) * ((x.p <= x.t) | (x.p >= 18 * 64)))
        self.check(x.select_gradient(blocks, 64, 2), x.gradients)

    def test_compress_attention_infer(self):
        x = Problem([1, 3], [30, 24])
        pools, table = x.page(16)

        def infer(mask, tokens=(500, 401), count=5):
            tensors = (x.q, *pools, mask, table, [1, 3], [30, 24], list(tokens), None)
            options = (x.heads, 2, 64, count, 32, 16, SCALE, "TND", 16, 0)
            results = x.results()[2], out(np.int32, 4, 2, count)
            return run("NsaCompressAttentionInfer", *tensors, *options, *results)

        self.check(infer(None)[:1], [x.solve(x.own).out])
        # The last window of the second sequence ends at its second query.
        result, best = infer(ANY_MASK)
        self.check([result], [x.solve(x.own & (x.p + (x.t == 0) * (x.keys == 24) < x.keys)).out])
        for query, blocks in enumerate([8, 7, 7, 7]):
            scores = x.score_blocks(query, blocks)
            scores[:, [0, -2, -1]] = np.inf
            self.check_choice(best[query], scores)
        self.assertEqual(get_status(infer, None, count=8), TILING)
        self.assertEqual(get_status(infer, None, tokens=(500, 416)), TILING)

    def test_selected_attention_infer(self):
        x = Problem([1, 2], [70, 100], size=192, value_size=128)
        pools, table = x.page(64)

        def infer(*first):
            blocks = np.array([[row, [0, -1, -1]] for row in first], np.int32)
            tensors = (x.q, *pools, blocks, None, table, [1, 2], [70, 100], "TND")
            options = (x.heads, 2, 48, 3, 64, SCALE, 0)
            return run("NsaSelectedAttentionInfer", *tensors, *options, x.results()[2])

        # The second key head follows the list of the first.
        first = np.array([[1, -1, -1], [2, -1, 1], [0, 1, 2]])
        x.solve(x.count_listed(first[:, None], 48) * x.own * (x.p <= x.t + x.keys - x.queries))
        self.check([infer(*first)], [x.out])
        for bad in ([-1, 0, 1], [0, 0, 1], [0, 2, -1]):
            self.assertEqual(get_status(infer, bad, *first[1:]), FAULT)

    def test_compress_with_cache(self):
        x, weight, cache = Problem([1, 1, 1], [80, 40, 32]), draw(32, 2), draw(4, 2, 32)
        (pool, _), table = x.page(64)

        def update(slots, length_type=1):
            tensors = (pool.reshape(-1, 64, 2, 32), weight, np.array(slots, np.int32))
            options = ([80, 40, 32], table, "TND", 32, 16, length_type, 64)
            return run("NsaCompressWithCache", *tensors, *options, Out(cache.copy()))

        expected = widen(cache)
        for slot, end in ((3, 80), (0, 152)):
            expected[slot] = np.einsum("in,ind->nd", widen(weight), widen(x.k[end - 32 : end]))
        self.check([update([3, -1, 0])], [expected])
        self.assertEqual(get_status(update, [-1, 1, 0]), FAULT)
        self.assertEqual(get_status(update, [0, 1, 0]), FAULT)
        self.assertEqual(get_status(update, [3, 1, 0], length_type=0), TILING)


unittest.main()
