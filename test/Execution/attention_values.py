# RUN: %python %s
"""Attention on inputs whose right results are plain. With q = 0, all seen keys weigh alike."""

import numpy as np
from nsa_testing.attention_cases import SMALL, Batch, branch_case, branch_gradient_case
from nsa_testing.attention_ops import CompressAttention, SelectedAttention, WindowAttention
from nsa_testing.ops import Compress
from nsa_testing.program import Program, Typing
from nsa_testing.selection import Checks
from nsa_testing.tensors import BF16, F32, I32, I64, Tensor
from nsa_testing.thinning import thinned
from nsa_testing.tools import check_program, run_program
from numpy.testing import assert_allclose, assert_array_equal

checks = Checks(__doc__)
# A static kernel compiles in half the time, and attention.py runs the dynamic ones.
TYPING = thinned(Typing.STATIC, Typing.DYNAMIC)


def normal(*shapes):
    rng = np.random.default_rng(0)
    return [Tensor.normal(rng, F32, shape) for shape in shapes]


def column(*values):
    return Tensor.of(F32, np.reshape(values, (-1, 1, 1)))


def rows(tensor, begin, end):
    return Tensor(tensor.element, tensor.stored[begin:end])


def run(program, runner=check_program, typing=TYPING, flags=()):
    """The contents of each value that the program returns."""
    outputs = runner(program, typing, *flags)
    return {value: tensor.values for value, tensor in zip(program.outputs, outputs, strict=True)}


def add_with_gradient(program, op, dy, q, k, v, *rest):
    """`out`, `lse`, `dq`, `dk` and `dv`."""
    out, lse, *_ = program.add(op, q, k, v, *rest)
    return [out, lse, *program.add(op.gradient(), dy, q, k, v, out, lse, *rest)]


def assert_close(found, expected):
    assert_allclose(found, expected, rtol=2e-5, atol=2e-5, equal_nan=False)


@checks.test
def fewer_blocks_than_places():
    q, k, v, kc = normal((5, 2, 4), (5, 1, 4), (5, 1, 3), (2, 1, 4))
    program = Program()
    _, _, blocks = program.add(CompressAttention(2, 2, 4, 16), q, kc, kc)
    selected, _ = program.add(SelectedAttention(4), q, k, v, blocks)
    causal, _ = program.add(WindowAttention(5), q, k, v)
    found = run(program)
    assert_array_equal(found[blocks][:, 0], [[0] + [-1] * 15] * 4 + [[0, 1] + [-1] * 14])
    assert_close(found[selected], found[causal])


@checks.test
def gradients_of_each_sequence_alone():
    dy, q, k, v = normal((8, 2, 3), (8, 2, 4), (3, 1, 4), (3, 1, 3))
    op, program = CompressAttention(2, 2, 4, 3, seq_len_type="lengths"), Program()
    both = add_with_gradient(program, op, dy, q, k, v, Tensor.of(I64, [3, 5]))
    alone = []
    for tokens, windows in (((0, 3), (0, 1)), ((3, 8), (1, 3))):
        operands = rows(dy, *tokens), rows(q, *tokens), rows(k, *windows), rows(v, *windows)
        alone.append(add_with_gradient(program, op, *operands, Tensor.of(I64, np.diff(tokens))))
    found = run(program, typing=Typing.DYNAMIC)
    for whole, first, second in zip(both, *alone, strict=True):
        assert_close(found[whole], np.concatenate([found[first], found[second]]))


@checks.test
def one_key_with_wide_values():
    q, k, v = normal((1, 1, 16), (1, 1, 16), (1, 1, 320))
    dy, program = Tensor.of(F32, np.ones(v.shape)), Program()
    results = [
        add_with_gradient(program, CompressAttention(1, 1, 1, 3), dy, q, k, v),
        add_with_gradient(program, SelectedAttention(1), dy, q, k, v, Tensor.of(I32, [[[0]]])),
        add_with_gradient(program, WindowAttention(1), dy, q, k, v),
    ]
    found = run(program)
    for _, _, dq, dk, dv in results:
        assert_close(found[dv], np.ones((1, 1, 320)))
        assert_close(found[dq], 0)
        assert_close(found[dk], 0)


@checks.test
def four_queries_of_one_token():
    q, k, program = column(0, 0, 0, 0), column(1, 2, 3, 4), Program()
    blocks = Tensor.of(I32, np.zeros((4, 1, 1)))
    *_, dv = add_with_gradient(program, SelectedAttention(1), column(1, 1, 1, 1), q, k, k, blocks)
    assert_array_equal(run(program, flags=["--threads=3"])[dv].ravel(), [4, 0, 0, 0])


