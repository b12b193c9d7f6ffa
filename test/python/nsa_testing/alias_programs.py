"""Random programs in which one tensor has many names, and writes go through some of them.

NumPy runs them too, copying at each write. The arithmetic is exact in f32, or a single
addition, so a result must be equal. Each program uses a random part of the op kinds:
that makes the chosen ones meet more often.
"""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import reference
from .tensors import F32, I1, I64, Array, Shape, Tensor, tensor_type

MAX_LEVEL = 2

# Every function takes these, so that the compiler cannot know a condition or a trip count.
OPAQUE = {"%yes": ("i1", True), "%no": ("i1", False), "%one": ("index", 1)}

Frame = dict[str, Any]


@dataclass(frozen=True)
class Value:
    """A tensor's shape is the same on every path; its type may hide it."""

    name: str
    type: str
    shape: Shape = ()

    def __str__(self) -> str:
        return self.name


@dataclass
class Block:
    """Text, the same as steps to run, and what is in scope."""

    tensors: list[Value]
    counters: list[Value] = field(default_factory=list)
    repeatable: list[Callable[[], Value]] = field(default_factory=list)
    takes_labels: bool = False
    arguments: Sequence[Value] = ()
    results: Sequence[Value] = ()
    lines: list[str] = field(default_factory=list)
    steps: list[Callable[[Frame], None]] = field(default_factory=list)

    def run(self, frame: Frame, arguments: Sequence[Any] = ()) -> list[Any]:
        frame.update(zip(map(str, self.arguments), arguments, strict=True))
        for step in self.steps:
            step(frame)
        return _read(frame, self.results)

    def __str__(self) -> str:
        return "".join(f"  {line}\n" for text in self.lines for line in text.splitlines())

    def ending(self, terminator: str = "scf.yield") -> str:
        return f"{{\n{self}  {terminator} {_typed(self.results)}\n}}"


def _read(frame: Frame, values: Sequence[Value]) -> list[Any]:
    return [frame[value.name] for value in values]


def _join(items: Sequence[object]) -> str:
    return ", ".join(map(str, items))


def _types(values: Sequence[Value]) -> str:
    return _join([value.type for value in values])


def _typed(values: Sequence[Value]) -> str:
    return f"{_join(values)} : {_types(values)}"


def _declared(values: Sequence[Value]) -> str:
    return _join([f"{value}: {value.type}" for value in values])


def _bound(names: Sequence[Value], values: Sequence[Value]) -> str:
    return _join([f"{name} = {value}" for name, value in zip(names, values, strict=True)])


def _static(shape: Shape) -> str:
    return tensor_type(shape, F32)


def _dynamic(shape: Shape) -> str:
    return tensor_type("?" * len(shape), F32)


def _is_matrix(x: Value) -> bool:
    return len(x.shape) == 2


def _written(x: Array, where: Any, value: Any) -> Array:
    result = x.copy()
    result[where] = value
    return result


