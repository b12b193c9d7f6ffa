"""Operands for the attention ops, with NaN or nonsense wherever an op must not look."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from . import attention_reference as reference
from .attention_ops import (
    AttentionOp,
    Branch,
    CompressAttention,
    CompressWithCache,
    SelectedAttention,
    WindowAttention,
)
from .program import Case, Operand, Program, contents
from .tensors import BF16, F16, F32, I32, I64, Array, ElementType, Tensor

NO_PAGES = (-1, -7, 2**31 - 1)


@dataclass(frozen=True)
class Batch:
    """The sizes and types of one call. A number for `lengths` is one sequence without `lens`."""

    lengths: int | Sequence[int]
    key_heads: int = 1
    group: int = 2
    size: int = 8
    value_size: int = 8
    element: ElementType = F32
    padding: int = 0
    queries: Sequence[int] | None = None
    page_size: int = 0
    shares_pages: bool = False
    listed_blocks: int = 3
    # The types of lens, of queries or slots, of pages and of blocks.
    indices: Sequence[ElementType] = (I64, I64, I64, I32)

    @property
    def tokens(self) -> list[int]:
        return [self.lengths] if isinstance(self.lengths, int) else list(self.lengths)


def counts_operand(op: AttentionOp, element: ElementType, counts: Sequence[int]) -> Tensor:
    return Tensor.of(element, np.cumsum(counts) if op.seq_len_type == "cumsum" else counts)


def page_table(rng: np.random.Generator, batch: Batch, rows: Sequence[int]) -> tuple[Array, int]:
    """A table of shuffled pages, and the size of its pool. Padding adds columns and pages."""
    needed = [-(-count // batch.page_size) for count in rows]
    pool = sum(needed) + batch.padding
    table = rng.choice(NO_PAGES, (len(rows), max(needed, default=0) + batch.padding))
    pages = np.split(rng.permutation(pool), np.cumsum(needed, dtype=np.int64))
    for b, count in enumerate(needed):
        table[b, :count] = pages[b]
        if batch.shares_pages:
            prefix = min(rows[0], rows[b]) // batch.page_size
            table[b, :prefix] = table[0, :prefix]
    return table, pool


def _normal_rows(
    rng: np.random.Generator, element: ElementType, shape: Sequence[int], used: Sequence[Array]
) -> Tensor:
    """Random values in the flat rows that are `used`, and NaN in the others."""
    values = np.full(shape, np.nan)
    for rows in used:
        reference.flatten(values)[rows] = rng.standard_normal((len(rows), *shape[-2:]))
    return Tensor.of(element, values)


def branch_case(rng: np.random.Generator, op: Branch, batch: Batch) -> Case:
    """Block lists are unordered, and hold repeats, -1 and blocks of the future."""
    op = replace(op, queries=batch.queries is not None, pages=batch.page_size > 0)
    lens_type, queries_type, pages_type, blocks_type = batch.indices
    asked = batch.tokens if batch.queries is None else batch.queries
    rows = [op.key_rows(tokens) for tokens in batch.tokens]
    table, leading = None, [sum(rows) + batch.padding * (not isinstance(op, CompressAttention))]
    if op.pages:
        table, pool = page_table(rng, batch, rows)
        leading = [pool, batch.page_size]
    spans = reference.spans(batch.tokens, asked, rows, table, batch.page_size)

    total, keys = sum(asked) + batch.padding, [span.keys for span in spans]
    q_shape = (total, batch.key_heads * batch.group, batch.size)
    operands = [_normal_rows(rng, batch.element, q_shape, [span.queries for span in spans])]
    for size in (batch.size, batch.value_size):
        operands.append(_normal_rows(rng, batch.element, (*leading, batch.key_heads, size), keys))
    if isinstance(op, SelectedAttention):
        own = np.zeros((total, 1, 1), np.int64)
        for span in spans:
            own[span.queries, 0, 0] = span.positions // op.select_size
        shape = (total, batch.key_heads, batch.listed_blocks)
        blocks = (rng.random(shape) * (own + 3)).astype(np.int64) - 1
        blocks[rng.random(shape) < 0.05] = np.iinfo(blocks_type.storage).max
        operands.append(Tensor.of(blocks_type, blocks))
    if not isinstance(batch.lengths, int):
        operands.append(counts_operand(op, lens_type, batch.tokens))
    if op.queries:
        operands.append(counts_operand(op, queries_type, asked))
    if table is not None:
        operands.append(Tensor.of(pages_type, table))
    return op, operands


def branch_gradient_case(
    rng: np.random.Generator, forward: Case, results: Sequence[Operand] = ()
) -> Case:
    """Without the `results` of `forward`, the reference's are used. `dy` is NaN where `q` is."""
    op, (q, k, v, *rest) = forward
    assert isinstance(op, Branch)
    out, lse, *_ = results or [value.tensor for value in Program([forward]).outputs]
    dy = rng.standard_normal(contents(out).shape)
    dy[np.isnan(contents(q).values).any(axis=2)] = np.nan
    return op.gradient(), [Tensor.of(contents(q).element, dy), q, k, v, out, lse, *rest]


