# RUN: %python %s
"""The attention ops give the same bits on any number of threads."""

from functools import partial

from nsa_testing.attention_cases import PAPER, Batch, cache_cases, labelled
from nsa_testing.program import Typing
from nsa_testing.selection import Checks
from nsa_testing.thinning import sample, thinned
from nsa_testing.tools import check_thread_counts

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

checks = Checks(__doc__)
dynamic = partial(check_thread_counts, typing=Typing.DYNAMIC, counts=thinned([3], [2, 3]))
checks.together("dynamic", dynamic, labelled("training", PAPER, *TRAINING))
checks.together("dynamic", dynamic, labelled("decoding", PAPER, *DECODING))
checks.together("dynamic", dynamic, sample(cache_cases(), 5, first=4))
static = partial(check_thread_counts, typing=Typing.STATIC, counts=[2])
checks.together("static", static, labelled("training", sample(PAPER, 3, first=1), TRAINING[0]))
checks.finish()
