# RUN: %python %s
"""Random programs with aliases, control flow, named sizes, tiles and shards agree with NumPy."""

import math
import random
import shutil

import numpy as np
from nsa_testing.campaign import TALLY, run_campaign
from nsa_testing.ops import CHIPS, OP_NAMES, chip_has
from nsa_testing.ranks import mpirun
from nsa_testing.tensors import BF16, F16, F32
from nsa_testing.thinning import thinned
from nsa_testing.tools import nsa_opt, nsa_run
from nsa_testing.whole_programs import Recipe, WholeProgram

# Seeds take these in turn. `aliases` has small tensors and only exact ops, on the CPU.
TARGETS = ("cpu", "ranks", *CHIPS, "aliases", "aliases")
# Every fourth round has all ops that the target has, among hundreds of others. Each rank
# compiles for itself, so there that is not the first round.
LARGE_EVERY = 4


def draw_recipe(seed):
    dice, (turn, place) = random.Random(seed), divmod(seed, len(TARGETS))
    target, hidden = TARGETS[place], (0, 0.6, 1)[(turn + place) % 3]
    if target == "aliases":
        return Recipe(F32, hidden, names_sizes=dice.random() < 0.3)
    chip = target if target in CHIPS else None
    # The types in which the target has the most ops.
    ops = {e: [n for n in OP_NAMES if chip_has(chip, n, e)] for e in (F32, F16, BF16)}
    element = dice.choice([e for e in ops if len(ops[e]) == max(map(len, ops.values()))])
    is_large = turn % LARGE_EVERY == (target == "ranks")
    return Recipe(
        element,
        hidden,
        chip,
        dice.sample(ops[element], len(ops[element]) if is_large else min(len(ops[element]), 2)),
        length=30 if is_large else 9,
        names_sizes=turn == 0 or dice.random() < 0.6,
        # Tiles of all ops take long to compile, and random_tiles.py has them.
        is_tiled=seed > 0 and dice.random() < 0.5,
        # Without mpirun, and so on a chip, a sharding must change nothing.
        grid=dice.choice(((2,), (2,), (3,), (2, 2))) * (target == "ranks" or dice.random() < 0.2),
    )


def check_reach(program, expected):
    """An error in any of the recipe's ops would show in a result."""
    for name in program.recipe.ops:

        def spoil(op, result, name=name):
            values = result.nearest.values
            return values + (op == name and result.nearest.element == program.element) * 8

        pairs = zip(program.run(spoil), expected, strict=True)
        assert any(abs(x - y.exact).max() > y.bound for x, y in pairs), f"{name} has no effect"
        TALLY[f"programs with {name}"] += 1


def check(program, target, is_dynamic):
    recipe, expected, text = program.recipe, program.expect(), program.text
    check_reach(program, expected)
    if program.script:
        text = nsa_opt(text, "--transform-interpreter")
    flags = ["--dynamic"] * is_dynamic + [f"--target={recipe.chip}"] * bool(recipe.chip)
    launcher = mpirun(math.prod(recipe.grid)) if target == "ranks" else ()
    inputs, elements = list(program.inputs.values()), [recipe.element] * len(expected)
    results = nsa_run(text, inputs, elements, *flags, launcher=launcher)
    for position, (wanted, result) in enumerate(zip(expected, results, strict=True)):
        is_sharp = wanted.bound <= 0.1 * np.abs(wanted.exact).max(initial=1)
        TALLY[f"results held to {'10% or less' if is_sharp else 'a looser bound'}"] += 1
        try:
            wanted.check(result)
        except AssertionError as fault:
            raise AssertionError(f"result {position}: {fault}") from None


def find_faults(seed):
    target = TARGETS[seed % len(TARGETS)]
    if target == "ranks" and not shutil.which(mpirun(1)[0]):
        TALLY["programs skipped, as there is no MPICH"] += 1
        return
    program = WholeProgram(seed, recipe := draw_recipe(seed))
    TALLY[f"programs on {target}"] += 1
    TALLY["programs that are tiled"] += bool(program.script)
    TALLY["programs with named sizes"] += recipe.names_sizes
    TALLY["programs of over 300 ops"] += program.text.count(" = ") > 300
    try:
        check(program, target, is_dynamic=recipe.hidden > 0 and seed % 5 != 4)
    except AssertionError as fault:
        yield f"{target}: {fault}\n{program.text}"


if __name__ == "__main__":
    run_campaign(__doc__, find_faults, seeds=thinned(1, LARGE_EVERY) * len(TARGETS))
