# RUN: %python %s
# REQUIRES: mpich
"""Each op agrees with the NumPy reference under random annotations, on a grid of ranks."""

import math
import re

from nsa_testing.campaign import run_campaign
from nsa_testing.program import Typing
from nsa_testing.random_programs import Dice, program_of_each_op
from nsa_testing.ranks import run_on_ranks
from nsa_testing.schedules import declare_grid, split_axes

GRIDS = ((2,), (2, 2), (2,), (3,))


def annotate(dice, program, grid):
    """Gives one tensor of each op a sharding, and sometimes a second."""
    lines, types = program.text(Typing.MIXED).splitlines(), program.types(Typing.MIXED)
    annotated = set()
    for number, step in enumerate(program.steps):
        chosen = {dice.choice(step.operands[:3]), dice.choice([step.operands[0], step.results[0]])}
        for value in sorted(chosen - annotated, key=lambda value: value.name):
            annotated.add(value)
            at = next(i for i, line in enumerate(lines) if line.startswith(f"  %r{number}_0"))
            at += value in step.results
            name, splits = value.name, split_axes(dice, grid, value.tensor.shape)
            lines[at:] = [
                f"  {name}_how = shard.sharding @grid split_axes = {splits} : !shard.sharding",
                f"  {name}_split = shard.shard {name} to {name}_how : {types[value]}",
                *(re.sub(rf"{name}\b", f"{name}_split", line) for line in lines[at:]),
            ]
    return declare_grid(grid) + "\n".join(lines)


def find_faults(seed):
    grid = GRIDS[seed % len(GRIDS)]
    dice = Dice(seed, unit=math.prod(grid))
    program = program_of_each_op(dice)
    inputs = [value.tensor for value in program.inputs]
    elements = [value.tensor.element for value in program.outputs]
    module = annotate(dice, program, grid)
    try:
        program.check(run_on_ranks(math.prod(grid), module, inputs, elements))
    except AssertionError as fault:
        yield str(fault)


run_campaign(__doc__, find_faults, seeds=1)
