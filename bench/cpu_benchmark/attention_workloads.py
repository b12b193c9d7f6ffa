"""What bench/attention.py times, and how many operations each workload counts as."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from nsa_testing.attention_ops import Branch, CompressAttention, SelectedAttention, WindowAttention
from nsa_testing.program import spell
from nsa_testing.tensors import (
    BF16,
    F16,
    F32,
    I32,
    I64,
    Array,
    ElementType,
    Shape,
    Tensor,
    tensor_type,
)

from .contraction_workloads import Operand

BLOCK_SIZE, STRIDE, SELECT_SIZE, SELECT_COUNT, WINDOW, PAGE_SIZE = 32, 16, 64, 16, 512, 64
BRANCHES: dict[str, Branch] = {
    "compress": CompressAttention(BLOCK_SIZE, STRIDE, SELECT_SIZE, SELECT_COUNT),
    "selected": SelectedAttention(SELECT_SIZE),
    "window": WindowAttention(WINDOW),
}

# An operand is random, or has these contents.
Input = Operand | Tensor


@dataclass(frozen=True)
class Sizes:
    """By default, the paper's."""

    lengths: Sequence[int] = (8192,)
    heads: int = 16
    key_heads: int = 1
    size: int = 192
    value_size: int = 128
    element: ElementType = BF16
    dynamic: bool = False

    def __str__(self) -> str:
        count, low, high = len(self.lengths), min(self.lengths), max(self.lengths)
        tokens = f"{count} x " * (count > 1) + f"{low} to " * (low < high) + f"{high} tokens"
        heads = f"{self.heads}/{self.key_heads} heads of {self.size}/{self.value_size}"
        return f"{tokens}, {heads}, {self.element}" + ", dynamic" * self.dynamic

    def shrunk(self, divisor: int) -> Sizes:
        return replace(self, lengths=[max(n // divisor, BLOCK_SIZE) for n in self.lengths])

    def random(self, name: str, *shape: int) -> Operand:
        return Operand(name, shape, self.element)


def keys_seen(
    branch: str,
    positions: Array,
    *,
    block_size: int = BLOCK_SIZE,
    stride: int = STRIDE,
    select_size: int = SELECT_SIZE,
    select_count: int = SELECT_COUNT,
    window: int = WINDOW,
) -> Array:
    """How many keys a query at each of these positions sees."""
    if branch == "compress":
        return np.asarray(np.maximum((positions + 1 - block_size) // stride + 1, 0))
    if branch == "window":
        return np.asarray(np.minimum(positions + 1, window))
    whole_blocks = np.minimum(positions // select_size, select_count - 1)
    return np.asarray(whole_blocks * select_size + positions % select_size + 1)


def random_blocks(positions: Array, key_heads: int) -> Tensor:
    """Lists such as nsa.compress_attention gives if the scores are random."""
    rng = np.random.default_rng(0)
    blocks = np.full((len(positions), key_heads, SELECT_COUNT), -1)
    for own in np.unique(positions // SELECT_SIZE):
        (rows,) = np.nonzero(positions // SELECT_SIZE == own)
        order = rng.random((len(rows), key_heads, own + 1))
        order[..., 0] = order[..., -2:] = -1
        blocks[rows, :, : own + 1] = np.sort(order.argsort()[..., :SELECT_COUNT])
    return Tensor.of(I32, blocks)


@dataclass(frozen=True)
class Step:
    op: Branch
    operands: list[str]
    results: list[Operand]


@dataclass(frozen=True)
class Problem:
    """`flops` counts only the keys that a query sees."""

    sizes: Sizes
    inputs: dict[str, Input]
    steps: list[Step]
    flops: int

    @property
    def results(self) -> list[Operand]:
        return [result for step in self.steps for result in step.results]

    @property
    def result_shapes(self) -> list[Shape]:
        return [result.shape for result in self.results]

    @property
    def bytes_read(self) -> int:
        return sum(math.prod(x.shape) * x.element.size for x in self.inputs.values())

    @property
    def bytes_written(self) -> int:
        return sum(math.prod(x.shape) * x.element.size for x in self.results)

    @property
    def flags(self) -> list[str]:
        return ["--dynamic"] * self.sizes.dynamic

    def make_inputs(self) -> list[Tensor]:
        rng = np.random.default_rng(0)
        return [x if isinstance(x, Tensor) else x.make(rng) for x in self.inputs.values()]

    def module(self) -> str:
        values = self.inputs | {result.name: result for result in self.results}

        def types(names: Sequence[str]) -> str:
            return ", ".join(
                tensor_type("?" * len(x.shape) if self.sizes.dynamic else x.shape, x.element)
                for x in map(values.__getitem__, names)
            )

        def listed(names: Sequence[str]) -> str:
            return ", ".join(f"%{name}" for name in names)

        arguments = ", ".join(f"%{name}: {types([name])}" for name in self.inputs)
        returned = [result.name for result in self.results]
        text = f"func.func @main({arguments})\n    -> ({types(returned)}) {{\n"
        for step in self.steps:
            results = [result.name for result in step.results]
            text += f"  {listed(results)} = {spell(step.op, [f'%{x}' for x in step.operands])}\n"
            text += f"      : ({types(step.operands)}) -> ({types(results)})\n"
        return f"{text}  return {listed(returned)} : {types(returned)}\n}}\n"


def attention_flops(sizes: Sizes, keys: Array, grad: bool) -> int:
    products = 3 * sizes.size + 2 * sizes.value_size if grad else sizes.size + sizes.value_size
    return 2 * products * sizes.heads * int(keys.sum())


def _forward_results(branch: str, sizes: Sizes, queries: int) -> list[Operand]:
    out = sizes.random(f"{branch}_out", queries, sizes.heads, sizes.value_size)
    lse = Operand(f"{branch}_lse", (queries, sizes.heads), F32)
    blocks = Operand("blocks", (queries, sizes.key_heads, SELECT_COUNT), I32)
    return [out, lse, blocks] if branch == "compress" else [out, lse]


def training(branch: str, sizes: Sizes, grad: bool) -> Problem:
    """One op. A gradient's `out` and `lse` are only of the right magnitude."""
    op, positions = BRANCHES[branch], np.concatenate([np.arange(n) for n in sizes.lengths])
    tokens, rows = len(positions), sum(map(op.key_rows, sizes.lengths))
    floats = [
        sizes.random("q", tokens, sizes.heads, sizes.size),
        sizes.random("k", rows, sizes.key_heads, sizes.size),
        sizes.random("v", rows, sizes.key_heads, sizes.value_size),
    ]
    inputs: dict[str, Input] = {x.name: x for x in floats}
    results, keys = _forward_results(branch, sizes, tokens), keys_seen(branch, positions)
    if grad:
        with np.errstate(divide="ignore"):
            lse = Tensor.of(F32, np.log(keys)[:, None].repeat(sizes.heads, axis=1))
        inputs = {"dy": results[0], **inputs, "out": results[0], "lse": lse}
        op, results = op.gradient(), [replace(x, name=f"d{x.name}") for x in floats]
    if branch == "selected":
        inputs["blocks"] = random_blocks(positions, sizes.key_heads)
    if len(sizes.lengths) > 1:
        inputs["lens"] = Tensor.of(I64, np.cumsum(sizes.lengths))
    return Problem(
        sizes, inputs, [Step(op, list(inputs), results)], attention_flops(sizes, keys, grad)
    )


def decoding(sizes: Sizes) -> Problem:
    """The three branches for the last token of each sequence, over shuffled pages."""
    count, rng = len(sizes.lengths), np.random.default_rng(0)
    inputs: dict[str, Input] = {"q": sizes.random("q", count, sizes.heads, sizes.size)}
    for suffix, branch in (("c", "compress"), ("", "window")):
        columns = -(-BRANCHES[branch].key_rows(max(sizes.lengths)) // PAGE_SIZE)
        for name, size in ((f"k{suffix}", sizes.size), (f"v{suffix}", sizes.value_size)):
            inputs[name] = sizes.random(name, count * columns, PAGE_SIZE, sizes.key_heads, size)
        table = rng.permutation(count * columns).reshape(count, columns)
        inputs[f"table{suffix}"] = Tensor.of(I32, table)
    inputs["lens"] = Tensor.of(I64, np.cumsum(sizes.lengths))
    inputs["new"] = Tensor.of(I64, np.arange(1, count + 1))
    operands = {
        "compress": "q kc vc lens new tablec",
        "selected": "q k v blocks lens new table",
        "window": "q k v lens new table",
    }
    steps, flops = [], 0
    for branch, op in BRANCHES.items():
        results = _forward_results(branch, sizes, count)
        steps.append(Step(replace(op, queries=True, pages=True), operands[branch].split(), results))
        flops += attention_flops(sizes, keys_seen(branch, np.array(sizes.lengths) - 1), grad=False)
    return Problem(sizes, inputs, steps, flops)


@dataclass(frozen=True)
class Workload:
    """One branch or its gradient; without a branch, a step of decoding."""

    sizes: Sizes
    branch: str = ""
    grad: bool = False

    @property
    def has_peers(self) -> bool:
        return bool(self.branch) and self.sizes == Sizes()

    def problem(self, shrink: int = 1) -> Problem:
        sizes = self.sizes.shrunk(shrink)
        return training(self.branch, sizes, self.grad) if self.branch else decoding(sizes)


SHAPES = {
    "": Sizes(),
    "dynamic_": Sizes(dynamic=True),
    "f16_": Sizes([4096], 16, 4, 128, 128, F16, dynamic=True),
    "f32_": Sizes([4096], 16, 2, 64, 64, F32, dynamic=True),
    "odd_": Sizes([3001, 1777], 6, 2, 80, 72, dynamic=True),
    "ungrouped_": Sizes([4096], 8, 8, 96, 96, dynamic=True),
    "short_": Sizes([100 + 37 * i % 400 for i in range(48)], 16, 2, 128, 128, dynamic=True),
}
WORKLOADS = {
    f"{prefix}{branch}{'_grad' * grad}": Workload(sizes, branch, grad)
    for prefix, sizes in SHAPES.items()
    for grad in (False, True)
    for branch in BRANCHES
} | {
    "decode": Workload(Sizes([32768] * 8)),
    "decode_one": Workload(Sizes([32768])),
    "decode_dynamic": Workload(Sizes([32768] * 8, dynamic=True)),
}