class AliasProgram:
    """`@main` and its callees.

    With `dynamic`, the arguments' types hide their sizes. With `for_ascend`, all ops have
    an Ascend form.
    """

    def __init__(self, seed: int, dynamic: bool, for_ascend: bool, size: int = 8) -> None:
        self.dice, self.for_ascend = random.Random(seed), for_ascend
        self.names, self.marks = (f"%v{i}" for i in itertools.count()), itertools.count(100)
        self.declare = _dynamic if dynamic else _static
        self.opaque = [Value(name, type_) for name, (type_, _) in OPAQUE.items()]
        self.used: set[Value] = set()
        self.functions: dict[str, Block] = {}
        self.level = 0
        self.choose_kinds()

        shape = self.dice.choice(((2, 2), (3, 3), (4, 4), (4, 3), (2, 6)))
        self.inputs = [Tensor.of(F32, self.numbers(shape)) for _ in range(2)]
        self.inputs += [Tensor.of(I1 if t == "i1" else I64, v) for t, v in OPAQUE.values()]
        arguments = [self.value(self.declare(shape), shape) for _ in range(2)]
        self.main = self.block = Block(arguments, takes_labels=True)
        self.main.arguments = [*arguments, *self.opaque]
        self.block.tensors.append(self.repeat_rows())
        self.fill(size)
        unused = [x for x in self.block.tensors if x not in self.used]
        self.main.results = unused + [self.tensor() for _ in range(self.dice.randint(1, 2))]

    def __str__(self) -> str:
        heads = {f"private {name}": body for name, body in self.functions.items()}
        return "".join(
            f"func.func {head}({_declared(body.arguments)}) -> ({_types(body.results)}) "
            f"{body.ending('return')}\n"
            for head, body in (heads | {"@main": self.main}).items()
        )

    def run(self) -> list[Array]:
        return self.main.run({}, [x.stored[()] for x in self.inputs])

    # Choosing

    def choose_kinds(self) -> None:
        def some(everywhere: list[Any], cpu_only: list[Any]) -> list[Any]:
            kinds = everywhere + cpu_only * (not self.for_ascend)
            return self.dice.sample(kinds, self.dice.randint(1, min(len(kinds), 4)))

        self.sources = some([self.repeat_rows, self.constant, self.splat, self.twin], [self.add])
        self.views = some(
            [self.cast, self.reshape, self.select], [self.extract_slice, self.identity]
        )
        self.writes = [self.fill_diagonal]
        self.writes += some([self.fill_diagonal], [self.insert, self.insert_slice, self.linalg])
        self.flows = some(
            [self.call, self.call, self.recurse, self.if_, self.switch, self.for_, self.while_],
            [self.execute_region, self.forall, self.diamond, self.block_loop],
        )

    def chance(self, probability: float) -> bool:
        return self.dice.random() < probability

    def numbers(self, shape: Shape) -> Array:
        return np.reshape(self.dice.sample(range(1, 100), math.prod(shape)), shape)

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

    def fill(self, count: int) -> None:
        for _ in range(count):
            groups = self.sources, self.views, self.writes, self.flows
            weights = 2, 2, 3, (4, 1.5, 0)[min(self.level, MAX_LEVEL)]
            group = self.dice.choices(groups, weights)[0]
            made = self.dice.choice(group)()
            made = made if isinstance(made, list) else [made]
            self.block.tensors += made
            if group is not self.writes and self.chance(0.6):
                self.used.add(target := self.dice.choice(made))
                self.block.tensors.append(self.dice.choice(self.writes)(target))

    # Emitting

    def value(self, type_: str, shape: Shape = ()) -> Value:
        return Value(next(self.names), type_, shape)

    def renamed(self, models: Sequence[Value]) -> list[Value]:
        return [self.value(model.type, model.shape) for model in models]

    def bind(self, results: Sequence[Value], evaluate: Callable[[Frame], Sequence[Any]]) -> None:
        names = [result.name for result in results]
        self.block.steps.append(lambda f: f.update(zip(names, evaluate(f), strict=True)))

    def emit(
        self, text: str, models: Sequence[Value], evaluate: Callable[[Frame], Sequence[Any]]
    ) -> list[Value]:
        results = self.renamed(models)
        self.block.lines.append(f"{_join(results)} = {text}")
        self.bind(results, evaluate)
        return results

    def op(self, text: str, model: Value, compute: Callable[..., Any], *operands: Value) -> Value:
        """An op with one result like `model`, which `twin` may emit again."""

        def make() -> Value:
            return self.emit(text, [model], lambda f: [compute(*_read(f, operands))])[0]

        if model.shape and "arith.constant" not in text:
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
            takes_labels=isolated,
            arguments=arguments,
        )
        self.level += 1
        yield self.block
        self.block = outer
        self.level -= 1

    def region(self, models: Sequence[Value] | None, arguments: Sequence[Value] = ()) -> Block:
        """A few ops that give tensors like `models`, or any."""
        with self.nested(arguments) as block:
            self.fill(self.dice.randint(0, 2))
            block.results = self.like(models) if models else self.several()
        return block

    # Scalars

    def literal(self, value: Any, type_: str) -> Value:
        return self.op(f"arith.constant {value} : {type_}", Value("", type_), lambda: value)

    def hidden(self, value: int) -> Value:
        factor = self.literal(value, "index")
        return self.op(f"arith.muli {factor}, %one : index", factor, lambda: value)

    def index(self, value: int) -> Value:
        return self.hidden(value) if self.chance(0.7) else self.literal(value, "index")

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
        return self.dice.choice(self.opaque[:2])

    def trips(self) -> Value:
        return self.index(self.dice.choice((0, 1, 2, 2, 3)))

    def position(self, x: Value) -> tuple[Shape, str]:
        where = tuple(self.dice.randrange(size) for size in x.shape)
        return where, f"{x}[{_join([self.index(i) for i in where])}] : {x.type}"

    def number(self) -> Value:
        """A number that no other write uses, or an element of a tensor."""
        if self.chance(0.75):
            return self.literal(float(next(self.marks)), "f32")
        x = self.dice.choice(self.block.tensors)
        where, text = self.position(x)
        return self.op(f"tensor.extract {text}", Value("", "f32"), lambda x: x[where], x)

    # New tensors

    def dense(self, array: Array) -> Value:
        stored = Tensor.of(F32, array)
        text = f"arith.constant dense<{stored.values.tolist()}> : {stored.type}"
        return self.op(text, Value("", stored.type, stored.shape), lambda: stored.stored)

    def constant(self, shape: Shape | None = None) -> Value:
        """Equal constants are frequent, as they share their memory."""
        shape = shape or self.dice.choice(self.block.tensors).shape
        return self.dense(self.numbers(shape) if self.chance(0.5) else np.full(shape, 7))

    def splat(self) -> Value:
        shape, number = self.dice.choice(self.block.tensors).shape, self.number()
        model = Value("", _static(shape), shape)
        text = f"tensor.splat {number} : {model.type}"
        return self.op(text, model, lambda number: np.full(shape, number, np.float32), number)

    def repeat_rows(self) -> Value:
        x = self.tensor()
        rows = x.shape[0]
        counts = np.bincount(self.dice.choices(range(rows), k=rows), minlength=rows)
        list_ = Value("", f"tensor<{rows}xi32>")
        times = self.op(f"arith.constant dense<{counts.tolist()}> : {list_.type}", list_, list)
        return self.op(
            f"nsa.feeds_repeat {x}, {times} output_size({rows}) "
            f": ({x.type}, {times.type}) -> {x.type}",
            x,
            lambda x: reference.feeds_repeat(x, counts, rows),
            x,
        )

    def add(self) -> Value:
        x = self.tensor()
        (y,) = self.like([x])
        return self.op(f"arith.addf {x}, {y} : {x.type}", x, np.add, x, y)

    def twin(self) -> Value:
        """An earlier op again, which CSE merges with it."""
        return self.dice.choice(self.block.repeatable[-4:] or [self.repeat_rows])()

    # Views

    def as_type(self, x: Value, type_: str) -> Value:
        if x.type == type_:
            return x
        text = f"tensor.cast {x} : {x.type} to {type_}"
        return self.emit(text, [Value("", type_, x.shape)], lambda f: [f[x.name]])[0]

    def cast(self) -> Value:
        x = self.tensor()
        if self.chance(0.2):
            x = self.as_type(x, tensor_type(None, F32))
        sizes = [self.dice.choice((size, "?")) for size in x.shape]
        return self.as_type(x, tensor_type(sizes, F32))

    def reshape(self, x: Value | None = None) -> Value:
        """Flattens a matrix, makes a matrix of a vector, or both."""
        x = x or self.tensor()
        count, is_static = math.prod(x.shape), "?" not in x.type
        if _is_matrix(x):
            flat = Value("", (_static if is_static else _dynamic)((count,)), (count,))
            text = f"tensor.collapse_shape {x} [[0, 1]] : {x.type} into {flat.type}"
            x = self.op(text, flat, np.ravel, x)
            if self.chance(0.3):
                return x
        columns = self.dice.choice([n for n in range(1, count + 1) if count % n == 0])
        shape = count // columns, columns
        rows = shape[0] if is_static else self.hidden(shape[0])
        matrix = Value("", tensor_type([rows if is_static else "?", columns], F32), shape)
        if self.for_ascend or not is_static or self.chance(0.7):
            text = f"tensor.expand_shape {x} [[0, 1]] output_shape [{rows}, {columns}] "
            text += f": {x.type} into {matrix.type}"
        else:
            list_ = Value("", "tensor<2xindex>")
            sizes = self.op(f"arith.constant dense<{list(shape)}> : {list_.type}", list_, list)
            text = f"tensor.reshape {x}({sizes}) : ({x.type}, {sizes.type}) -> {matrix.type}"
        return self.op(text, matrix, lambda x: x.reshape(shape), x)

    def window(self, whole: Shape, part: Shape, type_: str) -> tuple[tuple[slice, ...], str]:
        """A random place for a `part` of type `type_`, for NumPy and as text."""
        where, offsets, sizes, strides = [], [], [], []
        declared = type_.removeprefix("tensor<").split("x")
        for room, size, spelling in zip(whole, part, declared, strict=False):
            stride = self.dice.randint(1, 2 if 2 * size - 1 <= room else 1)
            span = (size - 1) * stride + 1
            start = self.dice.randint(0, room - span)
            where.append(slice(start, start + span, stride))
            offsets.append(self.hidden(start) if self.chance(0.3) else start)
            sizes.append(self.hidden(size) if spelling == "?" else size)
            strides.append(stride)
        return tuple(where), f"[{_join(offsets)}] [{_join(sizes)}] [{_join(strides)}]"

    def extract_slice(self, x: Value | None = None) -> Value:
        x = x or self.tensor()
        shape = tuple(self.dice.randint((size + 1) // 2, size) for size in x.shape)
        part = Value("", self.declare(shape), shape)
        where, text = self.window(x.shape, shape, part.type)
        text = f"tensor.extract_slice {x}{text} : {x.type} to {part.type}"
        return self.op(text, part, lambda x: x[where], x)

    def select(self) -> Value:
        x, condition = self.tensor(), self.condition()
        (y,) = self.like([x])
        text = f"arith.select {condition}, {x}, {y} : {x.type}"
        return self.op(text, x, lambda c, x, y: x if c else y, condition, x, y)

    def identity(self) -> Value:
        """An op that looks like a new tensor, until it folds to its operand."""
        x = self.tensor()
        kind = self.dice.choice(("times one", "negated twice", "copy"))
        if kind == "times one":
            ones = self.as_type(self.dense(np.ones(x.shape)), x.type)
            return self.op(f"arith.mulf {x}, {ones} : {x.type}", x, np.multiply, x, ones)
        if kind == "copy":
            (y,) = self.like([x])
            text = f"linalg.copy ins({_typed([x])}) outs({_typed([y])}) -> {y.type}"
            return self.op(text, y, np.copy, x)
        for _ in range(2):
            x = self.op(f"arith.negf {x} : {x.type}", x, np.negative, x)
        return x

    # Writes

    def fill_diagonal(self, x: Value | None = None) -> Value:
        x = x or self.tensor()
        while not _is_matrix(x):
            x = self.reshape(x)
        number, wrap = self.number(), self.chance(0.3)
        text = f"tensor.from_elements {number} : tensor<f32>"
        value = self.op(text, Value("", "tensor<f32>"), np.float32, number)
        return self.op(
            f"nsa.fill_diagonal_v2 {x}, {value}{' wrap' * wrap} "
            f": ({x.type}, tensor<f32>) -> {x.type}",
            x,
            lambda x, value: reference.fill_diagonal(x, value, wrap),
            x,
            value,
        )

    def insert(self, x: Value | None = None) -> Value:
        x, number = x or self.tensor(), self.number()
        where, text = self.position(x)
        text = f"tensor.insert {number} into {text}"
        return self.op(text, x, lambda x, number: _written(x, where, number), x, number)

    def insert_slice(self, x: Value | None = None) -> Value:
        """The source is often a part of the destination, and may overlap its new place."""
        x = x or self.tensor()
        part = self.extract_slice(x if self.chance(0.4) else self.like([x])[0])
        if self.chance(0.4):
            part = self.insert(part)
        where, text = self.window(x.shape, part.shape, part.type)
        text = f"tensor.insert_slice {part} into {x}{text} : {part.type} into {x.type}"
        return self.op(text, x, lambda x, part: _written(x, where, part), x, part)

    def linalg(self, x: Value | None = None) -> Value:
        """An op whose `outs` is `x`, which it may read as an input too."""
        x = x or self.tensor()
        y = x if self.chance(0.4) else self.like([x])[0]
        outs, kinds = f"outs({_typed([x])})", ["fill", "add", "reverse"]
        is_square = x.shape == x.shape[:1] * 2 and x.type.count("?") != 1
        kinds += ["matmul"] * _is_matrix(x) + ["transpose"] * is_square
        match self.dice.choice(kinds):
            case "fill":
                number = self.number()
                text = f"linalg.fill ins({number} : f32) {outs} -> {x.type}"
                return self.op(text, x, np.full_like, x, number)
            case "add":
                (z,) = self.like([x])
                text = f"linalg.add ins({_typed([y, z])}) {outs} -> {x.type}"
                return self.op(text, x, np.add, y, z)
            case "transpose":
                text = f"linalg.transpose ins({_typed([y])}) {outs} permutation = [1, 0]"
                return self.op(text, x, np.transpose, y)
            case "matmul":
                rotation = self.dense(np.roll(np.eye(x.shape[1]), 1, axis=1))
                text = f"linalg.matmul ins({_typed([y, rotation])}) {outs} -> {x.type}"
                return self.op(text, x, lambda x, y: x + np.roll(y, 1, axis=1), x, y)
        # The body reads `y` backwards, which no operand shows.
        loops, n = _join("ij"[: len(x.shape)]), next(self.names)
        text = (
            f"linalg.generic {{indexing_maps = [affine_map<({loops}) -> ({loops})>], "
            f"""iterator_types = [{_join(['"parallel"'] * len(x.shape))}]}} {outs} {{\n"""
            f"^bb0({n}_old: f32):\n"
            f"  {n}_i = linalg.index 0 : index\n"
            f"  {n}_j = linalg.index {len(x.shape) - 1} : index\n"
            f"  {n}_back = arith.subi {self.index(x.shape[0] - 1)}, {n}_i : index\n"
            f"  {n}_y = tensor.extract {y}[{n}_back{f', {n}_j' * _is_matrix(x)}] : {y.type}\n"
            f"  {n}_new = arith.addf {n}_old, {n}_y : f32\n"
            f"  linalg.yield {n}_new : f32\n"
            f"}} -> {x.type}"
        )
        return self.op(text, x, lambda x, y: x + y[::-1], x, y)

    # Calls

    def emit_call(self, name: str, body: Block, operands: Sequence[Value]) -> list[Value]:
        operands = [*operands, *self.opaque]
        text = f"func.call {name}({_join(operands)}) "
        text += f": ({_types(operands)}) -> ({_types(body.results)})"
        return self.emit(text, body.results, lambda f: body.run({}, _read(f, operands)))

    def call(self) -> list[Value]:
        """Calls a new function, or one that has other callers."""
        known = [name for name in self.functions if name.startswith("@f")]
        if known and self.chance(0.4):
            body = self.functions[name := self.dice.choice(known)]
            return self.emit_call(name, body, self.like(body.arguments[: -len(OPAQUE)]))
        operands = self.several()
        with self.nested(self.renamed(operands), isolated=True) as body:
            self.fill(self.dice.randint(0, 3))
            body.results = self.several()
        body.arguments = [*body.arguments, *self.opaque]
        self.functions[name := f"@f{len(self.functions)}"] = body
        return self.emit_call(name, body, operands)

    def recurse(self) -> list[Value]:
        operands, depth = self.several(), self.value("index")
        name = f"@recursive_{depth.name[1:]}"
        with self.nested([*self.renamed(operands), depth], isolated=True) as body:
            body.results = operands  # Only their types, for the inner call.
            self.fill(self.dice.randint(0, 1))
            goes_on = self.below(self.literal(0, "index"), depth)
            with self.nested() as deeper:
                inner = [*self.like(operands), self.offset(depth, -1)]
                deeper.tensors += self.emit_call(name, body, inner)
                self.fill(self.dice.randint(0, 1))
                deeper.results = self.like(operands)
            body.results = self.emit_if(goes_on, deeper, self.region(operands))
        body.arguments = [*body.arguments, *self.opaque]
        self.functions[name] = body
        return self.emit_call(name, body, [*operands, self.index(self.dice.randint(0, 2))])

    # Structured control flow

    def emit_if(self, condition: Value, then: Block, otherwise: Block) -> list[Value]:
        return self.emit(
            f"scf.if {condition} -> ({_types(then.results)}) {then.ending()} "
            f"else {otherwise.ending()}",
            then.results,
            lambda f: (then if f[condition.name] else otherwise).run(f),
        )

    def if_(self) -> list[Value]:
        condition, then = self.condition(), self.region(None)
        return self.emit_if(condition, then, self.region(then.results))

    def switch(self) -> list[Value]:
        key = self.dice.choice([*self.block.counters, self.index(self.dice.randint(0, 2))])
        default = self.region(None)
        cases = {number: self.region(default.results) for number in range(2)}
        text = f"scf.index_switch {key} -> {_types(default.results)}\n"
        text += "".join(f"case {number} {case.ending()}\n" for number, case in cases.items())
        text += f"default {default.ending()}"
        return self.emit(text, default.results, lambda f: cases.get(f[key.name], default).run(f))

    def for_(self) -> list[Value]:
        firsts, counter, trips = self.several(), self.value("index"), self.trips()
        zero, one = (self.literal(n, "index") for n in (0, 1))
        carried = self.renamed(firsts)
        body = self.region(firsts, [counter, *carried])

        def evaluate(frame: Frame) -> list[Any]:
            values = _read(frame, firsts)
            for i in range(frame[trips.name]):
                values = body.run(frame, [i, *values])
            return values

        text = f"scf.for {counter} = {zero} to {trips} step {one} "
        text += f"iter_args({_bound(carried, firsts)}) -> ({_types(firsts)}) {body.ending()}"
        return self.emit(text, firsts, evaluate)

    def while_(self) -> list[Value]:
        """Both regions do work, and the first forwards other tensors than it takes."""
        trips, firsts = self.trips(), [self.literal(0, "index"), *self.several()]
        with self.nested(self.renamed(firsts)) as before:
            self.fill(self.dice.randint(0, 1))
            goes_on = self.below(before.arguments[0], trips)
            before.results = [before.arguments[0], *self.several()]
        with self.nested(self.renamed(before.results)) as after:
            self.fill(self.dice.randint(0, 2))
            after.results = [self.offset(after.arguments[0], 1), *self.like(firsts[1:])]

        def evaluate(frame: Frame) -> list[Any]:
            values = before.run(frame, _read(frame, firsts))
            while frame[goes_on.name]:
                values = before.run(frame, after.run(frame, values))
            return values

        text = (
            f"scf.while ({_bound(before.arguments, firsts)}) "
            f": ({_types(firsts)}) -> ({_types(before.results)}) "
            f"{before.ending(f'scf.condition({goes_on})')} do {{\n"
            f"^bb0({_declared(after.arguments)}):{after.ending()[1:]}"
        )
        return self.emit(text, before.results, evaluate)[1:]

    def execute_region(self, make: Callable[[], list[Value]] | None = None) -> list[Value]:
        with self.nested() as body:
            body.takes_labels = True
            if not make:
                self.fill(self.dice.randint(0, 2))
            body.results = make() if make else self.several()
        text = f"scf.execute_region -> ({_types(body.results)}) {body.ending()}"
        return self.emit(text, body.results, body.run)

    def forall(self) -> list[Value]:
        """Each thread replaces one row of two results. The last row may stay."""
        x = self.tensor(_is_matrix)
        firsts, counter = [x, x if self.chance(0.5) else self.like([x])[0]], self.value("index")
        shared, columns = self.renamed(firsts), x.shape[1]
        rows = max(1, x.shape[0] - self.dice.randint(0, 1))
        row, count = Value("", _static((1, columns)), (1, columns)), self.index(rows)

        def place(i: Value) -> str:
            return f"[{i}, 0] [1, {columns}] [1, 1]"

        def take_row(source: Value, i: Value) -> Value:
            text = f"tensor.extract_slice {source}{place(i)} : {source.type} to {row.type}"
            return self.op(text, row, lambda x, i: x[i : i + 1], source, i)

        with self.nested([counter]) as body:
            last = self.literal(rows - 1, "index")
            text = f"arith.subi {last}, {counter} : index"
            opposite = self.op(text, counter, np.subtract, last, counter)
            body.tensors += [take_row(shared[0], counter), take_row(self.like([x])[0], opposite)]
            self.fill(self.dice.randint(0, 2))
            body.results = self.like([row, row])

        def evaluate(frame: Frame) -> list[Any]:
            results = _read(frame, firsts)
            frame.update(zip(map(str, shared), results, strict=True))
            for i in range(rows):
                pairs = zip(results, body.run(frame, [i]), strict=True)
                results = [_written(result, i, new[0]) for result, new in pairs]
            return results

        inserts = "".join(
            f"    tensor.parallel_insert_slice {new} into {out}{place(counter)} "
            f": {new.type} into {out.type}\n"
            for new, out in zip(body.results, shared, strict=True)
        )
        text = (
            f"scf.forall ({counter}) in ({count}) shared_outs({_bound(shared, firsts)}) "
            f"-> ({_types(firsts)}) {{\n{body}  scf.forall.in_parallel {{\n{inserts}  }}\n}}"
        )
        return self.emit(text, firsts, evaluate)

    # Branches between blocks

    def diamond(self) -> list[Value]:
        if not self.block.takes_labels:
            return self.execute_region(self.diamond)
        condition, label = self.condition(), f"^{next(self.names)[1:]}"
        passed = self.several(), self.several()
        left = self.region(None, self.renamed(passed[0]))
        right = self.region(left.results, self.renamed(passed[1]))
        results = self.renamed(left.results)
        self.block.lines.append(
            f"cf.cond_br {condition}, {label}_left({_typed(passed[0])}), "
            f"{label}_right({_typed(passed[1])})"
        )
        for side, block in ("left", left), ("right", right):
            self.block.lines.append(
                f"{label}_{side}({_declared(block.arguments)}):\n"
                f"{block}  cf.br {label}_join({_typed(block.results)})"
            )
        self.block.lines.append(f"{label}_join({_declared(results)}):")

        def evaluate(frame: Frame) -> list[Any]:
            side = 0 if frame[condition.name] else 1
            return (left, right)[side].run(frame, _read(frame, passed[side]))

        self.bind(results, evaluate)
        return results

    def block_loop(self) -> list[Value]:
        if not self.block.takes_labels:
            return self.execute_region(self.block_loop)
        trips, label = self.trips(), f"^{next(self.names)[1:]}"
        firsts = [self.literal(0, "index"), *self.several()]
        with self.nested(self.renamed(firsts)) as body:
            self.fill(self.dice.randint(1, 2))
            body.results = [self.offset(body.arguments[0], 1), *self.like(firsts[1:])]
            goes_on, leaving = self.below(body.results[0], trips), self.several()
        results = self.renamed(leaving)
        self.block.lines.append(
            f"cf.br {label}_body({_typed(firsts)})\n"
            f"{label}_body({_declared(body.arguments)}):\n"
            f"{body}  cf.cond_br {goes_on}, {label}_body({_typed(body.results)}), "
            f"{label}_exit({_typed(leaving)})\n"
            f"{label}_exit({_declared(results)}):"
        )

        def evaluate(frame: Frame) -> list[Any]:
            values = body.run(frame, _read(frame, firsts))
            while frame[goes_on.name]:
                values = body.run(frame, values)
            return _read(frame, leaving)

        self.bind(results, evaluate)
        return results
