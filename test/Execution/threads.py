# RUN: %python %s
"""The nsa kernels are right on large tensors, with the same bits on any number of threads."""

from functools import cache

from nsa_testing.attention_cases import PAPER, Batch, cache_cases, labelled
from nsa_testing.large_cases import large_cases
from nsa_testing.machines import check_machines
from nsa_testing.program import Program, Typing
from nsa_testing.selection import Checks
from nsa_testing.tensors import BF16
from nsa_testing.thinning import TEST_ALL
from nsa_testing.tools import check_program

# f32 shows a change in the order of a sum, which rounding to 16 bits would mostly hide.
TRAINING = (
    Batch([700], 1, 16, 32, 24, listed_blocks=5),
    Batch([333, 0, 70, 520], 2, 3, 17, 40, padding=4),
    Batch([i % 50 for i in range(90)], 1, 4, 16, 16),
)
DECODING = (
    Batch([20_000], 1, 16, 32, 32, queries=[1], page_size=64, listed_blocks=16),
    Batch([5000, 3, 900], 2, 4, 24, 8, queries=[1, 1, 40], page_size=48, listed_blocks=16),
)
# Some CPUs multiply bf16 in pairs.
PAIRS = Batch([300, 41], 1, 16, 33, 24, BF16)

checks = Checks(__doc__)


def check(words, typing, threads, make_cases):
    program = cache(lambda: Program(make_cases()))
    check_machines(checks, words, lambda *flags: check_program(program(), typing, *flags), threads)


def attention(ops, *batches):
    return [case for _, case in labelled("threads", ops, *batches)]


check("streaming dynamic", Typing.DYNAMIC, 3, lambda: list(large_cases())[::2])
check("streaming static", Typing.STATIC, 17, lambda: list(large_cases())[1::2])
check("training", Typing.DYNAMIC, 3, lambda: attention(PAPER, *TRAINING))
check(
    "decoding", Typing.DYNAMIC, 17, lambda: [*attention(PAPER, *DECODING), [*cache_cases()][-1][1]]
)
if TEST_ALL:
    check("pairs", Typing.STATIC, 2, lambda: attention(PAPER[1:2], PAIRS))
checks.finish()
