# RUN: %python %s
"""Bad lengths, block lists, page tables and slots end a call with a located message."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
from nsa_testing.attention_ops import (
    CompressAttention,
    CompressWithCache,
    Gradient,
    SelectedAttention,
    WindowAttention,
)
from nsa_testing.program import spell
from nsa_testing.selection import Checks
from nsa_testing.tensors import F32, I32, I64, Tensor, tensor_type
from nsa_testing.thinning import sample, thinned
from nsa_testing.tools import ToolError, nsa_run

LARGEST = 2**63 - 1
COMPRESS = CompressAttention(4, 2, 4, 3, seq_len_type="lengths")
SELECTED = SelectedAttention(4, seq_len_type="lengths")
WINDOW = WindowAttention(100, seq_len_type="lengths")
CACHE = CompressWithCache(4, 2, seq_len_type="lengths")
checks = Checks(__doc__)


def ones(*shape):
    return Tensor.of(F32, np.ones(shape))


def i32(*values):
    return Tensor.of(I32, values)


def i64(*values):
    return Tensor.of(I64, values)


def result_types(op, operands):
    """The rank and element type of each."""
    if isinstance(op, CompressWithCache):
        return [(len(operands[2].shape), F32)]
    if isinstance(op, Gradient):
        return [(3, F32)] * 3
    return [(3, F32), (2, F32)] + [(3, I32)] * isinstance(op, CompressAttention)


def assert_fails(op, operands, words, flags):
    results = result_types(op, operands)
    names = [f"%in{i}" for i in range(len(operands))]
    types = [tensor_type("?" * len(x.shape), x.element) for x in operands]
    outs = ", ".join(f"%out{i}" for i in range(len(results)))
    out_types = ", ".join(tensor_type("?" * rank, element) for rank, element in results)
    module = f"""
    func.func @main({", ".join(map("{}: {}".format, names, types))}) -> ({out_types}) {{
      {outs} = {spell(op, names)} : ({", ".join(types)}) -> ({out_types}) loc("layer.py":41:7)
      return {outs} : {out_types}
    }}"""
    try:
        nsa_run(module, operands, [element for _, element in results], *flags)
    except ToolError as error:
        message = re.search("layer.py:41:7: error: (.*)", error.stderr)
        assert error.status == 1 and message and "leak" not in error.stderr, error
        for word in words:
            assert re.search(rf"(?<![\w-])({word})(?!\w)", message[1]), f"no {word}: {message[1]}"
    else:
        raise AssertionError("there was no error")


def fault(label, op, operands, *words, flags=("--dynamic",)):
    checks.run(f"{label} {op.name[4:]}", partial(assert_fails, op, operands, words, flags))


def operands_of(op, *rest, tokens=12, rows=None, blocks=None):
    """Operands for `tokens` queries. `rows` is the leading sizes of `k` and `v`."""
    rows = rows or [op.key_rows(tokens)]
    operands = [ones(tokens, 6, 5), ones(*rows, 2, 5), ones(*rows, 2, 7)]
    if isinstance(op, Gradient):
        operands = [ones(tokens, 6, 7), *operands, ones(tokens, 6, 7), ones(tokens, 6)]
    if isinstance(op, SelectedAttention):
        operands.append(blocks or Tensor.of(I32, np.tile([0, 1, 2], (tokens, 2, 1))))
    return [*operands, *rest]


def with_shape(op, position, *shape):
    operands = operands_of(op)
    operands[position] = Tensor.of(operands[position].element, np.zeros(shape))
    return op, operands


# The branches share these checks, but a page of compressed keys holds windows and not tokens.
BRANCHES = COMPRESS, SELECTED, WINDOW
for op in thinned([SELECTED], BRANCHES):
    fault("lens negative", op, operands_of(op, i32(9, -3, 5)), "lens", -3)

for op in thinned([WINDOW], BRANCHES):
    grad = op.gradient()
    fault("lens above_tokens", grad, operands_of(grad, i64(6, 7)), "lens", 13, 12)

    asking = replace(op, queries=True)
    operands = operands_of(asking, i64(3, 9), i32(8, 4), rows=[op.key_rows(3) + op.key_rows(9)])
    fault("queries above_tokens", asking, operands, "queries", 8, 3)

for op in thinned([COMPRESS], BRANCHES):
    paged, page = replace(op, queries=True, pages=True), 1 if op is COMPRESS else 4
    operands = operands_of(paged, i64(9), i64(1), i32([0, 1]), tokens=1, rows=[5, page])
    fault("pages too_few", paged, operands, "pages", "9|3|2")
    operands = operands_of(paged, i64(9), i64(1), i32([0, 17, 1]), tokens=1, rows=[5, page])
    fault("pages outside_pool", paged, operands, "pages", 17, 5)

op = replace(WINDOW, seq_len_type="cumsum")
fault("lens falling", op, operands_of(op, i64(9, 7, 12)), "lens", 7, 9)
fault("lens wrapping", WINDOW, operands_of(WINDOW, i64(LARGEST, LARGEST, 8)), "lens")

op = replace(WINDOW, queries=True)
fault("queries negative", op, operands_of(op, i64(6, 6), i64(3, -2)), "queries", -2)
fault("queries above_rows", op, operands_of(op, i64(9, 9), i64(6, 7), rows=[18]), "queries", 13, 12)
fault("queries entries", op, operands_of(op, i64(4, 4, 4), i64(1, 1)), "queries", 2, 3)
fault("lens above_keys", op, operands_of(op, i64(9, 10), i64(1, 1), rows=[18]), "lens|k", 19, 18)

op = replace(op, pages=True)
for label, lens, table, page, words in (
    ("negative", i64(6), i64([0, -1]), 4, [-1]),
    ("beyond_32_bits", i64(6), i64([0, 2**32]), 4, [2**32]),
    ("rows", i64(6), i64([0, 1], [0, 1], [0, 1]), 4, [3, 1]),
    ("huge_length", i64(LARGEST), i64([0, 1]), 4, []),
):
    operands = operands_of(op, lens, i64(1), table, tokens=1, rows=[5, page])
    fault(f"pages {label}", op, operands, "pages", *words)
operands = operands_of(op, i64(6), i64(1), i64([0, 1]), tokens=1, rows=[5, 0])
fault("pages of_no_rows", op, operands, 0)

for op, element, entry in ((SELECTED, I32, -2), (SELECTED.gradient(), I64, -(2**32))):
    blocks = Tensor.of(element, np.zeros((12, 2, 3)))
    blocks.stored[11, 1, 2] = entry
    fault("blocks negative", op, operands_of(op, blocks=blocks), "blocks", entry)

fault("sizes windows", COMPRESS, operands_of(COMPRESS, i64(5, 7), rows=[5]), "k", 5, 3)
# The verifier's tests have all of these, and the same rule makes the run-time checks.
for label, (op, operands), words in sample(
    (
        ("key_rows", (WINDOW, operands_of(WINDOW, rows=[11])), ["k", 11, 12]),
        ("value_rows", with_shape(WINDOW, 2, 11, 2, 7), ["v", 11, 12]),
        ("head_size", with_shape(WINDOW, 1, 12, 2, 9), ["k|q", 9, 5]),
        ("heads", with_shape(WINDOW, 0, 12, 3, 5), ["k|q", 3, 2]),
        ("block_rows", with_shape(SELECTED, 3, 11, 2, 3), ["blocks", 11, 12]),
        ("dy", with_shape(WINDOW.gradient(), 0, 12, 6, 9), ["dy", 9, 7]),
        ("lse", with_shape(WINDOW.gradient(), 5, 11, 6), ["lse", 11, 12]),
    ),
    step=3,
):
    fault(f"sizes {label}", op, operands, *words)

for label, slots, lens, table, words in (
    ("slots outside_cache", i32(0, 11), i64(4, 6), i32([0, 1], [2, 3]), ["slots", 11, 9]),
    ("slots negative", i64(-2, 1), i64(4, 6), i32([0, 1], [2, 3]), ["slots", -2]),
    ("slots twice", i32(7, 7), i64(4, 6), i32([0, 1], [2, 3]), ["slots", 7]),
    ("slots entries", i32(0, 1, 2), i64(4, 6), i32([0, 1], [2, 3]), ["slots", 3, 2]),
    ("lens negative", i32(0, 1), i64(4, -6), i32([0, 1], [2, 3]), ["lens", -6]),
    ("pages too_few", i32(0, 1), i64(4, 10), i32([0, 1], [2, 3]), ["pages", "10|3|2"]),
    ("pages outside_pool", i32(0, 1), i64(4, 6), i32([0, 1], [2, 17]), ["pages", 17, 5]),
):
    operands = [ones(5, 4, 2, 3), ones(4, 2), ones(3, 3, 2, 3), slots, lens, table]
    fault(label, CACHE, operands, *words)

fault("static lens", WINDOW, operands_of(WINDOW, i64(6, 7)), "lens", 13, 12, flags=())
# No chip takes f32.
for op in (*BRANCHES, *(branch.gradient() for branch in BRANCHES)):
    fault("chip", op, operands_of(op), "f32", flags=["--target=ascend910b"])
operands = [ones(5, 4, 2, 3), ones(4, 2), ones(9, 2, 3), i32(0), i64(4), i32([0])]
fault("chip", CACHE, operands, "f32", flags=["--target=ascend910b"])
checks.finish()