@checks.test
def huge_last_key():
    q, k, v, w = normal((8, 2, 4), (8, 1, 4), (8, 1, 4), (2, 1))
    huge, program, results = Tensor.of(F32, k.values), Program(), []
    huge.stored[7] = 1e30
    for keys in (k, huge):
        (kc,), (vc,) = (program.add(Compress(2, 1), x, w) for x in (keys, v))
        first = program.add(CompressAttention(2, 1, 1, 4), q, kc, vc)
        second = program.add(SelectedAttention(1), q, keys, v, first[2])
        results.append([*first, *second, *program.add(WindowAttention(4), q, keys, v)])
    found = run(program, run_program, Typing.DYNAMIC)
    for before, after in zip(*results, strict=True):
        assert_array_equal(found[after][:7], found[before][:7])


@checks.test
def too_short_for_a_window():
    dy, q, k = normal((3, 2, 4), (3, 2, 4), (0, 1, 4))
    program = Program()
    out, lse, dq, _, _ = add_with_gradient(program, CompressAttention(4, 2, 4, 3), dy, q, k, k)
    found = run(program)
    assert_array_equal(found[out], 0)
    assert_array_equal(found[lse], -np.inf)
    assert_array_equal(found[dq], 0)


@checks.test
def window_of_two():
    """The same op also reads a table to the end of its last page."""
    op = WindowAttention(2, queries=True, pages=True)
    v, program = column(1, 2, 4), Program()
    whole, _ = program.add(WindowAttention(2), column(0, 0, 0), v, v)
    pool = Tensor.of(F32, np.reshape([0, 0, 6, 8, 1, 2, 4, 0], (2, 4, 1, 1)))
    one, table = Tensor.of(I64, [1]), Tensor.of(I64, [[1, 0]])
    steps = [
        program.add(op, column(0), pool, pool, Tensor.of(I64, [length]), one, table)[0]
        for length in (1, 2, 3, 8)
    ]
    found = run(program, typing=Typing.DYNAMIC)
    assert_close(found[whole].ravel(), [1, 1.5, 3])
    assert_close([found[step].item() for step in steps], [1, 1.5, 3, 7])


@checks.test
def padding_rows_get_zeros():
    rng, program, results = np.random.default_rng(0), Program(), []
    for op in SMALL:
        case = branch_case(rng, op, Batch([5], padding=3))
        out, lse, *blocks = program.add(case[0], *case[1])
        gradient, operands = branch_gradient_case(rng, case, [out, lse])
        results += [(value, 0) for value in (out, *program.add(gradient, *operands))]
        results += [(lse, -np.inf)] + [(value, -1) for value in blocks]
    found = run(program)
    for value, filler in results:
        assert_array_equal(found[value][5:], filler)


@checks.test
def repeated_block_counts_twice():
    blocks = Tensor.of(I64, [[[-1, 2, 1, -1]], [[1, -1, 0, 1]], [[2, 0, 0, 0]]])
    v, program = column(1, 4, 9), Program()
    out, lse = program.add(SelectedAttention(1), column(0, 0, 0), v, v, blocks)
    found = run(program)
    assert_close(found[out].ravel(), [0, 3, 3])
    assert_close(found[lse].ravel(), [-np.inf, np.log(3), np.log(4)])


@checks.test
def tie_goes_to_the_lower_block():
    q, k, program = column(*[0] * 8), column(*range(8)), Program()
    _, _, blocks = program.add(CompressAttention(1, 1, 1, 5), q, k, k)
    assert_array_equal(run(program)[blocks][7, 0], [0, 1, 2, 6, 7])


@checks.test
def shifted_scores_favour_the_block_before():
    q, k, program = column(*[1] * 8), column(0, 0, 9, 0), Program()
    ops = [CompressAttention(2, 2, 2, 1, 0, 0, scores) for scores in ("overlap", "shifted")]
    results = [program.add(op, q, k, k)[2] for op in ops]
    found = run(program)
    assert_array_equal([found[blocks][7].item() for blocks in results], [2, 1])


@checks.test
def logits_in_the_thousands():
    """The keys' logits lie 64 or more apart, so one key takes all the weight."""
    rng, program, outs = np.random.default_rng(0), Program(), []
    q = Tensor.of(BF16, np.tile([[64], [-64]], (100, 1, 1)))
    k = Tensor.of(BF16, 20 + rng.permutation(100).reshape(100, 1, 1))
    dy, v = (Tensor.normal(rng, BF16, (100, heads, 5)) for heads in (2, 1))
    blocks = Tensor.of(I32, np.tile([1, 0], (100, 1, 1)))
    for op, rest in (
        (CompressAttention(1, 1, 8, 4), []),
        (SelectedAttention(50), [blocks]),
        (WindowAttention(70), []),
    ):
        outs.append(add_with_gradient(program, op, dy, q, k, v, *rest)[0])
    found = run(program, run_program)
    assert all(np.isfinite(values).all() for values in found.values())
    for out in outs:
        assert_allclose(found[out], out.tensor.values, atol=0.05)


checks.finish()
