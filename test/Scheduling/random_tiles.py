# RUN: %python %s
"""Each op agrees with the NumPy reference under random tile sizes and fusions."""

from nsa_testing.campaign import TALLY, run_campaign
from nsa_testing.ops import OP_NAMES, GeluGrad
from nsa_testing.program import Typing
from nsa_testing.random_programs import Dice, program_of_each_op
from nsa_testing.schedules import fuse, match, tagged_text, tile, tile_sizes, with_script
from nsa_testing.tensors import F32, Tensor
from nsa_testing.tools import nsa_opt, nsa_run

CHAINS = 3


def check(program, typing, script, *passes):
    module = with_script(tagged_text(program, typing), script)
    tiled = nsa_opt(module, "--transform-interpreter", *passes)
    inputs = [value.tensor for value in program.inputs]
    elements = [value.tensor.element for value in program.outputs]
    flags = ["--dynamic"] * (typing is Typing.MIXED)
    program.check(nsa_run(tiled, inputs, elements, *flags))


def tile_each_op(seed):
    dice, script = Dice(seed, unit=1), []
    for number, step in enumerate(program_of_each_op(dice).steps):
        how = dice.choice(["for", "forall"])
        script += match(number), tile(number, tile_sizes(dice, step), how)
    return dice.program, script


def fuse_chains(seed):
    """Every result is returned too, so the reference sees each op's real operands."""
    dice, script = Dice(seed, element=F32, unit=1), []
    steps = dice.program.steps
    for name in dice.sample(OP_NAMES, CHAINS):
        first = len(steps)
        results = [value for value in dice.add(name).results if value.tensor.element == F32]
        if len(steps) == first + 1 or dice.chance(0.5):
            value = dice.choice(results)
            dice.program.add(GeluGrad(), Tensor.normal(dice.rng, F32, value.tensor.shape), value)
        last, how = len(steps) - 1, dice.choice(["forall", "for", "fuse"])
        script += map(match, range(first, last + 1))
        script.append(tile(last, tile_sizes(dice, steps[last]), how))
        loop = f"%loops{last}#1"
        for producer in reversed(range(first, last) if how != "fuse" else []):
            script.append(fuse(producer, loop))
            loop = f"%fused{producer}#1"
    return dice.program, script


def find_faults(seed):
    typings = (Typing.MIXED, Typing.STATIC) if seed % 2 else (Typing.STATIC, Typing.MIXED)
    passes = ("--canonicalize", "--cse") if seed % 4 < 3 else ()
    for make, typing in zip((tile_each_op, fuse_chains), typings, strict=True):
        program, script = make(seed)
        TALLY[f"programs: {make.__name__}"] += 1
        try:
            check(program, typing, script, *passes)
        except AssertionError as fault:
            yield f"{make.__name__}: {fault}"


run_campaign(__doc__, find_faults, seeds=1)
