# RUN: %python %s
"""Every back end agrees with the NumPy reference on random programs."""

import functools

from nsa_testing.campaign import run_campaign
from nsa_testing.ops import CHIPS
from nsa_testing.program import Typing
from nsa_testing.random_programs import random_program
from nsa_testing.tools import check_program, check_thread_counts
from nsa_testing.upstream import run_upstream

STEPS = 10
RANKED = (Typing.MIXED, Typing.DYNAMIC, Typing.STATIC)


def find_faults(seed):
    # Programs for a chip keep within its limits; the others go anywhere.
    chip = CHIPS[seed // 2 % len(CHIPS)] if seed % 2 == 0 else None
    program, typing = random_program(seed, STEPS, chip), RANKED[seed % len(RANKED)]
    paths = {
        "plain linalg": lambda: program.check(run_upstream(program, typing)),
        "specialised": lambda: check_thread_counts(program, Typing.UNRANKED, [3]),
        "dynamic": lambda: check_thread_counts(program, RANKED[seed // 2 % 2], [2]),
    }
    if chip:
        paths[chip] = functools.partial(check_program, program, typing, f"--target={chip}")
    for path, check in paths.items():
        try:
            check()
        except AssertionError as fault:
            yield f"{path}: {fault}"


run_campaign(__doc__, find_faults, seeds=2)
