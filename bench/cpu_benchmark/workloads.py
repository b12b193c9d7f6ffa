"""What the CPU benchmark times."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
from nsa_testing.ops import Compress, CompressGrad, FeedsRepeat, FillDiagonal, GeluGrad
from nsa_testing.program import one_op_module
from nsa_testing.tensors import BF16, F16, F32, I64, ElementType, Shape, Tensor, tensor_type


@dataclass(frozen=True)
class Problem:
    """One op on random floats, followed by a list of integers if it takes one."""

    op: Compress | GeluGrad | FillDiagonal | FeedsRepeat
    element: ElementType
    operand_shapes: list[Shape]
    result_shapes: list[Shape]
    integers: Tensor | None = None

    def make_inputs(self) -> list[Tensor]:
        rng = np.random.default_rng(0)
        inputs = []
        for shape in self.operand_shapes:
            # Repeating a pool is much quicker than drawing every element.
            pool = Tensor.normal(rng, self.element, (250_007,))
            inputs.append(Tensor(self.element, np.resize(pool.stored, shape)))
        return inputs + ([self.integers] if self.integers else [])

    @property
    def bytes_read(self) -> int:
        floats = sum(map(math.prod, self.operand_shapes)) * self.element.size
        return floats + (self.integers.stored.nbytes if self.integers else 0)

    @property
    def bytes_written(self) -> int:
        return sum(map(math.prod, self.result_shapes)) * self.element.size

    def module(self) -> str:
        """The op alone in a function, with every size dynamic."""
        operands, results = (
            [tensor_type("?" * len(shape), self.element) for shape in shapes]
            for shapes in (self.operand_shapes, self.result_shapes)
        )
        if self.integers:
            operands.append(tensor_type("?", self.integers.element))
        return one_op_module(f"{self.op.name} {self.op.clauses()}", operands, results)

    def describe(self) -> str:
        shapes = self.operand_shapes
        if isinstance(self.op, Compress):
            assert self.integers
            shapes = shapes[-2:-1]
            count = self.integers.shape[0]
            details = (
                f", block {self.op.block_size}, stride {self.op.stride}, "
                f"{count} sequence{'s' * (count > 1)}"
            )
        elif isinstance(self.op, GeluGrad):
            shapes = shapes[: len(set(shapes))]
            details = ", tanh" * (self.op.approximate == "tanh")
        elif isinstance(self.op, FeedsRepeat):
            details = f" to {self.op.output_size} rows"
        else:
            shapes, details = shapes[:1], ", wrap" * self.op.wrap
        sizes = " with ".join("x".join(map(str, shape)) for shape in shapes)
        return f"{sizes} {self.element}{details}"


# Makes a problem whose data is this many times the usual size.
Workload = Callable[[int], Problem]


def _compress(
    element: ElementType,
    lengths: Sequence[int],
    token: Shape,
    op: Compress,
    scale: int,
) -> Problem:
    ends = Tensor.of(I64, np.cumsum(lengths) * scale)
    tokens = sum(lengths) * scale
    windows = len(op.starts(tokens, ends))
    operands = [(tokens, *token), (op.block_size, token[0])]
    return Problem(op, element, operands, [(windows, *token)], ends)


def _gradient(workload: Workload, scale: int) -> Problem:
    forward = workload(scale)
    return Problem(
        CompressGrad(**asdict(forward.op)),
        forward.element,
        forward.result_shapes + forward.operand_shapes,
        forward.operand_shapes,
        forward.integers,
    )


def _gelu(element: ElementType, mode: str, dy: Shape, x: Shape, scale: int) -> Problem:
    dy, x = ((rows * scale if rows > 1 else 1, columns) for rows, columns in (dy, x))
    return Problem(GeluGrad(mode), element, [dy, x], [x])


def _feeds(element: ElementType, feeds: Shape, period: int, scale: int) -> Problem:
    rows, width = feeds[0] * scale, feeds[1]
    size = rows * period // 2
    times = Tensor.of(I64, np.arange(rows) % period)
    return Problem(FeedsRepeat(size), element, [(rows, width)], [(size, width)], times)


def _fill(element: ElementType, matrix: Shape, wrap: bool, scale: int) -> Problem:
    shape = (matrix[0] * scale, matrix[1])
    return Problem(FillDiagonal(wrap), element, [shape, ()], [shape])


_RAGGED = [3001, 15999, 20, 8480, 12507, 993, 16777, 7759]
_SHORT = [16 + 37 * i % 81 for i in range(4000)]
_SQUARE = (4096, 4096)
_USUAL = Compress(32, 16)

_COMPRESS: dict[str, Workload] = {
    "": partial(_compress, BF16, _RAGGED, (4, 192), _USUAL),
    "_f16_d80": partial(_compress, F16, _RAGGED, (8, 80), _USUAL),
    "_d144_block64": partial(_compress, BF16, _RAGGED, (4, 144), Compress(64, 16)),
    "_f32_d96_stride32": partial(_compress, F32, _RAGGED, (4, 96), Compress(32, 32)),
    "_odd": partial(_compress, F32, _RAGGED, (5, 67), Compress(7, 3)),
    "_short_sequences": partial(_compress, BF16, _SHORT, (2, 96), _USUAL),
    "_one_sequence": partial(_compress, BF16, [400_000], (1, 128), _USUAL),
}

MAIN: dict[str, Workload] = {
    "compress": _COMPRESS[""],
    "compress_grad": partial(_gradient, _COMPRESS[""]),
    "gelu_f32_none": partial(_gelu, F32, "none", _SQUARE, _SQUARE),
    "gelu_bf16_none": partial(_gelu, BF16, "none", _SQUARE, _SQUARE),
    "gelu_bf16_tanh": partial(_gelu, BF16, "tanh", _SQUARE, _SQUARE),
    "feeds_repeat": partial(_feeds, F32, (8192, 512), 16),
    "fill_diagonal": partial(_fill, F32, _SQUARE, False),
}

OTHER: dict[str, Workload] = {
    **{f"compress{kind}": make for kind, make in _COMPRESS.items() if kind},
    **{
        f"compress_grad{kind}": partial(_gradient, make) for kind, make in _COMPRESS.items() if kind
    },
    "gelu_f16_odd": partial(_gelu, F16, "tanh", (4099, 4093), (4099, 4093)),
    "gelu_broadcast_row": partial(_gelu, F32, "none", (1, 4096), _SQUARE),
    "gelu_bf16_broadcast_row": partial(_gelu, BF16, "none", (1, 4096), _SQUARE),
    "gelu_short_rows": partial(_gelu, F32, "none", (1_400_000, 1), (1_400_000, 12)),
    "feeds_repeat_odd": partial(_feeds, BF16, (10_001, 1001), 10),
    "feeds_repeat_short_rows": partial(_feeds, F16, (1_000_000, 12), 6),
    "feeds_repeat_3_columns": partial(_feeds, F32, (2_000_000, 3), 6),
    "fill_diagonal_short_rows": partial(_fill, F32, (2_400_001, 7), True),
}
