"""What the attention ops compute, in float64, written from the contract alone."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .tensors import Array


@dataclass(frozen=True)
class Span:
    """One sequence: its rows of `q`, their positions in it, and its flat rows of `k` and `v`."""

    queries: Array
    positions: Array
    keys: Array


# How often each query of a span sees each of its keys, [queries, keys], for one key head.
Sight = Callable[[Span, int], Array]


def window_count(tokens: int, block_size: int, stride: int) -> int:
    return max((tokens - block_size) // stride + 1, 0)


def paged_rows(pages: Array, page_size: int, rows: Array) -> Array:
    """Where `rows` of the sequence with these `pages` lie in a flattened pool."""
    return np.asarray(pages[rows // page_size].astype(np.int64) * page_size + rows % page_size)


def flatten(pool: Array) -> Array:
    """A pool as [rows, N, D]. Unpaged rows stay as they are."""
    return pool.reshape(int(np.prod(pool.shape[:-2])), *pool.shape[-2:])


def spans(
    lengths: Sequence[int],
    queries: Sequence[int],
    rows: Sequence[int],
    table: Array | None = None,
    page_size: int = 0,
) -> list[Span]:
    """The sequences, given how many tokens, queries and rows of keys each has."""
    result, first_query, first_row = [], 0, 0
    for b, (length, asked, count) in enumerate(zip(lengths, queries, rows, strict=True)):
        own = np.arange(count)
        keys = first_row + own if table is None else paged_rows(table[b], page_size, own)
        result.append(Span(first_query + np.arange(asked), np.arange(length - asked, length), keys))
        first_query, first_row = first_query + asked, first_row + count
    return result


def compress_sight(block_size: int, stride: int) -> Sight:
    def sight(span: Span, _: int) -> Array:
        last_tokens = np.array([i * stride + block_size - 1 for i in range(len(span.keys))])
        return np.asarray(last_tokens <= span.positions[:, None])

    return sight


def selected_sight(blocks: Array, select_size: int) -> Sight:
    def sight(span: Span, head: int) -> Array:
        tokens = np.arange(len(span.keys))
        listed = blocks[span.queries, head, :, None] == tokens // select_size
        return np.asarray(listed.sum(axis=1) * (tokens <= span.positions[:, None]))

    return sight


def window_sight(window: int) -> Sight:
    def sight(span: Span, _: int) -> Array:
        age = span.positions[:, None] - np.arange(len(span.keys))
        return np.asarray((age >= 0) & (age < window))

    return sight


@dataclass(frozen=True)
class _Softmax:
    """One span and key head. `p` is [queries, heads of the group, keys]."""

    span: Span
    head: int
    group: slice
    p: Array
    lse: Array


@dataclass(frozen=True)
class Attention:
    """One branch on its operands. `k` and `v` are flat."""

    q: Array
    k: Array
    v: Array
    spans: Sequence[Span]
    sight: Sight
    scale: float

    def _softmaxes(self) -> Iterator[_Softmax]:
        key_heads = self.k.shape[1]
        for span in self.spans:
            for head in range(key_heads):
                size = self.q.shape[1] // key_heads
                group = slice(head * size, (head + 1) * size)
                times = self.sight(span, head)[:, None, :]
                logits = self.scale * self.q[span.queries, group] @ self.k[span.keys, head].T
                logits = np.where(times > 0, logits, -np.inf)
                top = logits.max(axis=2, keepdims=True, initial=-np.inf)
                terms = times * np.exp(logits - np.where(np.isneginf(top), 0, top))
                total = terms.sum(axis=2, keepdims=True)
                total[total == 0] = 1
                yield _Softmax(span, head, group, terms / total, (top + np.log(total))[..., 0])

    def forward(self) -> tuple[Array, Array]:
        """`out` and `lse`."""
        out = np.zeros((*self.q.shape[:2], self.v.shape[2]))
        lse = np.full(self.q.shape[:2], -np.inf)
        for s in self._softmaxes():
            out[s.span.queries, s.group] = s.p @ self.v[s.span.keys, s.head]
            lse[s.span.queries, s.group] = s.lse
        return out, lse

    def gradients(self, dy: Array) -> tuple[Array, Array, Array]:
        dq, dk, dv = (np.zeros(x.shape) for x in (self.q, self.k, self.v))
        for s in self._softmaxes():
            queries, keys = (s.span.queries, s.group), (s.span.keys, s.head)
            dp = dy[queries] @ self.v[keys].T
            dlogits = self.scale * s.p * (dp - (s.p * dp).sum(axis=2, keepdims=True))
            dq[queries] = dlogits @ self.k[keys]
            dk[keys] = np.tensordot(dlogits, self.q[queries], ((0, 1), (0, 1)))
            dv[keys] = np.tensordot(s.p, dy[queries], ((0, 1), (0, 1)))
        return dq, dk, dv

    def block_scores(self, block_size: int, stride: int, select_size: int, shifted: bool) -> Array:
        """[T, N, blocks], with -inf for a block that is no candidate."""
        last = max((int(span.positions.max(initial=0)) for span in self.spans), default=0)
        blocks = np.arange(last // select_size + 1)
        scores = np.full((len(self.q), self.k.shape[1], len(blocks)), -np.inf)
        for s in self._softmaxes():
            begins = (np.arange(len(s.span.keys))[:, None] - int(shifted)) * stride
            shared = np.minimum(begins + block_size, (blocks + 1) * select_size)
            shared -= np.maximum(begins, blocks * select_size)
            score = s.p.sum(axis=1) @ (shared.clip(min=0) / stride)
            is_candidate = blocks <= s.span.positions[:, None] // select_size
            scores[s.span.queries, s.head] = np.where(is_candidate, score, -np.inf)
        return scores


def rank_blocks(scores: Array, keep_first: int, keep_last: int) -> Array:
    """`scores`, with +inf for the candidates that are always chosen."""
    candidates = np.isfinite(scores).sum(axis=2, keepdims=True)
    blocks = np.arange(scores.shape[2])
    kept = (blocks < keep_first) | (blocks >= candidates - keep_last)
    return np.where(kept & (blocks < candidates), np.inf, scores)


def choose_blocks(ranks: Array, select_count: int) -> Array:
    chosen = np.full((*ranks.shape[:2], select_count), -1)
    for index in np.ndindex(*ranks.shape[:2]):
        best = np.argsort(-ranks[index], kind="stable")[:select_count]
        best = np.sort(best[ranks[index][best] > -np.inf])
        chosen[index][: len(best)] = best
    return chosen


def completes_window(tokens: int, block_size: int, stride: int) -> bool:
    return tokens >= block_size and (tokens - block_size) % stride == 0


def compress_with_cache(
    x: Array,
    w: Array,
    cache: Array,
    slots: Array,
    lengths: Sequence[int],
    table: Array,
    stride: int,
) -> Array:
    rows = flatten(cache).copy()
    for slot, length, pages in zip(slots, lengths, table, strict=True):
        if slot != -1 and completes_window(length, len(w), stride):
            tokens = paged_rows(pages, x.shape[1], np.arange(length - len(w), length))
            rows[slot] = (flatten(x)[tokens] * w[:, :, None]).sum(axis=0)
    return rows.reshape(cache.shape)
