# RUN: %python %s
"""The attention ops on the stand-in, whose kernels have CANN's quirks, against NumPy."""

import unittest
from dataclasses import replace

import numpy as np
from nsa_testing.attention_cases import (
    MIXED,
    Batch,
    branch_case,
    branch_gradient_case,
    cache_case,
    labelled,
)
from nsa_testing.attention_ops import (
    CompressAttention,
    CompressWithCache,
    SelectedAttention,
    WindowAttention,
)
from nsa_testing.program import Program, Typing
from nsa_testing.tensors import BF16, F16, F32, I32, Tensor
from nsa_testing.tools import ToolError, check_program, nsa_opt, run_program

A2, A3 = "--target=ascend910b", "--target=ascend910_93"
PAPER = CompressAttention(32, 16, 64, 16), SelectedAttention(64), WindowAttention(512)
SMALL = CompressAttention(32, 16, 32, 4), SelectedAttention(16), WindowAttention(21)
SHIFTED = CompressAttention(32, 16, 64, 3, 0, 1, "shifted")
BATCH = Batch([150, 0, 5, 33, 64], 2, 2, 32, 16, F16, padding=3)
rng = np.random.default_rng(0)


def cases(ops, *batches):
    return [case for _, case in labelled("ascend", ops, *batches)]


def add_chain(program, ranking, batch):
    """Selected attention, and its gradient, on the blocks that `ranking` gives."""
    ranking, (q, kc, vc, *lists) = branch_case(rng, ranking, batch)
    blocks = program.add(ranking, q, kc, vc, *lists)[2]
    q, _, _, *lists = program.steps[-1].operands
    op, (_, k, v, _, *own) = branch_case(rng, SelectedAttention(ranking.select_size), batch)
    if batch.page_size:
        lists[-1] = own[-1]
    forward = op, [q, k, v, blocks, *lists]
    results = program.add(op, *forward[1])
    if not batch.page_size:
        gradient, operands = branch_gradient_case(rng, forward, results)
        program.add(gradient, *operands)


class TrainingTest(unittest.TestCase):
    def test_ragged_batches(self):
        """The block lists are unordered, and hold repeats, -1 and blocks of the future."""
        batches = (
            BATCH,
            replace(BATCH, lengths=[31, 1, 32], key_heads=1, group=16, padding=0),
            replace(BATCH, lengths=[0, 0]),
            replace(BATCH, lengths=[], padding=0),
            replace(BATCH, listed_blocks=0),
        )
        others = cases([SHIFTED], BATCH) + cases(SMALL[1:], replace(BATCH, group=0))
        check_program(Program(cases(SMALL, *batches) + others), Typing.DYNAMIC, A2)

    def test_paper_sizes(self):
        """The long batch has narrow heads, which spares the reference a minute."""
        wide = Batch([130, 20], 1, 16, 192, 128, BF16, padding=2)
        long = Batch([1200, 20, 70], 1, 1, 16, 16, F16)
        program = Program()
        for batch in (wide, long):
            for op, operands in cases(PAPER[2:], batch) + cases(PAPER[:1], batch)[1:]:
                program.add(op, *operands)
            add_chain(program, PAPER[0], batch)
        check_program(program, Typing.STATIC, A3)

    def test_one_sequence_and_odd_clauses(self):
        ops = (
            CompressAttention(16, 16, 48, 2, 2, 0, scale=2.0),
            SelectedAttention(16, scale=-0.3),
            WindowAttention(2**40, scale=0.0),
            WindowAttention(1),
        )
        program = Program(cases(ops, replace(BATCH, lengths=200, padding=0)))
        check_program(program, Typing.MIXED, A2)

    def test_huge_logits_give_no_nan(self):
        program = Program()
        for op in SMALL:
            op, (q, *rest) = branch_case(rng, op, BATCH)
            forward = op, [Tensor.of(F16, 1000 * q.values), *rest]
            gradient, operands = branch_gradient_case(rng, forward, program.add(op, *forward[1]))
            program.add(gradient, *operands)
        for output in run_program(program, Typing.STATIC, A2):
            self.assertFalse(np.isnan(output.values).any())

    def test_entry_below_minus_one(self):
        op, (q, k, v, blocks, lens) = branch_case(rng, SMALL[1], BATCH)
        program = Program([(op, [q, k, v, blocks, lens])])
        blocks.stored[7, 1, 2] = -2
        with self.assertRaisesRegex(ToolError, r"entry \[7, 1, 2\] of 'blocks' .* found -2"):
            run_program(program, Typing.STATIC, A2)


class DecodingTest(unittest.TestCase):
    def test_queries_and_pages(self):
        """A few queries for each sequence take one path, and many take the other."""
        step = replace(BATCH, queries=[3, 0, 1, 4, 0], indices=MIXED)
        chunk = replace(step, queries=[40, 0, 5, 1, 0])
        paged = [replace(b, page_size=size) for b in (step, chunk) for size in (5, 64)]
        paged.append(replace(paged[0], lengths=[3, 1], queries=[1, 1], padding=0))
        ops = [replace(op, seq_len_type="lengths") for op in SMALL]
        program = Program(cases(ops, step, chunk, *paged) + cases([SHIFTED], *paged))
        check_program(program, Typing.DYNAMIC, A2)

    def test_paper_sizes(self):
        lengths = [2049, 1088, 1100, 40, 9]
        batch = Batch(lengths, 2, 16, 192, 128, BF16, 1, [1, 1, 2, 1, 1], 64)
        program = Program(cases(PAPER[2:], batch))
        add_chain(program, replace(PAPER[0], scores="shifted"), batch)
        outputs = dict(zip(program.outputs, check_program(program, Typing.STATIC, A3), strict=True))

        # Without `lse`, CANN's decoding kernels serve the queries that they can.
        program.outputs = [value for value in outputs if value.tensor.element != F32]
        ir = nsa_opt(program.text(Typing.STATIC), "--nsa-to-ascend-pipeline=soc=ascend910b")
        self.assertIn("NsaCompressAttentionInfer", ir)
        self.assertIn("NsaSelectedAttentionInfer", ir)
        outputs.update(zip(program.outputs, run_program(program, Typing.STATIC, A2), strict=True))
        program.outputs = list(outputs)
        program.check(list(outputs.values()))

    def test_compress_with_cache(self):
        batch = Batch([32, 47, 80, 48, 0, 144], 2, size=192, element=BF16, padding=1, page_size=64)
        op, narrow = CompressWithCache(32, 16), replace(batch, element=F16, indices=[I32] * 4)
        program = Program(
            [
                cache_case(rng, op, batch),
                cache_case(rng, op, replace(batch, lengths=[5, 33])),
                cache_case(rng, replace(op, seq_len_type="lengths"), narrow, pooled=True),
            ]
        )
        check_program(program, Typing.DYNAMIC, A2)


unittest.main()
