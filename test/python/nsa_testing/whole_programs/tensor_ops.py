"""Ops that make a tensor, give one another name, or write to one."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import reference
from ..tensors import I32, Array, Shape, Tensor, tensor_type
from .blocks import Value, join, typed
from .builder import Builder


def written(x: Array, where: Any, value: Any) -> Array:
    result = x.copy()
    result[where] = value
    return result


class TensorOps(Builder):
    # New tensors

    def splat(self) -> Value:
        model, number = self.static(self.dice.choice(self.block.tensors).shape), self.number()
        text = f"tensor.splat {number} : {model.type}"
        return self.op(text, model, lambda number: np.full(model.shape, number), number)

    def repeat_rows(self) -> Value:
        x = self.tensor()
        rows = x.shape[0]
        counts = np.bincount(self.dice.choices(range(rows), k=rows), minlength=rows)
        times = self.dense(Tensor.of(I32, counts))
        return self.op(
            f"nsa.feeds_repeat {x}, {times} output_size({rows}) "
            f": ({x.type}, {times.type}) -> {x.type}",
            x,
            lambda x: reference.feeds_repeat(x, counts, rows),
            x,
        )

    def add(self, x: Value | None = None, y: Value | None = None) -> Value:
        x = x or self.tensor()
        y = self.as_type(y, x.type) if y else self.like([x])[0]
        return self.op(f"arith.addf {x}, {y} : {x.type}", x, lambda x, y: self.rounded(x + y), x, y)

    def twin(self) -> Value:
        """An earlier op again, which CSE merges with it."""
        return self.dice.choice(self.block.repeatable[-4:] or [self.splat])()

    # Views

    def cast(self) -> Value:
        x = self.tensor()
        if self.chance(0.2):
            x = self.as_type(x, tensor_type(None, self.element))
        sizes = [self.dice.choice((size, "?")) for size in x.shape]
        return self.as_type(x, tensor_type(sizes, self.element))

    def flat_model(self, x: Value) -> Value:
        return Value("", tensor_type([x.size if x.is_static else "?"], self.element), (x.size,))

    def flatten(self, x: Value) -> Value:
        if len(x.shape) == 1:
            return x
        flat, group = self.flat_model(x), list(range(len(x.shape)))
        text = f"tensor.collapse_shape {x} [{group}] : {x.type} into {flat.type}"
        return self.op(text, flat, np.ravel, x)

    def unflatten(self, x: Value, shape: Shape) -> Value:
        if len(shape) == 1:
            return x
        model = self.declare(shape)
        x = self.as_type(x, self.flat_model(model).type)
        if self.recipe.chip or self.chance(0.8):
            text = f"tensor.expand_shape {x} [{list(range(len(shape)))}] "
            text += f"output_shape [{join(self.sizes(model))}] : {x.type} into {model.type}"
        else:
            list_ = Value("", f"tensor<{len(shape)}xindex>")
            sizes = self.op(f"arith.constant dense<{list(shape)}> : {list_.type}", list_, list)
            text = f"tensor.reshape {x}({sizes}) : ({x.type}, {sizes.type}) -> {model.type}"
        return self.op(text, model, lambda x: x.reshape(shape), x)

    def as_matrix(self, x: Value) -> Value:
        columns = self.dice.choice([n for n in range(1, x.size + 1) if x.size % n == 0])
        return self.unflatten(self.flatten(x), (x.size // columns, columns))

    def reshape(self) -> Value:
        x = self.tensor()
        return self.flatten(x) if x.is_matrix and self.chance(0.3) else self.as_matrix(x)

    def window(self, whole: Value, part: Value) -> tuple[tuple[slice, ...], str]:
        """A random place for `part`, for NumPy and as text."""
        where, offsets, strides = [], [], []
        for room, size in zip(whole.shape, part.shape, strict=True):
            stride = self.dice.randint(1, 2 if 2 * size - 1 <= room else 1)
            span = (size - 1) * stride + 1
            start = self.dice.randint(0, room - span)
            where.append(slice(start, start + span, stride))
            offsets.append(self.hidden(start) if self.chance(0.3) else start)
            strides.append(stride)
        return tuple(where), f"[{join(offsets)}] [{join(self.sizes(part))}] [{join(strides)}]"

    def extract_slice(self, x: Value | None = None, shape: Shape | None = None) -> Value:
        x = x or self.tensor()
        part = self.declare(shape or tuple(self.dice.randint((n + 1) // 2, n) for n in x.shape))
        where, text = self.window(x, part)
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
            ones = self.as_type(self.dense(Tensor.of(self.element, np.ones(x.shape))), x.type)
            return self.op(f"arith.mulf {x}, {ones} : {x.type}", x, np.multiply, x, ones)
        if kind == "copy":
            (y,) = self.like([x])
            text = f"linalg.copy ins({typed([x])}) outs({typed([y])}) -> {y.type}"
            return self.op(text, y, np.copy, x)
        for _ in range(2):
            x = self.op(f"arith.negf {x} : {x.type}", x, np.negative, x)
        return x

    def scalar_tensor(self) -> Value:
        number, model = self.number(), self.static(())
        return self.op(f"tensor.from_elements {number} : {model.type}", model, np.array, number)

    # Writes

    def fill_diagonal(self, x: Value | None = None) -> Value:
        x = x or self.tensor()
        x = x if x.is_matrix else self.as_matrix(x)
        value, wrap = self.scalar_tensor(), self.chance(0.3)
        return self.op(
            f"nsa.fill_diagonal_v2 {x}, {value}{' wrap' * wrap} "
            f": ({x.type}, {value.type}) -> {x.type}",
            x,
            lambda x, value: reference.fill_diagonal(x, value, wrap),
            x,
            value,
        )

    def insert(self, x: Value | None = None) -> Value:
        x, number = x or self.tensor(), self.number()
        where, text = self.position(x)
        text = f"tensor.insert {number} into {text}"
        return self.op(text, x, lambda x, number: written(x, where, number), x, number)

    def insert_slice(self, x: Value | None = None, part: Value | None = None) -> Value:
        """The source is often a part of the destination, and may overlap its new place."""
        x = x or self.tensor()
        if not part:
            part = self.extract_slice(x if self.chance(0.4) else self.like([x])[0])
            if not self.recipe.chip and self.chance(0.4):
                part = self.insert(part)
        where, text = self.window(x, part)
        text = f"tensor.insert_slice {part} into {x}{text} : {part.type} into {x.type}"
        return self.op(text, x, lambda x, part: written(x, where, part), x, part)

    def linalg(self, x: Value | None = None) -> Value:
        """An op whose `outs` is `x`, which it may read as an input too."""
        x = x or self.tensor()
        y = x if self.chance(0.4) else self.like([x])[0]
        outs, kinds = f"outs({typed([x])})", ["fill", "add"] + ["reverse"] * (not self.recipe.chip)
        is_square = x.shape == x.shape[:1] * 2 and x.type.count("?") != 1
        kinds += ["matmul"] * (x.is_matrix and x.shape[1] <= 64) + ["transpose"] * is_square
        match self.dice.choice(kinds):
            case "fill":
                number = self.number()
                text = f"linalg.fill ins({typed([number])}) {outs} -> {x.type}"
                return self.op(text, x, np.full_like, x, number)
            case "add":
                (z,) = self.like([x])
                text = f"linalg.add ins({typed([y, z])}) {outs} -> {x.type}"
                return self.op(text, x, lambda y, z: self.rounded(y + z), y, z)
            case "transpose":
                text = f"linalg.transpose ins({typed([y])}) {outs} permutation = [1, 0]"
                return self.op(text, x, np.transpose, y)
            case "matmul":
                rotation = self.dense(Tensor.of(self.element, np.roll(np.eye(x.shape[1]), 1, 1)))
                text = f"linalg.matmul ins({typed([y, rotation])}) {outs} -> {x.type}"
                return self.op(text, x, lambda x, y: self.rounded(x + np.roll(y, 1, 1)), x, y)
        return self.add_reversed(x, y)

    def add_reversed(self, x: Value, y: Value) -> Value:
        """The body reads `y` backwards, which no operand shows."""
        loops, n, element = join("ij"[: len(x.shape)]), next(self.names), self.element
        iterators = join(['"parallel"'] * len(x.shape))
        text = (
            f"linalg.generic {{indexing_maps = [affine_map<({loops}) -> ({loops})>], "
            f"iterator_types = [{iterators}]}} outs({typed([x])}) {{\n"
            f"^bb0({n}_old: {element}):\n"
            f"  {n}_i = linalg.index 0 : index\n"
            f"  {n}_j = linalg.index {len(x.shape) - 1} : index\n"
            f"  {n}_back = arith.subi {self.index(x.shape[0] - 1)}, {n}_i : index\n"
            f"  {n}_y = tensor.extract {y}[{n}_back{f', {n}_j' * x.is_matrix}] : {y.type}\n"
            f"  {n}_new = arith.addf {n}_old, {n}_y : {element}\n"
            f"  linalg.yield {n}_new : {element}\n"
            f"}} -> {x.type}"
        )
        return self.op(text, x, lambda x, y: self.rounded(x + y[::-1]), x, y)
