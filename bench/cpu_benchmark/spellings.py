"""Each op in PyTorch and in JAX, in the fastest spelling that we found.

Like our ops, these compute in f32 and round once. Unlike ours, the compress ops
get their sequences for nothing: slices and indices are worked out beforehand.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch
from nsa_testing.ops import Compress, CompressGrad, FeedsRepeat, GeluGrad

from .workloads import Problem

Function = Callable[..., Any]

# Each sliced sequence is code of its own; more of them would take minutes to compile.
MAX_SLICED_SEQUENCES = 16


def _total(terms: Iterable[Any]) -> Any:
    return functools.reduce(operator.add, terms)


class Torch:
    array = staticmethod(torch.from_numpy)
    concat = staticmethod(torch.cat)
    zeros_like = staticmethod(torch.zeros_like)

    @staticmethod
    def widen(x: Any) -> Any:
        return x.float()

    @staticmethod
    def cast_like(x: Any, model: Any) -> Any:
        return x.to(model.dtype)

    @staticmethod
    def weigh(windows: Any, rows: slice, w: Any) -> Any:
        return (windows[rows].float() * w.float()[:, :, None]).sum(1)

    @staticmethod
    def gelu_grad(dy: Any, x: Any, mode: str) -> Any:
        return torch.ops.aten.gelu_backward(dy.expand_as(x), x, approximate=mode)

    @staticmethod
    def feeds_repeat(feeds: Any, times: Any, filled: int, size: int) -> Any:
        result = feeds.new_empty((size, feeds.shape[1]))
        rows = torch.repeat_interleave(times, output_size=filled)
        torch.index_select(feeds, 0, rows, out=result[:filled])
        result[filled:] = 0
        return result

    @staticmethod
    def fill_diagonal(x: Any, value: Any, stop: int) -> Any:
        result = x.clone()
        result.view(-1)[: stop : x.shape[1] + 1] = value
        return result


class Jax:
    array = staticmethod(jnp.asarray)
    concat = staticmethod(jnp.concatenate)
    zeros_like = staticmethod(jnp.zeros_like)

    @staticmethod
    def widen(x: Any) -> Any:
        return x.astype(jnp.float32)

    @staticmethod
    def cast_like(x: Any, model: Any) -> Any:
        return x.astype(model.dtype)

    @staticmethod
    def weigh(windows: Any, rows: slice, w: Any) -> Any:
        # XLA runs an unrolled sum several times faster than a reduction.
        windows, w = Jax.widen(windows), Jax.widen(w)
        return _total(windows[rows, k] * w[k, :, None] for k in range(len(w)))

    @staticmethod
    def gelu_grad(dy: Any, x: Any, mode: str) -> Any:
        gelu = functools.partial(jax.nn.gelu, approximate=mode == "tanh")
        _, backward = jax.vjp(gelu, Jax.widen(x))
        return backward(jnp.broadcast_to(Jax.widen(dy), x.shape))[0].astype(x.dtype)

    @staticmethod
    def feeds_repeat(feeds: Any, times: Any, filled: int, size: int) -> Any:
        rows = jnp.repeat(feeds, times, axis=0, total_repeat_length=filled)
        return jnp.pad(rows, ((0, size - filled), (0, 0)))

    @staticmethod
    def fill_diagonal(x: Any, value: Any, stop: int) -> Any:
        return x.at[np.divmod(np.arange(0, stop, x.shape[1] + 1), x.shape[1])].set(value)


Library = type[Torch] | type[Jax]


class SlicedWindows:
    """Views each sequence as chunks of one stride; a window is several chunks."""

    def __init__(self, library: Library, op: Compress, starts: Any) -> None:
        self.library, self.stride = library, op.stride
        self.parts = range(op.block_size // op.stride)
        breaks = np.flatnonzero(np.diff(starts) != op.stride) + 1
        self.runs = [(int(run[0]), len(run)) for run in np.split(starts, breaks)]

    def _chunks(self, x: Any, start: int, count: int) -> Any:
        tokens = x[start : start + (count + self.parts[-1]) * self.stride]
        return self.library.widen(tokens.reshape(-1, self.stride, *x.shape[1:]))

    def forward(self, x: Any, w: Any, _: Any) -> Any:
        lib, w, y = self.library, w.reshape(len(self.parts), self.stride, -1), []
        for start, count in self.runs:
            chunks = self._chunks(x, start, count)
            rows = _total(lib.weigh(chunks, slice(i, i + count), w[i]) for i in self.parts)
            y.append(lib.cast_like(rows, x))
        return lib.concat(y)

    def backward(self, dy: Any, x: Any, w: Any, _: Any) -> Any:
        lib = self.library
        weights = lib.widen(w).reshape(len(self.parts), self.stride, -1, 1)
        dx, dw, row, token = [], [], 0, 0
        for start, count in self.runs:
            g = lib.widen(dy[row : row + count])[:, None]
            zero = [lib.zeros_like(g[:1])]
            spread = _total(
                lib.concat(zero * i + [g] + zero * (self.parts[-1] - i)) * weights[i]
                for i in self.parts
            )
            tokens = lib.cast_like(spread, x).reshape(-1, *x.shape[1:])
            dx += [lib.zeros_like(x[token:start]), tokens]
            chunks = self._chunks(x, start, count)
            dw.append(lib.concat([(g * chunks[i : i + count]).sum((0, 3)) for i in self.parts]))
            row, token = row + count, start + len(tokens)
        dx.append(lib.zeros_like(x[token:]))
        return lib.concat(dx), lib.cast_like(_total(dw), w)


class GatheredWindows:
    """Reaches windows and tokens through tables of indices."""

    def __init__(self, library: Library, op: Compress, starts: Any, count: int) -> None:
        self.library = library
        self.tokens = library.array(starts[:, None] + np.arange(op.block_size))
        # For each token: the windows that may hold it, and its place in each. The
        # place `block_size` has weight 0.
        token = np.arange(count)
        latest = np.searchsorted(starts, token, side="right") - 1
        self.uses = []
        for back in range(-(-op.block_size // op.stride)):
            window = np.maximum(latest - back, 0)
            place = np.minimum(token - starts[window], op.block_size)
            place[latest < back] = op.block_size
            self.uses.append((library.array(window), library.array(place)))

    def forward(self, x: Any, w: Any, _: Any) -> Any:
        return self.library.cast_like(self.library.weigh(x[self.tokens], slice(None), w), x)

    def backward(self, dy: Any, x: Any, w: Any, _: Any) -> Any:
        lib = self.library
        g, weights = lib.widen(dy), lib.widen(lib.concat([w, lib.zeros_like(w[:1])]))
        dx = _total(g[window] * weights[place][:, :, None] for window, place in self.uses)
        dw = (g[:, None] * lib.widen(x[self.tokens])).sum((0, 3))
        return lib.cast_like(dx, x), lib.cast_like(dw, w)


def spell(problem: Problem, library: Library) -> Function:
    """A function of the problem's inputs that gives its results."""
    op, integers = problem.op, problem.integers
    if isinstance(op, Compress):
        assert integers
        tokens = problem.operand_shapes[-2][0]
        starts = op.starts(tokens, integers)
        few = integers.shape[0] <= MAX_SLICED_SEQUENCES
        windows: SlicedWindows | GatheredWindows = (
            SlicedWindows(library, op, starts)
            if few and op.block_size % op.stride == 0
            else GatheredWindows(library, op, starts, tokens)
        )
        if isinstance(op, CompressGrad):
            return windows.backward
        return windows.forward
    if isinstance(op, GeluGrad):
        return functools.partial(library.gelu_grad, mode=op.approximate)
    if isinstance(op, FeedsRepeat):
        assert integers
        filled, size = int(integers.values.sum()), op.output_size
        return functools.partial(library.feeds_repeat, filled=filled, size=size)
    rows, columns = problem.operand_shapes[0]
    stop = (rows if op.wrap else min(rows, columns)) * columns
    return functools.partial(library.fill_diagonal, stop=stop)
