"""Random programs with branches, loops and calls, which NumPy can run as well.

Every tensor starts as [T, 2, D]. An op that needs more than that mostly stands under a
test of its operands' sizes, so inference meets many faults in code that does not run.
"""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import reference
from .tensors import Array

UNRANKED, RANKED = "tensor<*xf32>", "tensor<?x?x?xf32>"
LIST, WEIGHTS = "tensor<?xi32>", "tensor<2x2xf32>"
NUM_FUNCTIONS, MAX_STEPS, MAX_ELEMENTS = 3, 3000, 2000


class Stopped(Exception):
    """The program failed a check, or grew too large to follow."""


class Observer:
    """Is told what a run computes. `function` is where `enter` said the run is."""

    def see(self, function: str, op: str, operands: Sequence[Any], result: Any) -> None:
        pass

    def enter(self, function: str, call: str) -> str:
        return function


@dataclass
class Frame:
    function: str
    values: dict[str, Any]
    observer: Observer
    clock: Iterator[int]


@dataclass
class Block:
    """Text, and the same as steps to run."""

    tensors: list[str]
    lists: list[str]
    lines: list[str] = field(default_factory=list)
    steps: list[Callable[[Frame], None]] = field(default_factory=list)
    result: str = ""

    def run(self, frame: Frame, arguments: dict[str, Any] | None = None) -> Any:
        frame.values |= arguments or {}
        for step in self.steps:
            step(frame)
        return frame.values[self.result]

    def __str__(self) -> str:
        return "".join(f"{line}\n" for line in self.lines)


def _require(condition: bool) -> None:
    if not condition:
        raise Stopped


def _starts(x: Array, stride: int, lengths: Array | None = None) -> Array:
    _require(x.ndim == 3 and x.shape[1] == 2)
    sizes = [len(x)] if lengths is None else lengths.tolist()
    _require(sum(sizes) <= len(x))
    return reference.window_starts(sizes, 2, stride)


def _with_shape(x: Array, rows: int | None = None) -> Array:
    _require(x.ndim == 3 and rows in (None, len(x)))
    return x


