# RUN: %python %s
"""Random nests of scf ops, which forward, repeat and drop values, agree with Python."""

import itertools
import operator
import random
import unittest

from Inputs.probes import ASCEND, CPU, HASH_FACTOR, Probe, check, signed
from nsa_testing import tools
from nsa_testing.thinning import thinned

# A wrong loop may never end.
tools.TIME_LIMIT_SECONDS = 120

ARITHMETIC = {"addi": operator.add, "subi": operator.sub, "xori": operator.xor}
PREDICATES = {"slt": operator.lt, "sge": operator.ge, "eq": operator.eq, "ne": operator.ne}
CONSTANTS = {"%zero": 0, "%one": 1, "%three": 3, "%factor": HASH_FACTOR}


def types(values):
    return ", ".join(["i64"] * len(values))


def typed(values):
    return f"{', '.join(values)} : {types(values)}"


def assignments(names, values):
    return ", ".join(f"{name} = {value}" for name, value in zip(names, values, strict=True))


class Block:
    """The text of a block, and the same steps as functions of a dict of values."""

    def __init__(self, rng, numbers, depth, values, truths):
        self.rng, self.numbers, self.depth = rng, numbers, depth
        self.values, self.truths = list(values), list(truths)
        self.lines, self.steps = [], []

    def names(self, count):
        return [f"%v{next(self.numbers)}" for _ in range(count)]

    def pick(self, count):
        """Prefers recent values."""
        return [self.rng.choice(self.values[-self.rng.choice((2, 4, 99)) :]) for _ in range(count)]

    def inner(self, arguments=()):
        return Block(
            self.rng, self.numbers, self.depth + 1, [*self.values, *arguments], self.truths
        )

    def run(self, state, results, arguments=(), given=()):
        state = state | dict(zip(arguments, given, strict=True))
        for names, step in self.steps:
            state.update(zip(names, step(state), strict=True))
        return [state[name] for name in results]

    def text(self, results):
        return "\n".join([*self.lines, f"scf.yield {typed(results)}"])

    def define(self, count, text, step, pool=None):
        names = self.names(count)
        self.lines.append(f"{', '.join(names)} = {text}")
        self.steps.append((names, step))
        (self.values if pool is None else pool).extend(names)
        return names[0]

    def binary(self, name, function, a, b):
        return self.define(
            1, f"arith.{name} {a}, {b} : i64", lambda s: [signed(function(s[a], s[b]))]
        )

    def compare(self, name, a, b):
        text = f"arith.cmpi {name}, {a}, {b} : i64"
        return self.define(1, text, lambda s: [PREDICATES[name](s[a], s[b])], self.truths)

    def truth(self):
        if self.truths and self.rng.random() < 0.6:
            return self.rng.choice(self.truths[-2:])
        return self.compare(self.rng.choice(list(PREDICATES)), *self.pick(2))

    def fill(self, least=0):
        kinds = [self.add_arithmetic, self.add_select]
        if self.depth < 2:
            kinds += [self.add_if, self.add_for, self.add_while, self.add_switch]
        for _ in range(self.rng.randint(least, least + 2)):
            self.rng.choice(kinds)()
        return self

    def arms(self, number, count):
        blocks = [self.inner().fill() for _ in range(number)]
        return [(block, block.pick(count)) for block in blocks]

    def add_arithmetic(self):
        self.binary(*self.rng.choice(list(ARITHMETIC.items())), *self.pick(2))

    def add_select(self):
        truth, (a, b) = self.truth(), self.pick(2)
        self.define(1, f"arith.select {truth}, {a}, {b} : i64", lambda s: [s[a if s[truth] else b]])

    def add_if(self, truth=None):
        truth, count = truth or self.truth(), self.rng.randint(1, 3)
        (yes, a), (no, b) = self.arms(2, count)
        text = f"scf.if {truth} -> ({types(a)}) {{\n{yes.text(a)}\n}} else {{\n{no.text(b)}\n}}"
        self.define(count, text, lambda s: yes.run(s, a) if s[truth] else no.run(s, b))

    def add_switch(self):
        value = self.binary("andi", operator.and_, *self.pick(1), "%three")
        index = self.define(1, f"arith.index_cast {value} : i64 to index", lambda s: [s[value]], [])
        count = self.rng.randint(1, 3)
        arms = self.arms(3, count)
        text = f"scf.index_switch {index} -> {types(range(count))}"
        for head, (block, results) in zip(("case 0", "case 1", "default"), arms, strict=True):
            text += f"\n{head} {{\n{block.text(results)}\n}}"

        def step(state):
            block, results = arms[min(state[index], 2)]
            return block.run(state, results)

        self.define(count, text, step)

    def add_for(self):
        stop = self.binary("andi", operator.and_, *self.pick(1), "%three")
        inits = self.pick(self.rng.randint(1, 4))
        arguments = self.names(len(inits) + 1)
        body = self.inner(arguments).fill()
        results = body.pick(len(inits))
        text = (
            f"scf.for {arguments[0]} = %zero to {stop} step %one "
            f"iter_args({assignments(arguments[1:], inits)}) -> ({types(inits)}) : i64 "
            f"{{\n{body.text(results)}\n}}"
        )

        def step(state):
            carried = [state[name] for name in inits]
            for i in range(state[stop]):
                carried = body.run(state, results, arguments, [i, *carried])
            return carried

        self.define(len(inits), text, step)

    def add_while(self):
        """The first carried value counts the trips, in either region."""
        rng = self.rng
        stop = self.binary("andi", operator.and_, *self.pick(1), "%three")
        inits = ["%zero", *self.pick(rng.randint(0, 3))]
        carried = self.names(len(inits))
        before = self.inner(carried).fill()
        counts_before, counter = rng.random() < 0.5, carried[0]
        if counts_before:
            counter = before.binary("addi", operator.add, counter, "%one")
        goes_on = before.compare("slt", carried[0], stop)
        if rng.random() < 0.4:
            before.add_if(goes_on)
        passed = before.pick(rng.randint(0, 3))
        position = rng.randint(0, len(passed))
        passed.insert(position, counter)
        arguments = self.names(len(passed))
        after = Block(
            rng, self.numbers, self.depth + 1, self.values + arguments, self.truths
        ).fill()
        counter = arguments[position]
        if not counts_before:
            counter = after.binary("addi", operator.add, counter, "%one")
        results = [counter, *after.pick(len(inits) - 1)]
        text = "\n".join(
            [
                f"scf.while ({assignments(carried, inits)})",
                f": ({types(inits)}) -> ({types(passed)}) {{",
                *before.lines,
                f"scf.condition({goes_on}) {typed(passed)}\n}} do {{",
                f"^bb0({', '.join(f'{name}: i64' for name in arguments)}):",
                f"{after.text(results)}\n}}",
            ]
        )

        def step(state):
            values = [state[name] for name in inits]
            while True:
                again, *values = before.run(state, [goes_on, *passed], carried, values)
                if not again:
                    return values
                values = after.run(state, results, arguments, values)

        self.define(len(passed), text, step)


def probe(seed):
    block = Block(
        random.Random(seed), itertools.count(), 0, ["%zero", "%one", "%a", "%b", "%c"], []
    )
    block.lines += [f"{name} = arith.constant {value} : i64" for name, value in CONSTANTS.items()]
    total, *rest = block.fill(least=2).pick(5)
    for value in rest:
        scaled = block.binary("muli", operator.mul, total, "%factor")
        total = block.binary("addi", operator.add, scaled, value)
    rows = {
        row: block.run(CONSTANTS, [total], ("%a", "%b", "%c"), row)[0]
        for row in itertools.permutations((-3, 0, 6, 19), 3)
    }
    return Probe(f"seed {seed}", block.text([total]), rows)


SEEDS = range(thinned(100, 500))


class RandomControlFlowTest(unittest.TestCase):
    def test_cpu(self):
        check([probe(seed) for seed in SEEDS], CPU)

    def test_ascend(self):
        check([probe(seed) for seed in SEEDS], ASCEND)


if __name__ == "__main__":
    unittest.main()
