# RUN: %python %s
"""Every back end agrees with the NumPy reference on random programs."""

from nsa_testing.campaign import run_campaign
from nsa_testing.ops import CHIPS
from nsa_testing.program import Typing
from nsa_testing.random_programs import random_program
from nsa_testing.thinning import thinned
from nsa_testing.tools import check_program, check_thread_counts
from nsa_testing.upstream import run_upstream

STEPS = 10
RANKED = (Typing.MIXED, Typing.DYNAMIC, Typing.STATIC)


def find_faults(seed):
    chip, typing = CHIPS[seed % len(CHIPS)], RANKED[seed % len(RANKED)]
    # The chip's program keeps within its limits; the CPU's goes anywhere.
    program, for_chip = random_program(seed, STEPS), random_program(seed, STEPS, chip)
    paths = {
        "plain linalg": lambda: program.check(run_upstream(program, typing)),
        "specialised": lambda: check_thread_counts(program, Typing.UNRANKED, [3]),
        "dynamic": lambda: check_thread_counts(program, RANKED[seed // 2 % 2], [2]),
        chip: lambda: check_program(for_chip, typing, f"--target={chip}"),
    }
    for path, check in paths.items():
        try:
            check()
        except AssertionError as fault:
            yield f"{path}: {fault}"


run_campaign(__doc__, find_faults, seeds=thinned(1, len(CHIPS)))
