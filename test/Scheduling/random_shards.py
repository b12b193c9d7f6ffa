# RUN: %python %s
# REQUIRES: mpich
"""Each op agrees with the NumPy reference under random annotations, on a grid of ranks."""

import math
import re

from nsa_testing.campaign import run_campaign
from nsa_testing.program import Program, Typing
from nsa_testing.ranks import run_on_ranks
from nsa_testing.schedules import Dice

GRIDS = ((2,), (2, 2), (2,), (3,))


def random_splits(dice, grid, shape):
    """Mostly the heads, which are second to last, but also what no op can split."""
    splits = [[] for _ in shape]
    for axis in dice.rng.permutation(len(grid)).tolist() if shape else []:
        dim = dice.pick([max(len(shape) - 2, 0), len(shape) - 1, dice.number(0, len(shape) - 1)])
        if shape[dim] % math.prod(grid[a] for a in [*splits[dim], axis]) == 0:
            splits[dim].append(axis)
    return splits or [[]]


def annotate(dice, program, grid):
    """Gives one tensor of each op a sharding, and sometimes a second."""
    lines, types = program.text(Typing.MIXED).splitlines(), program.types(Typing.MIXED)
    for number, step in enumerate(program.steps):
        chosen = {dice.pick(step.operands[:3]), dice.pick([step.operands[0], step.results[0]])}
        for value in sorted(chosen, key=lambda value: value.name):
            at = next(i for i, line in enumerate(lines) if line.startswith(f"  %r{number}_0"))
            at += value in step.results
            name, splits = value.name, random_splits(dice, grid, value.tensor.shape)
            lines[at:] = [
                f"  {name}_how = shard.sharding @grid split_axes = {splits} : !shard.sharding",
                f"  {name}_split = shard.shard {name} to {name}_how : {types[value]}",
                *(re.sub(rf"{name}\b", f"{name}_split", line) for line in lines[at:]),
            ]
    return f"shard.grid @grid(shape = {'x'.join(map(str, grid))})\n" + "\n".join(lines)


def find_faults(seed):
    grid = GRIDS[seed % len(GRIDS)]
    dice = Dice(seed, unit=math.prod(grid))
    program = Program(dice.one_of_each_op(), seed)
    inputs = [value.tensor for value in program.inputs]
    elements = [value.tensor.element for value in program.outputs]
    module = annotate(dice, program, grid)
    try:
        program.check(run_on_ranks(math.prod(grid), module, inputs, elements))
    except AssertionError as fault:
        yield str(fault)


run_campaign(__doc__, find_faults, seeds=1)