class FlowProgram:
    """`@main` and a few private functions.

    A `tame` program guards every op and keeps all ranks, so it can be compiled and run.
    """

    def __init__(self, seed: int, tame: bool, declared: str | None = None, size: int = 4) -> None:
        self.dice, self.tame, self.size = random.Random(seed), tame, size
        self.type = declared or self.dice.choice((UNRANKED, UNRANKED, RANKED))
        self.names = (f"%v{i}" for i in itertools.count())
        rng = np.random.default_rng(seed)
        shapes = (self.dice.randint(0, 9), 2, 2), (self.dice.randint(1, 4), 2, 2), (2, 2)
        self.inputs = [rng.uniform(-1, 1, shape).astype(np.float32) for shape in shapes]
        self.bodies: dict[int, Block] = {}
        self.functions = [self.function(number) for number in range(NUM_FUNCTIONS + 1)]
        self.dice.shuffle(self.functions)

    def __str__(self) -> str:
        return "".join(self.functions)

    def run(self, observer: Observer) -> Array:
        frame = Frame("main", {}, observer, itertools.count())
        arguments = dict(zip(("%x", "%y", "%w"), self.inputs, strict=True))
        try:
            with np.errstate(over="raise"):
                return np.asarray(self.bodies[0].run(frame, arguments))
        except (ValueError, IndexError, FloatingPointError, RecursionError) as fault:
            raise Stopped from fault

    # Emitting

    def emit(
        self, text: str, evaluate: Callable[[Frame], Any], operands: Sequence[str] = ()
    ) -> str:
        """Appends an op, whose location is its result's name."""
        name = next(self.names)

        def step(frame: Frame) -> None:
            _require(next(frame.clock) < MAX_STEPS)
            result = frame.values[name] = evaluate(frame)
            _require(np.size(result) < MAX_ELEMENTS)
            frame.observer.see(frame.function, name, [frame.values[o] for o in operands], result)

        self.block.lines.append(f'{name} = {text} loc("{name}")')
        self.block.steps.append(step)
        return name

    def op(self, text: str, compute: Callable[..., Any], *operands: str) -> str:
        """Each `{}` in `text` stands for the next operand."""
        return self.emit(
            text.format(*operands), lambda f: compute(*(f.values[o] for o in operands)), operands
        )

    def cast(self, value: str, source: str, target: str, rows: int | None = None) -> str:
        compute = (lambda x: _with_shape(x, rows)) if "x?x" in target else (lambda x: x)
        return self.op(f"tensor.cast {{}} : {source} to {target}", compute, value)

    def index(self, value: int) -> str:
        return self.op(f"arith.constant {value} : index", lambda: value)

    def dim(self, x: str, dim: int) -> str:
        text = f"tensor.dim {{}}, {{}} : {self.type}"
        return self.op(text, lambda x, dim: x.shape[dim], x, self.index(dim))

    def compare(self, predicate: str, lhs: str, rhs: str) -> str:
        compute = {"eq": lambda a, b: a == b, "sle": lambda a, b: a <= b}[predicate]
        return self.op(f"arith.cmpi {predicate}, {{}}, {{}} : index", compute, lhs, rhs)

    def same_size(self, x: str, y: str, dim: int) -> str:
        return self.compare("eq", self.dim(x, dim), self.dim(y, dim))

    def constant_list(self, entries: Sequence[int]) -> str:
        type_ = f"tensor<{len(entries)}xi32>"
        name = self.op(f"arith.constant dense<{entries}> : {type_}", lambda: np.array(entries))
        return self.cast(name, type_, LIST)

    @contextmanager
    def nested(self, *arguments: str) -> Iterator[Block]:
        outer = self.block
        self.block = Block([*outer.tensors, *arguments * 3], [*outer.lists])
        self.level += 1
        yield self.block
        self.block = outer
        self.level -= 1

    def region(self, *arguments: str) -> Block:
        with self.nested(*arguments) as block:
            self.fill(self.dice.randint(0, 2))
        return block

    def yielding(self, block: Block) -> str:
        return f"{{\n{block}scf.yield {block.result} : {self.type}\n}}"

    def branch(self, condition: str, then: Block, otherwise: Block) -> str:
        return self.emit(
            f"scf.if {condition} -> {self.type} {self.yielding(then)} "
            f"else {self.yielding(otherwise)}",
            lambda frame: (then if frame.values[condition] else otherwise).run(frame),
        )

    def guard(self, conditions: Sequence[str], make: Callable[[], str]) -> str:
        """The value of `make` where all `conditions` hold, and any other elsewhere."""
        if not conditions or (not self.tame and self.dice.random() < 0.1):
            return make()
        with self.nested() as then:
            then.result = self.guard(conditions[1:], make)
        return self.branch(conditions[0], then, Block([], [], result=self.tensor()))

    # Choosing

    def tensor(self) -> str:
        tensors = self.block.tensors
        return self.dice.choice(tensors[-2:] if self.dice.random() < 0.6 else tensors)

    def condition(self) -> str:
        return self.compare("sle", self.dim(self.tensor(), 0), self.index(self.dice.randint(1, 6)))

    def lengths(self) -> str:
        if self.dice.random() < 0.5:
            return self.dice.choice(self.block.lists)
        first = self.dice.randint(0, 4)
        return self.constant_list([first, 4 - first])

    def fill(self, count: int) -> None:
        makers = [self.gelu, self.compress, self.repeat, self.diagonal, self.add, self.tanh]
        makers += [self.concat, self.halve, self.select, self.call, self.call]
        # Upstream cannot bufferize a cast that is known to fail, even under a guard.
        makers += [self.pin] * (not self.tame)
        if self.level < 2:
            makers += [self.if_, self.for_, self.for_, self.while_, self.switch]
        if self.level < 2 and not self.tame:
            makers += [self.blocks] + [self.flatten] * (self.type == UNRANKED)
        for _ in range(count):
            self.block.tensors.append(self.dice.choice(makers)())
        self.block.result = self.block.tensors[-1] if count else self.tensor()

    def function(self, number: int) -> str:
        self.number, self.level = number, 0
        self.block = self.bodies[number] = Block(["%a", "%b"], ["%lens"])
        if number:
            head = f"private @f{number}(%a: {self.type}, %b: {self.type}, %lens: {LIST}, "
            head += f"%w: {WEIGHTS}, %depth: index)"
            self.depth = "%depth"
        else:
            x, y = (f"tensor<{len(array)}x2x2xf32>" for array in self.inputs[:2])
            head = f"@main(%x: {x}, %y: {y}, %w: {WEIGHTS})"
            self.block.tensors = [self.cast("%x", x, self.type), self.cast("%y", y, self.type)]
            self.block.lists, self.depth = [self.constant_list([1, 3])], self.index(2)
        self.fill(self.dice.randint(1, self.size) if number else self.size)
        body = f"{self.block}return {self.block.result} : {self.type}"
        return f"func.func {head} -> {self.type} {{\n{body}\n}}\n"

    # Ops

    def gelu(self) -> str:
        x, y, t = self.tensor(), self.tensor(), self.type
        return self.guard(
            [self.same_size(x, y, 0), self.same_size(x, y, 2)] * (x != y),
            lambda: self.op(
                f"nsa.gelu_grad_v2 {{}}, {{}} : ({t}, {t}) -> {t}",
                lambda dy, x: reference.gelu_grad(dy, x, "none"),
                x,
                y,
            ),
        )

    def compress(self) -> str:
        x, t, stride = self.tensor(), self.type, self.dice.randint(1, 3)
        lens = [self.lengths()] if self.dice.random() < 0.5 else []
        rest = f"{', {}' * len(lens)} block_size(2) stride({stride}) seq_len_type(lengths)"
        types = ", ".join([t, WEIGHTS, *[LIST] * len(lens)])
        return self.guard(
            [self.compare("sle", self.index(4), self.dim(x, 0)) for _ in lens],
            lambda: self.op(
                f"nsa.compress {{}}, {{}}{rest} : ({types}) -> {t}",
                lambda x, w, *lens: reference.compress(x, w, _starts(x, stride, *lens)),
                x,
                "%w",
                *lens,
            ),
        )

    def repeat(self) -> str:
        x, t, times, size = self.tensor(), self.type, self.lengths(), self.dice.randint(4, 7)
        return self.guard(
            [self.compare("eq", self.dim(x, 0), self.index(2))],
            lambda: self.op(
                f"nsa.feeds_repeat {{}}, {{}} output_size({size}) : ({t}, {LIST}) -> {t}",
                lambda x, times: reference.feeds_repeat(x, times, size),
                x,
                times,
            ),
        )

    def diagonal(self) -> str:
        def compute(x: Array, value: Array) -> Array:
            _require(x.ndim == 2 or (x.ndim == 3 and len(set(x.shape)) == 1))
            return reference.fill_diagonal(x, value, wrap=False)

        x, t = self.tensor(), self.type
        value = self.op("arith.constant dense<0.5> : tensor<f32>", lambda: np.array(0.5))
        text = f"nsa.fill_diagonal_v2 {{}}, {{}} : ({t}, tensor<f32>) -> {t}"
        return self.guard(
            [self.compare("eq", self.dim(x, dim), self.index(2)) for dim in (0, 2)],
            lambda: self.op(text, compute, x, value),
        )

    def add(self) -> str:
        def compute(x: Array, y: Array) -> Array:
            _require(x.shape == y.shape)
            return x + y

        x, y = self.tensor(), self.tensor()
        return self.guard(
            [self.same_size(x, y, 0), self.same_size(x, y, 2)],
            lambda: self.op(f"arith.addf {{}}, {{}} : {self.type}", compute, x, y),
        )

    def tanh(self) -> str:
        return self.op(f"math.tanh {{}} : {self.type}", np.tanh, self.tensor())

    def concat(self) -> str:
        dim, x, y = self.dice.choice((0, 0, 0, 2)), self.tensor(), self.tensor()
        text = f"tensor.concat dim({dim}) {{}}, {{}} : ({RANKED}, {RANKED}) -> {RANKED}"

        def make() -> str:
            parts = (self.cast(part, self.type, RANKED) for part in (x, y))
            joined = self.op(text, lambda *parts: np.concatenate(parts, dim), *parts)
            return self.cast(joined, RANKED, self.type)

        return self.guard([self.same_size(x, y, 2 - dim)], make)

    def halve(self) -> str:
        x, two = self.tensor(), self.index(2)
        rows = self.op("arith.divui {}, {} : index", lambda a, b: a // b, self.dim(x, 0), two)
        text = "tensor.extract_slice {}[0, 0, 0] [{}, {}, {}] [1, 1, 1]"
        half = self.op(
            f"{text} : {RANKED} to {RANKED}",
            lambda x, rows, *_: x[:rows],
            self.cast(x, self.type, RANKED),
            rows,
            self.dim(x, 1),
            self.dim(x, 2),
        )
        return self.cast(half, RANKED, self.type)

    def flatten(self) -> str:
        groups, flat = self.dice.choice((("[0, 1, 2]", "?"), ("[0], [1, 2]", "?x?")))
        result = self.op(
            f"tensor.collapse_shape {{}} [{groups}] : {RANKED} into tensor<{flat}xf32>",
            lambda x: x.ravel() if flat == "?" else x.reshape(len(x), x.shape[1] * x.shape[2]),
            self.cast(self.tensor(), self.type, RANKED),
        )
        return self.cast(result, f"tensor<{flat}xf32>", self.type)

    def pin(self) -> str:
        x, rows = self.tensor(), self.dice.randint(1, 4)
        pinned = f"tensor<{rows}x?x?xf32>"
        return self.guard(
            [self.compare("eq", self.dim(x, 0), self.index(rows))],
            lambda: self.cast(self.cast(x, self.type, pinned, rows), pinned, self.type),
        )

    # Control flow

    def select(self) -> str:
        operands = self.condition(), self.tensor(), self.tensor()
        text = f"arith.select {{}}, {{}}, {{}} : {self.type}"
        return self.op(text, lambda condition, x, y: x if condition else y, *operands)

    def if_(self) -> str:
        return self.branch(self.condition(), self.region(), self.region())

    def switch(self) -> str:
        rows, case, default = self.dim(self.tensor(), 0), self.region(), self.region()
        return self.emit(
            f"scf.index_switch {rows} -> {self.type} case 2 {self.yielding(case)} "
            f"default {self.yielding(default)}",
            lambda frame: (case if frame.values[rows] == 2 else default).run(frame),
        )

    def loop(self, make_text: Callable[[str, str, str, Block], str], least: int = 0) -> str:
        """`make_text` gets the trip count, the first and the carried value, and the body."""
        trips = self.dice.choice((self.depth, self.index(self.dice.randint(0, 2))))
        first, carried = self.tensor(), next(self.names)
        body = self.region(carried)

        def evaluate(frame: Frame) -> Any:
            value = frame.values[first]
            for _ in range(max(least, frame.values[trips])):
                value = body.run(frame, {carried: value})
            return value

        return self.emit(make_text(trips, first, carried, body), evaluate)

    def for_(self) -> str:
        zero, one = self.index(0), self.index(1)
        return self.loop(
            lambda trips, first, x, body: (
                f"scf.for {x}i = {zero} to {trips} step {one} "
                f"iter_args({x} = {first}) -> {self.type} {self.yielding(body)}"
            )
        )

    def while_(self) -> str:
        zero, one, t = self.index(0), self.index(1), self.type
        return self.loop(
            lambda trips, first, x, body: (
                f"""scf.execute_region -> {t} {{
            {x}r:2 = scf.while ({x}a = {first}, {x}i = {zero}) : ({t}, index) -> ({t}, index) {{
              {x}c = arith.cmpi slt, {x}i, {trips} : index
              scf.condition({x}c) {x}a, {x}i : {t}, index
            }} do {{
            ^body({x}: {t}, {x}j: index):
              {body}{x}k = arith.addi {x}j, {one} : index
              scf.yield {body.result}, {x}k : {t}, index
            }}
            scf.yield {x}r#0 : {t}
            }}"""
            )
        )

    def blocks(self) -> str:
        zero, one, t = self.index(0), self.index(1), self.type
        return self.loop(
            lambda trips, first, x, body: (
                f"""scf.execute_region -> {t} {{
              cf.br ^body({first}, {zero} : {t}, index)
            ^exit({x}r: {t}):
              scf.yield {x}r : {t}
            ^body({x}: {t}, {x}i: index):
              {body}{x}j = arith.addi {x}i, {one} : index
              {x}c = arith.cmpi slt, {x}j, {trips} : index
              cf.cond_br {x}c, ^body({body.result}, {x}j : {t}, index), ^exit({body.result} : {t})
            }}"""
            ),
            least=1,
        )

    def call(self) -> str:
        callee, t = self.dice.randint(1, NUM_FUNCTIONS), self.type
        one = self.index(1)
        goes_back = callee <= self.number
        depth = self.op("arith.subi {}, {} : index", lambda a, b: a - b, self.depth, one)
        operands = self.tensor(), self.tensor(), self.lengths(), "%w", depth

        def make() -> str:
            def evaluate(frame: Frame) -> Any:
                names = "%a", "%b", "%lens", "%w", "%depth"
                values = {n: frame.values[o] for n, o in zip(names, operands, strict=True)}
                function = frame.observer.enter(frame.function, name)
                return self.bodies[callee].run(Frame(function, values, frame.observer, frame.clock))

            types = f"({t}, {t}, {LIST}, {WEIGHTS}, index) -> {t}"
            text = f"func.call @f{callee}({', '.join(operands)}) : {types}"
            name = self.emit(text, evaluate, operands)
            return name

        return self.guard([self.compare("sle", one, self.depth)] * goes_back, make)
