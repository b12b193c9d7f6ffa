"""Trains the layer of nsa_layer.mlir, and then decodes with it over paged caches.

Usage: python3 examples/nsa_layer.py build/lib/libNSACAPI.so
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

sys.path.append(str(Path(__file__).with_name("embedding")))

from numpy_host import Executable

Array = NDArray[Any]

WIDTH, HEADS, KEY_HEADS, HEAD_SIZE, PAGE_SIZE = 16, 4, 2, 16, 64
# As in nsa_layer.mlir.
BLOCK_SIZE, STRIDE = 32, 16
LENGTHS, STEPS, RATE = (180, 3, 70), 60, 6.0


def compile_layer(library: str) -> Executable:
    return Executable(library, Path(__file__).with_suffix(".mlir").read_bytes())


def random_tokens(rng: np.random.Generator, count: int) -> Array:
    return rng.standard_normal((count, WIDTH), dtype=np.float32)


def random_weights(rng: np.random.Generator) -> list[Array]:
    """wq, wk, wv, wg, ck and cv."""
    keys, window = (WIDTH, KEY_HEADS, HEAD_SIZE), (BLOCK_SIZE, KEY_HEADS)
    shapes = (WIDTH, HEADS, HEAD_SIZE), keys, keys, (WIDTH, HEADS, 3), window, window
    return [rng.normal(0, shape[0] ** -0.5, shape).astype(np.float32) for shape in shapes]


def train(layer: Executable, rng: np.random.Generator) -> list[Array]:
    """Fits fresh weights to the output of other ones."""
    x, lens = random_tokens(rng, sum(LENGTHS)), np.array(LENGTHS)
    (target,) = layer(x, lens, *random_weights(rng), function="forward")
    weights, rate = random_weights(rng), np.array(RATE, dtype=np.float32)
    for step in range(STEPS + 1):
        loss, *weights = layer(x, lens, target, rate, *weights, function="train_step")
        if step % 10 == 0:
            print(f"step {step:2}: loss {loss:.4f}")
    return weights


def decode(layer: Executable, weights: list[Array], sequences: list[Array]) -> Array:
    """The outputs of all sequences, end to end, made one token of each at a time."""
    lengths = np.array([len(tokens) for tokens in sequences])
    columns = -(-lengths.max() // PAGE_SIZE)
    # The sequences take pages in turn, so that none lies in one piece.
    table = np.arange(columns * len(sequences)).reshape(columns, -1).T
    shape = (table.size, PAGE_SIZE, KEY_HEADS, HEAD_SIZE)
    caches: list[Array] = [np.zeros(shape, dtype=np.float16) for _ in range(4)]
    outputs: list[list[Array]] = [[] for _ in sequences]
    for length in range(1, lengths.max() + 1):
        (active,) = np.nonzero(lengths >= length)
        x = np.stack([sequences[b][length - 1] for b in active])
        column, row = divmod(max(length - BLOCK_SIZE, 0) // STRIDE, PAGE_SIZE)
        lens, slots = np.full(len(active), length), table[active, column] * PAGE_SIZE + row
        y, *views = layer(x, lens, table[active], slots, *caches, *weights, function="decode_step")
        # The caches stay ours: a result that lies in a donated argument owns no memory.
        if any(a.ctypes.data != b.ctypes.data for a, b in zip(views, caches, strict=True)):
            sys.exit("error: a cache was not updated in place")
        for b, output in zip(active, y, strict=True):
            outputs[b].append(output)
    return np.concatenate(outputs)


def main(library: str) -> None:
    layer, rng = compile_layer(library), np.random.default_rng(0)
    weights = train(layer, rng)

    lengths = np.array([165, 41])
    sequences = [random_tokens(rng, length) for length in lengths]
    (at_once,) = layer(np.concatenate(sequences), lengths, *weights, function="forward")
    difference = np.abs(decode(layer, weights, sequences) - at_once).max()
    if not difference < 1e-2:
        sys.exit(f"error: decoding differs from @forward by {difference}")
    print(f"{lengths.sum()} tokens, decoded one by one, agree with @forward")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
