"""Choosing operands, emitting ops, and scalars."""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..random_programs import Dice
from ..tensors import F32, Array, ElementType, Shape, Tensor, tensor_type
from .blocks import Block, Frame, Value, join, read

# Every function takes these, so that the compiler cannot know a condition or a trip count.
OPAQUE = [Value("%yes", "i1"), Value("%no", "i1"), Value("%one", "index")]


@dataclass(frozen=True)
class Recipe:
    """What kind of program to draw."""

    element: ElementType = F32
    # The share of sizes that types hide.
    hidden: float = 0
    chip: str | None = None
    # These nsa ops are all there. Fill-diagonal and feeds-repeat may be in any program.
    ops: Sequence[str] = ()
    # How many ops, each with its helpers and regions, `@main` has beside those.
    length: int = 8
    names_sizes: bool = False
    is_tiled: bool = False
    grid: Shape = ()


class Builder:
    def __init__(self, seed: int, recipe: Recipe) -> None:
        self.seed, self.recipe, self.element = seed, recipe, recipe.element
        self.dice = Dice(seed, recipe.chip, recipe.element, unit=int(np.prod(recipe.grid)))
        self.chance = self.dice.chance
        self.names = (f"%v{i}" for i in itertools.count())
        # Exact in every float type, and apart from the numbers of a fresh tensor.
        self.marks = itertools.cycle((-1) ** i * (1 + i / 64) for i in range(32, 128))
        self.used: set[Value] = set()
        self.inputs: dict[Value, Tensor] = {}
        self.level = 0
        self.main = self.block = Block([], is_in_main=True, takes_labels=True)

    def fill(self, count: int) -> None:
        """Appends `count` random ops to the block."""
        raise NotImplementedError

    # Types

    def static(self, shape: Shape, element: ElementType | None = None) -> Value:
        """A model: a value without a name, which gives another its type."""
        return Value("", tensor_type(shape, element or self.element), shape)

    def declare(self, shape: Shape, element: ElementType | None = None) -> Value:
        """A model whose type hides the recipe's share of the sizes.

        A shape always gets the same type, so that ops which are alike share their kernel.
        """
        coin = random.Random(f"{self.seed} {shape}")
        sizes = ["?" if coin.random() < self.recipe.hidden else size for size in shape]
        return Value("", tensor_type(sizes, element or self.element), shape)

    def as_type(self, x: Value, type_: str) -> Value:
        if x.type == type_:
            return x
        text = f"tensor.cast {x} : {x.type} to {type_}"
        return self.emit(text, [Value("", type_, x.shape)], lambda f: [f[x.name]])[0]

    def rounded(self, x: Array) -> Array:
        return Tensor.of(self.element, x).values

    # Choosing

    def tensor(self, fits: Callable[[Value], bool] = lambda _: True) -> Value:
        """Often a result that nothing has used yet; otherwise any, consumed or not."""
        candidates = [x for x in self.block.tensors if fits(x)]
        if not candidates:
            return self.constant((2, 2))
        unused = [x for x in candidates if x not in self.used]
        x = self.dice.choice(unused[-3:] if unused and self.chance(0.6) else candidates)
        self.used.add(x)
        return x

    def several(self) -> list[Value]:
        chosen = [self.tensor()]
        for _ in range(self.dice.randint(1, 2)):
            chosen.append(self.dice.choice(chosen) if self.chance(0.5) else self.tensor())
        return chosen

    def like(self, models: Sequence[Value]) -> list[Value]:
        """A tensor of each model's shape and type, often the same one several times."""
        chosen: list[Value] = []
        for model in models:
            again = [x for x in chosen if x.shape == model.shape]
            if again and self.chance(0.5):
                chosen.append(self.dice.choice(again))
            elif any(x.shape == model.shape for x in self.block.tensors):
                chosen.append(self.tensor(lambda x, shape=model.shape: x.shape == shape))
            else:
                chosen.append(self.constant(model.shape))
        return [self.as_type(x, model.type) for x, model in zip(chosen, models, strict=True)]

    # Emitting

    def renamed(self, models: Sequence[Value]) -> list[Value]:
        return [Value(next(self.names), model.type, model.shape) for model in models]

    def counter(self) -> Value:
        return Value(next(self.names), "index")

    def bind(self, results: Sequence[Value], evaluate: Callable[[Frame], Sequence[Any]]) -> None:
        names = [result.name for result in results]
        self.block.steps.append(lambda f: f.update(zip(names, evaluate(f), strict=True)))

    def emit(
        self, text: str, models: Sequence[Value], evaluate: Callable[[Frame], Sequence[Any]]
    ) -> list[Value]:
        results = self.renamed(models)
        self.block.lines.append(f"{join(results)} = {text}")
        self.bind(results, evaluate)
        return results

    def op(self, text: str, model: Value, compute: Callable[..., Any], *operands: Value) -> Value:
        """An op with one result like `model`, which `twin` may emit again."""

        def make() -> Value:
            return self.emit(text, [model], lambda f: [compute(*read(f, operands))])[0]

        if len(model.shape) in (1, 2) and "arith.constant" not in text:
            self.block.repeatable.append(make)
        return make()

    @contextmanager
    def nested(self, arguments: Sequence[Value] = (), isolated: bool = False) -> Iterator[Block]:
        outer = self.block
        scope = Block([]) if isolated else outer
        self.block = Block(
            scope.tensors + [x for x in arguments if x.shape],
            scope.counters + [x for x in arguments if x.type == "index"],
            [*scope.repeatable],
            scope.is_in_main,
            takes_labels=isolated,
            arguments=arguments,
        )
        self.level += 1
        yield self.block
        self.block = outer
        self.level -= 1

    # Scalars

    def literal(self, value: Any, type_: str) -> Value:
        return self.op(f"arith.constant {value} : {type_}", Value("", type_), lambda: value)

    def hidden(self, value: int) -> Value:
        factor = self.literal(value, "index")
        return self.op(f"arith.muli {factor}, %one : index", factor, lambda: value)

    def index(self, value: int) -> Value:
        return self.hidden(value) if self.chance(0.7) else self.literal(value, "index")

    def sizes(self, model: Value) -> list[Value | int]:
        """A number for each static size, and a value for each other."""
        spelt = zip(model.shape, model.type.removeprefix("tensor<").split("x"), strict=False)
        return [self.index(size) if spelling == "?" else size for size, spelling in spelt]

    def below(self, a: Value, b: Value) -> Value:
        return self.op(f"arith.cmpi slt, {a}, {b} : index", Value("", "i1"), np.less, a, b)

    def offset(self, a: Value, distance: int) -> Value:
        b = self.literal(distance, "index")
        return self.op(f"arith.addi {a}, {b} : index", a, np.add, a, b)

    def condition(self) -> Value:
        if self.block.counters and self.chance(0.5):
            return self.below(self.dice.choice(self.block.counters), self.index(1))
        if self.chance(0.2):
            return self.literal(self.dice.randint(0, 1), "i1")
        return self.dice.choice(OPAQUE[:2])

    def position(self, x: Value) -> tuple[Shape, str]:
        where = tuple(self.dice.randrange(size) for size in x.shape)
        return where, f"{x}[{join([self.index(i) for i in where])}] : {x.type}"

    def number(self) -> Value:
        """A number that few other writes use, or an element of a tensor."""
        if self.chance(0.75):
            return self.literal(next(self.marks), self.element.name)
        x = self.dice.choice(self.block.tensors)
        where, text = self.position(x)
        return self.op(
            f"tensor.extract {text}", Value("", self.element.name), lambda x: x[where], x
        )

    # Given tensors

    def numbers(self, shape: Shape) -> Tensor:
        return Tensor.of(self.element, self.dice.rng.integers(-64, 65, shape) / 64)

    def dense(self, tensor: Tensor) -> Value:
        model = self.static(tensor.shape, tensor.element)
        return self.op(
            f"arith.constant {tensor.literal()} : {model.type}", model, lambda: tensor.values
        )

    def constant(self, shape: Shape | None = None) -> Value:
        """Equal constants are frequent, as they share their memory."""
        shape = shape or self.dice.choice(self.block.tensors).shape
        equal = Tensor.of(self.element, np.full(shape, 0.75))
        return self.dense(self.numbers(shape) if self.chance(0.5) else equal)

    def argument(self, tensor: Tensor) -> Value:
        """A new argument of `@main`. In another function it is a constant."""
        if not self.block.is_in_main:
            return self.dense(tensor)
        (value,) = self.renamed([self.declare(tensor.shape, tensor.element)])
        self.inputs[value] = tensor
        return value
