# RUN: %python %s
"""Each op agrees with the NumPy reference under random tile sizes and fusions."""

from nsa_testing.attention_cases import SMALL, Batch, branch_case, branch_gradient_case
from nsa_testing.campaign import run_campaign
from nsa_testing.ops import Compress, GeluGrad
from nsa_testing.program import Program, Typing
from nsa_testing.schedules import Dice, fuse, match, tagged_text, tile, with_script
from nsa_testing.tensors import F32, Tensor
from nsa_testing.tools import nsa_opt, nsa_run


def check(program, typing, script, *passes):
    module = with_script(tagged_text(program, typing), script)
    tiled = nsa_opt(module, "--transform-interpreter", *passes)
    inputs = [value.tensor for value in program.inputs]
    elements = [value.tensor.element for value in program.outputs]
    flags = ["--dynamic"] * (typing is Typing.MIXED)
    program.check(nsa_run(tiled, inputs, elements, *flags))


def tile_each_op(dice, seed):
    program, script = Program(dice.one_of_each_op(), seed), []
    for number, step in enumerate(program.steps):
        script += match(number), tile(number, dice.tile_sizes(step), dice.pick(["for", "forall"]))
    return program, script


def fuse_chains(dice, seed):
    """Every result is returned too, so the reference sees each op's real operands."""
    program, script = Program(seed=seed), []

    def schedule(first):
        last = len(program.steps) - 1
        how = dice.pick(["forall", "for", "fuse"])
        script.extend(map(match, range(first, last + 1)))
        script.append(tile(last, dice.tile_sizes(program.steps[last]), how))
        loop = f"%loops{last}#1"
        for producer in reversed(range(first, last) if how != "fuse" else []):
            script.append(fuse(producer, loop))
            loop = f"%fused{producer}#1"

    for op, operands in dice.one_of_each_op():
        if dice.pick([True, False, False]) and operands[0].element == F32:
            first = len(program.steps)
            results = program.add(op, *operands)
            value = dice.pick([value for value in results if value.tensor.element == F32])
            program.add(GeluGrad(), value, Tensor.normal(dice.rng, F32, value.tensor.shape))
            schedule(first)

    first = len(program.steps)
    batch = Batch(dice.lengths(), dice.size(3), dice.pick([2, 3, 4]), 6, 5)
    selected, (q, k, v, _, lens) = branch_case(dice.rng, SMALL[1], batch)
    weights = Tensor.normal(dice.rng, F32, (4, batch.key_heads))
    (kc,), (vc,) = (program.add(Compress(4, 2), x, weights, lens) for x in (k, v))
    *_, blocks = program.add(SMALL[0], q, kc, vc, lens)
    forward = selected, [q, k, v, blocks, lens]
    results = program.add(selected, *forward[1])
    if dice.pick([True, False]):
        op, operands = branch_gradient_case(dice.rng, forward, results)
        program.add(op, *operands)
    schedule(first)
    return program, script


def find_faults(seed):
    typings = (Typing.STATIC, Typing.MIXED) if seed % 2 else (Typing.MIXED, Typing.STATIC)
    passes = ("--canonicalize", "--cse") if seed % 4 < 3 else ()
    for make, typing in zip((tile_each_op, fuse_chains), typings, strict=True):
        program, script = make(Dice(seed), seed)
        try:
            check(program, typing, script, *passes)
        except AssertionError as fault:
            yield f"{make.__name__}: {fault}"


run_campaign(__doc__, find_faults, seeds=1)
