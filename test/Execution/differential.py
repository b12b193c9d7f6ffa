# RUN: %python %s
"""Every back end agrees with the NumPy reference on random straight-line programs."""

from functools import partial

from nsa_testing.campaign import TALLY, run_campaign
from nsa_testing.machines import check_same_bits
from nsa_testing.ops import CHIPS, OP_NAMES
from nsa_testing.program import Typing
from nsa_testing.random_programs import Dice, program_of_each_op, random_program
from nsa_testing.thinning import thinned
from nsa_testing.tools import check_program
from nsa_testing.upstream import run_upstream

OPS_IN_A_SEED = 4
RANKED = (Typing.MIXED, Typing.DYNAMIC, Typing.STATIC)


def find_faults(seed):
    chip, typing = CHIPS[seed % len(CHIPS)], RANKED[seed % len(RANKED)]
    dynamic = RANKED[seed // 2 % 2]
    # The chip's program keeps within its limits; the CPU's goes anywhere.
    dice, for_chip = Dice(seed), program_of_each_op(Dice(seed, chip))
    program = random_program(dice, dice.sample(OP_NAMES, OPS_IN_A_SEED))
    paths = {
        "plain linalg": lambda: program.check(run_upstream(program, typing)),
        "specialised": lambda: check_program(program, Typing.UNRANKED, "--threads=3"),
        "dynamic": lambda: check_same_bits(partial(check_program, program, dynamic), [2]),
        chip: lambda: check_program(for_chip, typing, f"--target={chip}"),
    }
    TALLY.update(f"{step.op.name} on the CPU" for step in program.steps)
    TALLY.update(f"{step.op.name} on a chip" for step in for_chip.steps)
    for path, check in paths.items():
        TALLY[f"programs: {path}"] += 1
        try:
            check()
        except AssertionError as fault:
            yield f"{path}: {fault}"


run_campaign(__doc__, find_faults, seeds=thinned(1, len(CHIPS)))
