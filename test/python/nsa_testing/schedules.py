"""Random transform scripts that tile and fuse, and random shardings."""

from __future__ import annotations

import math
import random
import re
from collections.abc import Sequence

from .attention_ops import Branch, CompressAttention, Gradient
from .ops import CompressGrad
from .program import Program, Step, Typing
from .tensors import Shape


def tile_sizes(dice: random.Random, step: Step) -> list[int]:
    """Sizes that the op must accept. Some exceed their axis."""
    shape = step.results[0].tensor.shape
    sizes = [dice.choice([0, 1, 2, 3, 5, dice.randint(1, size + 2)]) for size in shape]
    if isinstance(step.op, CompressAttention | Gradient):
        group = shape[1] // step.results[-1].tensor.shape[1]
        sizes[1] = group * dice.randint(1, 2)
    if isinstance(step.op, CompressGrad | Gradient):
        sizes = [0] * (len(shape) - 2) + [max(sizes[-2], 1), 0]
    elif isinstance(step.op, Branch):
        sizes[0] *= 4
    return sizes if any(sizes) else [2, *sizes[1:]]


def split_axes(dice: random.Random, grid: Shape, shape: Shape) -> list[list[int]]:
    """Mostly the heads, which are second to last, but also what no op can split."""
    splits: list[list[int]] = [[] for _ in shape]
    for axis in dice.sample(range(len(grid)), len(grid)) if shape else []:
        dim = dice.choice([max(len(shape) - 2, 0), len(shape) - 1, dice.randrange(len(shape))])
        if shape[dim] % math.prod(grid[a] for a in [*splits[dim], axis]) == 0:
            splits[dim].append(axis)
    return splits or [[]]


def declare_grid(grid: Shape) -> str:
    return f"shard.grid @grid(shape = {'x'.join(map(str, grid))})\n"


def tagged_text(program: Program, typing: Typing) -> str:
    """The program, in which the op of step i has the attribute `test.step = i`."""
    return re.sub(
        r"^(  %r(\d+)_0.*) : \(", r"\1 {test.step = \2} : (", program.text(typing), flags=re.M
    )


def match(step: int) -> str:
    return (
        f"%op{step} = transform.structured.match attributes {{test.step = {step}}} in %root"
        " : (!any) -> !any"
    )


def tile(step: int, sizes: Sequence[int], how: str) -> str:
    """`how` is `forall`, `for` or `fuse`. The outermost loop is `%loops<step>#1`."""
    loops = 1 if how == "forall" else sum(size != 0 for size in sizes)
    name = "fuse" if how == "fuse" else f"tile_using_{how}"
    return (
        f"%loops{step}:{loops + 1} = transform.structured.{name} %op{step} tile_sizes {list(sizes)}"
        f" : (!any) -> ({', '.join(['!any'] * (loops + 1))})"
    )


def fuse(producer: int, loop: str) -> str:
    """The loop is `%fused<producer>#1` afterwards."""
    return (
        f"%fused{producer}:2 = transform.structured.fuse_into_containing_op %op{producer}"
        f" into {loop} : (!any, !any) -> (!any, !any)"
    )


def with_script(module: str, lines: Sequence[str]) -> str:
    script = "".join(f"  {line}\n" for line in lines)
    return (
        "!any = !transform.any_op\n"
        f"{module}module attributes {{transform.with_named_sequence}} {{\n"
        "transform.named_sequence @__transform_main(%root: !any {transform.readonly}) {\n"
        f"{script}  transform.yield\n}}\n}}\n"
    )
