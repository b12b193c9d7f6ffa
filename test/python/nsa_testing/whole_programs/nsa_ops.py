"""The twelve ops on views of a program's tensors, with tiles, shardings and named sizes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from .. import program as straight
from ..accuracy import Expectation
from ..attention_ops import CompressAttention
from ..ops import Op
from ..schedules import match, split_axes, tile, tile_sizes
from ..tensors import Array, Shape, Tensor
from .blocks import Frame, Value, join, read, types
from .builder import Recipe
from .control_flow import ControlFlow


def _without_scores(op: Op) -> Op:
    """A near tie may go either way, and change all that follows. These blocks are all kept."""
    if isinstance(op, CompressAttention):
        return replace(op, keep_last=op.select_count - op.keep_first)
    return op


class NsaOps(ControlFlow):
    def __init__(self, seed: int, recipe: Recipe) -> None:
        super().__init__(seed, recipe)
        self.cases: dict[str, straight.Program] = {}
        self.script: list[str] = []
        self.tags: dict[straight.Value, str] = {}
        # Gives the value that a run takes for a result of the named op.
        self.choose: Callable[[str, Expectation], Array]

    def nsa_op(self, name: str) -> list[Value]:
        """The op and those that it needs. It keeps its sizes, as the layers of a model do."""
        if name not in self.cases:
            self.cases[name] = self.dice.program = straight.Program()
            self.dice.add(name)
        case = self.cases[name]
        values = {value: self.operand(value.tensor) for value in case.inputs + case.constants}
        for step in case.steps:
            results = self.emit_step(step, [values[operand] for operand in step.operands])
            values.update(zip(step.results, results, strict=True))
        # `lse` may hold -inf, and `blocks` is no float.
        last = case.steps[-1].results
        kept = last[:1] if name.endswith("_attention") else last
        return [self.keep_alive(self.as_matrix(values[result])) for result in kept]

    def operand(self, like: Tensor) -> Value:
        """Lists stay as they were drawn. Floats are mostly a view of a tensor in scope."""
        size = like.stored.size
        if not like.element.is_float or size == 0:
            given = self.argument(like) if self.chance(0.7) else self.dense(like)
            return self.as_type(given, self.declare(like.shape, like.element).type)
        if not like.shape:
            return self.scalar_tensor()
        if any(x.size >= size for x in self.block.tensors) and self.chance(0.8):
            x = self.flatten(self.tensor(lambda x: x.size >= size))
        else:
            x = self.argument(self.numbers((size,)))
            self.block.tensors.append(x)
            self.used.add(x)
        return self.unflatten(x if x.size == size else self.extract_slice(x, (size,)), like.shape)

    def emit_step(self, step: straight.Step, operands: Sequence[Value]) -> list[Value]:
        op, tag = _without_scores(step.op), self.tile(step) if self.recipe.is_tiled else ""
        elements = [operand.tensor.element for operand in step.operands]
        models = [self.declare(x.tensor.shape, x.tensor.element) for x in step.results]
        if self.recipe.grid and self.chance(0.7):
            operands = [self.shard(operands[0]), *operands[1:]]

        def evaluate(frame: Frame) -> list[Array]:
            tensors = map(Tensor.of, elements, read(frame, operands))
            return [self.choose(op.name, result) for result in straight.expect(op, tensors)]

        text = f"{straight.spell(op, [x.name for x in operands])} {tag}"
        return self.emit(f"{text} : ({types(operands)}) -> ({types(models)})", models, evaluate)

    def keep_alive(self, result: Value) -> Value:
        """A region yields only certain shapes, so there a part of `result` joins another tensor."""
        if self.level == 0:
            return result
        x = self.tensor()
        shape = (min(x.size, result.size),)
        ours, theirs = (self.extract_slice(self.flatten(y), shape) for y in (result, x))
        return self.unflatten(self.insert_slice(self.flatten(x), self.add(ours, theirs)), x.shape)

    def tile(self, step: straight.Step) -> str:
        """The attribute by which the script finds each use of `step`. It tiles most steps."""
        if step.results[0] not in self.tags:
            number, sizes = len(self.tags), tile_sizes(self.dice, step)
            self.tags[step.results[0]] = f"{{test.step = {number}}}"
            if self.recipe.chip and len(sizes) > 2:
                # A chip's head size is a multiple of 16.
                sizes[-2:] = max(sizes[-2], 1), 0
            if self.chance(0.7):
                how = self.dice.choice(("for", "fuse", "forall"))
                self.script += match(number), tile(number, sizes, how)
        return self.tags[step.results[0]]

    def shard(self, x: Value | None = None) -> Value:
        x = x or self.tensor()
        how, splits = next(self.names), split_axes(self.dice, self.recipe.grid, x.shape)
        self.block.lines.append(
            f"{how} = shard.sharding @grid split_axes = {splits} : !shard.sharding"
        )
        text = f"shard.shard {x} to {how} annotate_for_users : {x.type}"
        return self.emit(text, [x], lambda f: [f[x.name]])[0]

    def name_sizes(self, shapes: Sequence[Shape]) -> tuple[list[str], str]:
        """A true `nsa.sizes` for each shape, and a true list of assumptions about them."""
        named: set[int] = set()

        def entry(size: int) -> str:
            spellings = ["_", str(size), *[f"S{size}"] * 3]
            for other in sorted(named - {0, size})[:3]:
                spellings.append(f"{size // other} * S{other} + {size % other}")
            if (spelling := self.dice.choice(spellings)) == f"S{size}":
                named.add(size)
            return spelling

        entries = [f'"{join([entry(size) for size in shape])}"' for shape in shapes]
        facts = [
            self.dice.choice((f"{n // 2} <= S{n} <= {2 * n}", f"S{n} % {math.gcd(n, 48)} == 0"))
            for n in self.dice.sample(sorted(named), min(len(named), 3))
        ]
        return entries, "[" + join([f'"{fact}"' for fact in facts]) + "]"

    def expect_sizes(self) -> list[Value]:
        tensors = self.several()
        entries, facts = self.name_sizes([x.shape for x in tensors])
        names, types_ = join(tensors), types(tensors)
        self.block.lines.append(
            f"nsa.expect_sizes({names}) [{join(entries)}] assume {facts} : {types_}"
        )
        return tensors
