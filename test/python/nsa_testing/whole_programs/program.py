"""Draws a whole program, and holds results against NumPy's run of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..accuracy import Expectation, Near, Rounded
from ..ops import FeedsRepeat, chip_has
from ..schedules import declare_grid, with_script
from ..tensors import I1, I64, Array, Tensor
from .blocks import Block, join, types
from .builder import OPAQUE, Recipe
from .nsa_ops import NsaOps

MAX_LEVEL = 2
# How many runs with errors show what the ops' errors can do, and a margin on that.
ERRING_RUNS, MARGIN = 3, 3


class WholeProgram(NsaOps):
    """`@main` and its callees. Each program uses a part of the op kinds, so those meet often."""

    def __init__(self, seed: int, recipe: Recipe) -> None:
        super().__init__(seed, recipe)
        self.choose_kinds()
        small, large = ((2, 2), (3, 3), (4, 4), (4, 3), (2, 6)), ((24, 24), (40, 18), (64, 64))
        shape = self.dice.choice(large if recipe.ops else small)
        self.main.tensors += [self.argument(self.numbers(shape)) for _ in range(2)]
        # Each op stands once where it is sure to run, and by chance in other places.
        for name in recipe.ops:
            self.fill(recipe.length // (len(recipe.ops) + 1))
            self.main.tensors += (made := self.nsa_op(name))
            self.main.results = [*self.main.results, *made]
        self.fill(recipe.length // (len(recipe.ops) + 1))
        unused = [x for x in self.main.tensors if x not in self.used and x not in self.main.results]
        self.main.results = [*self.main.results, *unused, self.tensor()]
        self.inputs |= dict(zip(OPAQUE, map(Tensor.of, (I1, I1, I64), (1, 0, 1)), strict=True))
        self.main.arguments = list(self.inputs)
        self.text = self.spell_module()

    # Drawing

    def choose_kinds(self) -> None:
        recipe = self.recipe

        def some(everywhere: list[Any], cpu_only: Sequence[Any] = ()) -> list[Any]:
            kinds = [*everywhere, *(() if recipe.chip else cpu_only)]
            most = len(kinds) if recipe.length > 30 else min(len(kinds), 4)
            return self.dice.sample(kinds, self.dice.randint((most + 1) // 3, most))

        repeat = [self.repeat_rows] * chip_has(recipe.chip, FeedsRepeat.name, self.element)
        self.sources = some([*repeat, self.constant, self.splat, self.twin, self.add])
        self.views = some([self.cast, self.reshape, self.select, self.extract_slice, self.identity])
        self.views += [self.expect_sizes] * recipe.names_sizes + [self.shard] * bool(recipe.grid)
        self.writes = some([self.fill_diagonal, self.insert_slice, self.linalg], [self.insert])
        self.writes.append(self.fill_diagonal)
        self.flows = some(
            [self.call, self.call, self.recurse, self.if_, self.switch, self.for_, self.while_],
            [self.execute_region, self.forall, self.diamond, self.block_loop],
        )

    def fill(self, count: int) -> None:
        operators = [lambda name=name: self.nsa_op(name) for name in self.recipe.ops]
        groups = self.sources, self.views, self.writes, self.flows, operators
        weights = 2, 2, 3, (4, 1.5, 0)[min(self.level, MAX_LEVEL)], self.level * bool(operators)
        for group in self.dice.choices(groups, weights, k=count):
            made = self.dice.choice(group)()
            made = made if isinstance(made, list) else [made]
            self.block.tensors += made
            if group is not self.writes and self.chance(0.6):
                self.used.add(target := self.dice.choice(made))
                self.block.tensors.append(self.dice.choice(self.writes)(target))

    def spell_function(self, head: str, body: Block) -> str:
        arguments = [f"{x}: {x.type}" for x in body.arguments]
        # The CPU pipeline would leave few calls otherwise.
        attributes = ["no_inline"] * self.chance(0.5)
        if self.recipe.names_sizes and (body is self.main or self.chance(0.5)):
            shapes = {i: x.shape for i, x in enumerate(body.arguments) if x.shape}
            entries, facts = self.name_sizes(list(shapes.values()))
            for i, entry in zip(shapes, entries, strict=True):
                arguments[i] += f" {{nsa.sizes = {entry}}}"
            attributes.append(f"nsa.assume = {facts}")
        signature = f"{head}({join(arguments)}) -> ({types(body.results)})"
        return f"func.func {signature} attributes {{{join(attributes)}}} {body.ending('return')}\n"

    def spell_module(self) -> str:
        text = declare_grid(self.recipe.grid) if self.recipe.grid else ""
        text += "".join(self.spell_function(f"private {n}", f) for n, f in self.functions.items())
        text += self.spell_function("@main", self.main)
        return with_script(text, self.script) if self.script else text

    # Running

    def run(self, choose: Callable[[str, Expectation], Array]) -> list[Array]:
        self.choose = choose
        return self.main.run({}, [x.values[()] for x in self.inputs.values()])

    def expect(self) -> list[Near]:
        """Each result, with how far the errors that the contract allows can move it.

        Upstream's ops here round one exact value, so a result that no inexact nsa op
        reaches must be equal.
        """
        rng = np.random.default_rng(0)

        def erring(_: str, expected: Expectation) -> Array:
            if not isinstance(expected, Near | Rounded):
                return expected.nearest.values
            error = expected.bound * rng.uniform(-1, 1, expected.exact.shape)
            return Tensor.of(expected.element, expected.exact + error).values

        exact = self.run(lambda _, expected: expected.nearest.values)
        runs = [self.run(erring) for _ in range(ERRING_RUNS * bool(self.recipe.ops))]
        expectations = []
        for i, result in enumerate(exact):
            bound = MARGIN * max((abs(run[i] - result).max() for run in runs), default=0)
            # An error that the runs lost in a rounding may still tip that rounding.
            floor = self.element.ulp(abs(result).max()) * bool(runs)
            expectations.append(Near(self.element, result, max(bound, floor)))
        return expectations