def cache_case(
    rng: np.random.Generator, op: CompressWithCache, batch: Batch, pooled: bool = False
) -> Case:
    """Every fourth sequence has the slot -1. One that completes no window has a bad slot."""
    lens_type, slots_type, pages_type, _ = batch.indices
    table, pool = page_table(rng, batch, batch.tokens)
    count, row = len(batch.tokens), (batch.key_heads, batch.size)
    slots, windows = rng.permutation(3 * count)[:count], []
    slots[3::4] = -1
    for b, tokens in enumerate(batch.tokens):
        if reference.completes_window(tokens, op.block_size, op.stride):
            window = np.arange(tokens - op.block_size, tokens)
            windows.append(reference.paged_rows(table[b], batch.page_size, window))
        else:
            slots[b] = rng.choice([slots[0], 3 * count, -5])
    return op, [
        _normal_rows(rng, batch.element, (pool, batch.page_size, *row), windows),
        Tensor.normal(rng, batch.element, (op.block_size, batch.key_heads)),
        Tensor.normal(rng, batch.element, (count, 3, *row) if pooled else (3 * count, *row)),
        Tensor.of(slots_type, slots),
        counts_operand(op, lens_type, batch.tokens),
        Tensor.of(pages_type, table),
    ]


def labelled(words: str, ops: Sequence[Branch], *batches: Batch) -> Iterator[tuple[str, Case]]:
    """Each op on each batch, and its gradient unless the batch is paged."""
    rng = np.random.default_rng(list(words.encode()))
    for op in ops:
        for batch in batches:
            label = f"{words} {op.name[4:].removesuffix('_attention')} {batch.element}"
            case = branch_case(rng, op, batch)
            yield f"{label} forward", case
            if not batch.page_size:
                yield f"{label} grad", branch_gradient_case(rng, case)


SMALL = CompressAttention(4, 2, 4, 5), SelectedAttention(4), WindowAttention(5)
PAPER = CompressAttention(32, 16, 64, 5), SelectedAttention(64), WindowAttention(128)
# Nothing divides anything here, and the optional clauses are given.
ODD = tuple(
    replace(op, scale=0.3, seq_len_type="lengths")
    for op in (CompressAttention(5, 3, 7, 3, 0, 1), SelectedAttention(7), WindowAttention(19))
)
NARROW = (I32, I32, I32, I64)
MIXED = (I32, I64, I32, I32)


