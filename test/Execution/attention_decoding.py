# RUN: %python %s
"""One sequence gives the same results in one call, in chunks, and token by token over pages."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
from nsa_testing import attention_reference as reference
from nsa_testing.attention_ops import (
    CompressAttention,
    CompressWithCache,
    SelectedAttention,
    WindowAttention,
)
from nsa_testing.ops import Compress
from nsa_testing.program import Program, Typing
from nsa_testing.selection import Checks
from nsa_testing.tensors import BF16, F32, I32, Tensor
from nsa_testing.thinning import deal, sample
from nsa_testing.tools import check_program

TOKENS, BLOCK, STRIDE, PAGE, KEY_HEADS, SIZE = 41, 4, 2, 3, 2, 10
CHUNKS = (0, 3, 4, 21, 34, TOKENS)
OPS = CompressAttention(BLOCK, STRIDE, 4, 5), SelectedAttention(4), WindowAttention(7)


def integers(*values):
    return Tensor.of(I32, values)


def rows(tensor, begin, end):
    return Tensor(tensor.element, tensor.stored[begin:end])


class Sequence:
    """A program that runs the three branches on one sequence, in several ways."""

    def __init__(self, element):
        rng = np.random.default_rng(0)
        self.element, self.program = element, Program()
        self.q = Tensor.normal(rng, element, (TOKENS, 3 * KEY_HEADS, SIZE))
        self.raw = [Tensor.normal(rng, element, (TOKENS, KEY_HEADS, SIZE)) for _ in "kv"]
        self.w = Tensor.of(element, rng.standard_normal((BLOCK, KEY_HEADS)) / 2)
        self.pages = rng.permutation(-(-TOKENS // PAGE))

    def attend(self, q, compressed, raw, *rest):
        first, second, third = (
            replace(op, queries=len(rest) > 1, pages=len(rest) > 2) for op in OPS
        )
        results = self.program.add(first, q, *compressed, *rest)
        selected = self.program.add(second, q, *raw, results[2], *rest)
        return [*results, *selected, *self.program.add(third, q, *raw, *rest)]

    def chunk(self, begin, end, *rest):
        raw = [rows(x, 0, end) for x in self.raw]
        compressed = [self.program.add(Compress(BLOCK, STRIDE), x, self.w)[0] for x in raw]
        return self.attend(rows(self.q, begin, end), compressed, raw, *rest)

    def whole(self):
        return self.chunk(0, TOKENS)

    def in_chunks(self):
        """Gives the tokens that ask, and their results."""
        chunks = [self.chunk(a, b, integers(b), integers(b - a)) for a, b in pairwise(CHUNKS)]
        return range(TOKENS), chunks

    def pool(self, x, tokens):
        """The first `tokens` rows of `x`, among NaN."""
        pool = np.full((len(self.pages), PAGE, KEY_HEADS, SIZE), np.nan)
        places = reference.paged_rows(self.pages, PAGE, np.arange(tokens))
        reference.flatten(pool)[places] = x.values[:tokens]
        return Tensor.of(self.element, pool)

    def token_by_token(self):
        """Each token enters the caches. Every fifth meets each place in a page and a block."""
        asking = sample(range(TOKENS), 5)
        op, table, steps = CompressWithCache(BLOCK, STRIDE), integers(self.pages), []
        caches = [self.pool(x, 0) for x in self.raw]
        for length in range(1, TOKENS + 1):
            raw, lens = [self.pool(x, length) for x in self.raw], integers(length)
            newest = max(reference.window_count(length, BLOCK, STRIDE) - 1, 0)
            slots = integers(reference.paged_rows(self.pages, PAGE, newest))
            caches = [
                self.program.add(op, x, self.w, cache, slots, lens, table)[0]
                for x, cache in zip(raw, caches, strict=True)
            ]
            if length - 1 in asking:
                q = rows(self.q, length - 1, length)
                steps.append(self.attend(q, caches, raw, lens, integers(1), table))
        return asking, steps


def check(element, tolerance, way):
    sequence = Sequence(element)
    whole, (asking, pieces) = sequence.whole(), way(sequence)
    outputs = check_program(sequence.program, Typing.DYNAMIC)
    found = {value: x.values for value, x in zip(sequence.program.outputs, outputs, strict=True)}
    expected = [found[value][asking] for value in whole]
    joined = [np.concatenate([found[v] for v in values]) for values in zip(*pieces, strict=True)]
    # A near tie may go either way, which changes the selected branch of that token.
    alike = (joined[2] == expected[2]).all(axis=(1, 2))
    assert alike.mean() > 0.8, alike
    for i, (ours, theirs) in enumerate(zip(joined, expected, strict=True)):
        tokens = alike if i in (2, 3, 4) else slice(None)
        np.testing.assert_allclose(ours[tokens], theirs[tokens], atol=tolerance, equal_nan=False)


checks = Checks(__doc__)
WAYS = Sequence.token_by_token, Sequence.in_chunks
for (element, tolerance), ways in deal(WAYS, ((F32, 1e-4), (BF16, 5e-2))):
    for way in ways:
        checks.run(f"{way.__name__} {element}", partial(check, element, tolerance, way))
checks.finish()
