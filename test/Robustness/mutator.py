# RUN: %python %s
"""Drives every pass with programs whose sizes, ranks and attributes are mutated."""

import random
import re
from pathlib import Path

from nsa_testing.attention_cases import one_case_of_each_op
from nsa_testing.campaign import run_campaign
from nsa_testing.cases import all_cases
from nsa_testing.ops import OP_NAMES
from nsa_testing.passes import SEPARATOR, find_pass_faults
from nsa_testing.program import Program, Typing
from nsa_testing.random_programs import Dice, random_program
from nsa_testing.tensors import ALL_TYPES, F16
from nsa_testing.thinning import thinned
from nsa_testing.whole_programs import Recipe, WholeProgram

MUTANTS_PER_SEED = 40
SIZES = [0, 1, 2, 3, 7, 16, 32, 129, 2**16, 2**24 + 1, 2**31, 2**32 + 16, 2**62, 2**63 - 1]
INTEGERS = [*SIZES, -1, -16, -(2**31), -(2**63)]
ELEMENTS = [*ALL_TYPES, "index", "si32", "f8E5M2", "complex<f32>"]
CLAUSES = ["layout(BSND)", "seq_len_type(lengths)", "approximate(tanh)", "wrap", "{stride = 1.0}"]
CLAUSES += ["scores(shifted)", "keep_last(0)", "scale(0.0)"]

FORMULAS = ["{1}", "{0} * {1}", "{0} // {1}", "{0} % {1}", "{0} * {0} - {1}", "min({0}, {1})", "N"]


def mutate_shape(dice, sizes):
    sizes = sizes.split("x")[:-1] if sizes != "*x" else ["?"] * dice.randint(0, 4)
    position = dice.randint(0, len(sizes))
    size = dice.choice(["?", dice.choice(SIZES)])
    sizes = dice.choice(
        [
            [*sizes[:position], size, *sizes[position + 1 :]],
            [*sizes[:position], size, *sizes[position + 1 :]],
            [*sizes[:position], size, *sizes[position:]],
            sizes[1:],
            [size] * len(sizes),
            [1] * 38 + sizes,
            ["*"],
        ]
    )
    return "".join(f"{size}x" for size in sizes)


# A pattern, and what may stand in place of its match.
MUTATIONS = [
    (r"(?<=tensor<)[\d?*x]*(?=[a-z])", mutate_shape),
    (r"(?<=tensor<)[\d?*x]*(?=[a-z])", mutate_shape),
    (r"(?<=[<x(])\d+(?=[x)])", lambda dice, _: dice.choice(["?", *SIZES])),
    (r"(?<=[<x(])\d+(?=[x)])", lambda dice, _: dice.choice(SIZES)),
    (r"(?<=[a-z]\()\d+(?=\))", lambda dice, _: dice.choice(INTEGERS)),
    (r"(?<=[\[ <])\d+(?=[,\]>]| :)", lambda dice, _: dice.choice(INTEGERS)),
    (r"(?<=[<x])(b?f16|f32|f64|u?i\d+)(?=>)", lambda dice, _: dice.choice(ELEMENTS)),
    (r"(?<=x)(b?f16|f32|i\d+)(?=>)", lambda _, element: f'{element}, "encoding"'),
    (r"dense<[^>]*>", lambda dice, _: f"dense<{dice.choice(INTEGERS)}>"),
    (
        r"(layout|seq_len_type|approximate|scores)\(\w+\)|wrap",
        lambda dice, _: dice.choice(["", *CLAUSES]),
    ),
    (r"(queries|pages)\(%\w+\)", lambda dice, old: dice.choice(["", f"{old} {old}"])),
    (r"\bS\d+\b", lambda dice, name: dice.choice(FORMULAS).format(name, dice.choice(INTEGERS))),
    (r"(?<=func\.func )(private )?", lambda _, private: "" if private else "private "),
]


def mutate(dice, text):
    """Changes one match, or all that are alike, which more often keeps the IR valid."""
    pattern, replace = dice.choice(MUTATIONS)
    if not (matches := list(re.finditer(pattern, text))):
        return text
    chosen = dice.choice(matches)
    new = str(replace(dice, chosen[0]))
    if dice.random() < 0.1:
        return text[: chosen.start()] + new + text[chosen.end() :]
    return re.sub(pattern, lambda match: new if match[0] == chosen[0] else match[0], text)


HERE = Path(__file__).parent
CASES = [*all_cases(), *(case for _, case in one_case_of_each_op())]
TYPINGS = [*Typing, Typing.MIXED, Typing.MIXED]
WHOLE = (HERE / "Inputs/programs.mlir").read_text().split(SEPARATOR)


def valid_program(dice):
    seed, kind = dice.getrandbits(32), dice.random()
    if kind < 0.55:
        return Program([dice.choice(CASES)], seed).text(dice.choice(TYPINGS))
    if kind < 0.65:
        for_chip = Dice(seed, "ascend910b", F16, unit=1)
        return random_program(for_chip, [dice.choice(OP_NAMES)]).text(dice.choice(TYPINGS))
    if kind < 0.8:
        return WholeProgram(seed, Recipe(hidden=dice.random(), length=3, names_sizes=True)).text
    return dice.choice(WHOLE)


def find_faults(seed):
    dice, mutants = random.Random(seed), []
    for _ in range(MUTANTS_PER_SEED):
        text = valid_program(dice)
        for _ in range(dice.randint(0, 4)):
            text = mutate(dice, text)
        mutants.append(text)
    return find_pass_faults(mutants)


run_campaign(__doc__, find_faults, seeds=thinned(1, 2))