def ragged_cases() -> Iterator[tuple[str, Case]]:
    """These differ only in their sizes, so each op is compiled once if they are dynamic."""
    yield from labelled("ragged", SMALL, Batch([9, 1, 30, 4]), Batch([0, 17, 0, 3, 0], 2))
    yield from labelled("padding", SMALL, Batch([7, 20], 2, padding=5), Batch([0, 0], padding=3))
    yield from labelled("empty", SMALL, Batch([0]), Batch([]), Batch([], padding=2))
    yield from labelled("short", SMALL, Batch([i % 7 for i in range(150)], size=5, value_size=3))
    for group in (1, 2, 3, 16, 17):
        yield from labelled(f"group{group}", SMALL, Batch([37, 11], 2, group, 16, 24))
    for sizes in ((1, 1), (7, 33), (65, 3), (192, 128), (16, 320)):
        yield from labelled("head_sizes", SMALL, Batch([26, 5], 1, 3, *sizes))
    yield from labelled("long", SMALL, Batch([301, 130], 2, 3, 9, 5, listed_blocks=40))
    for count in (0, 1):
        yield from labelled("few_blocks", SMALL[1:2], Batch([13, 6], listed_blocks=count))


def query_cases() -> Iterator[tuple[str, Case]]:
    batch = Batch([40, 9, 0, 23, 6], 2, 3, 11, 5, F16, queries=[13, 9, 0, 1, 0], indices=NARROW)
    long = replace(batch, lengths=[400, 270], queries=[70, 1], padding=2)
    yield from labelled("queries", ODD, batch, replace(batch, padding=3), long)


def paged_cases() -> Iterator[tuple[str, Case]]:
    batch = Batch([45, 31, 0, 2, 64], 2, 3, 10, 7, BF16, 2, [3, 31, 0, 1, 1], indices=MIXED)
    for size in (1, 3, 16, 100):
        yield from labelled("pages", ODD, replace(batch, page_size=size))
    yield from labelled("shared pages", ODD, replace(batch, page_size=5, shares_pages=True))
    step = replace(batch, key_heads=1, group=16, size=32, padding=0, page_size=64)
    yield from labelled(
        "decoding pages",
        ODD,
        replace(step, lengths=[700, 64, 65, 1], queries=[1] * 4),
        replace(step, lengths=[3000], queries=[1], listed_blocks=100),
    )


def paper_cases(element: ElementType = BF16) -> Iterator[tuple[str, Case]]:
    yield from labelled("paper", PAPER, Batch(420, 1, 16, 48, 32, element, listed_blocks=5))


def choice_cases() -> Iterator[tuple[str, Case]]:
    rng = np.random.default_rng(7)
    for words, op in {
        "shifted": CompressAttention(8, 4, 16, 5, scores="shifted"),
        "keep_none": CompressAttention(6, 2, 3, 2, 0, 0),
        "keep_only": CompressAttention(4, 4, 8, 5, 2, 3),
        "gaps": CompressAttention(2, 7, 2, 6, 3, 0, "shifted"),
    }.items():
        yield f"choice {words} compress f32 forward", branch_case(rng, op, Batch([150, 33], 2, 3))


def cache_cases() -> Iterator[tuple[str, Case]]:
    rng = np.random.default_rng(8)
    batch = Batch([4, 5, 10, 8, 0, 3, 22], 2, size=19, padding=1, page_size=3)
    odd = replace(batch, lengths=[5, 8, 9, 11, 32], element=F16, indices=NARROW)
    paper = Batch([32, 47, 80], size=192, element=BF16, page_size=64, indices=MIXED)
    for op, sizes, pooled in (
        (CompressWithCache(4, 2), batch, False),
        (CompressWithCache(4, 2), replace(batch, page_size=8, shares_pages=True), False),
        (CompressWithCache(4, 2), replace(batch, lengths=[]), False),
        (CompressWithCache(5, 3, seq_len_type="lengths"), odd, True),
        (CompressWithCache(32, 16, seq_len_type="lengths"), paper, True),
    ):
        yield f"cache {sizes.element}", cache_case(rng, op, sizes, pooled)


def one_case_of_each_op() -> Iterator[tuple[str, Case]]:
    yield from labelled("small", SMALL, Batch([22, 0, 3, 9], 2, 3, 7, 5, padding=2))
    yield next(cache_cases())
