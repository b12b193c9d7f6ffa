"""What each op computes, in float64, written from the contract alone."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from .tensors import Array


def window_starts(lengths: Sequence[int], block_size: int, stride: int) -> Array:
    """The first token of every window that lies inside one sequence."""
    starts: list[int] = []
    begin = 0
    for length in lengths:
        starts += range(begin, begin + length - block_size + 1, stride)
        begin += length
    return np.array(starts, dtype=np.int64)


def compress(x: Array, w: Array, starts: Array) -> Array:
    """`x` is [..., T, N, D], so that a leading batch size gives BSND."""
    y = np.zeros((*x.shape[:-3], len(starts), *x.shape[-2:]))
    for k, weights in enumerate(w):
        y += x[..., starts + k, :, :] * weights[:, None]
    return y


def compress_grad(dy: Array, x: Array, w: Array, starts: Array) -> tuple[Array, Array]:
    dx, dw = np.zeros(x.shape), np.zeros(w.shape)
    all_but_heads = (*range(x.ndim - 2), x.ndim - 1)
    for k, weights in enumerate(w):
        dx[..., starts + k, :, :] += dy * weights[:, None]
        dw[k] = (dy * x[..., starts + k, :, :]).sum(axis=all_but_heads)
    return dx, dw


_erfc = np.vectorize(math.erfc, otypes=[np.float64])
_TANH_SCALE = math.sqrt(2 / math.pi)
_TANH_CUBIC = 0.044715


def _gate(x: Array, approximate: str) -> tuple[Array, Array]:
    """The factor g in gelu(x) = x g(x), and its derivative."""
    if approximate == "none":
        density = np.exp(-x * x / 2) / math.sqrt(2 * math.pi)
        return _erfc(-x / math.sqrt(2)) / 2, density
    inner = _TANH_SCALE * (x + _TANH_CUBIC * x**3)
    inner_slope = _TANH_SCALE * (1 + 3 * _TANH_CUBIC * x**2)
    tanh = np.tanh(inner)
    return (1 + tanh) / 2, (1 - tanh * tanh) * inner_slope / 2


def gelu(x: Array, approximate: str) -> Array:
    return np.asarray(x * _gate(x, approximate)[0])


def gelu_grad(dy: Array, x: Array, approximate: str) -> Array:
    # Beyond 40 the derivative is exactly 0 or 1 in float64.
    x = np.clip(x, -40, 40)
    gate, slope = _gate(x, approximate)
    return np.asarray(dy * (gate + x * slope))


def fill_diagonal(x: Array, value: Array, wrap: bool) -> Array:
    result = x.copy()
    for row in range(x.shape[0]):
        column = row % (x.shape[1] + 1) if wrap else row
        if column < x.shape[1]:
            result[(row,) + (column,) * (x.ndim - 1)] = value.reshape(())
    return result


def feeds_repeat(feeds: Array, times: Array, output_size: int) -> Array:
    result = np.zeros((output_size, *feeds.shape[1:]), dtype=feeds.dtype)
    result[: times.sum()] = np.repeat(feeds, times, axis=0)
    return result
