"""Writes inputs for training_step.mlir, and the results that NumPy expects of it.

Usage: PYTHONPATH=test/python python3 examples/training_step_data.py DIRECTORY
"""

import sys
from pathlib import Path

import numpy as np
from nsa_testing import reference

# The second sequence is too short for a window, and the last 3 tokens are padding.
LENGTHS = [70, 20, 107]
TOKENS, HEADS, HEAD_SIZE, BLOCK_SIZE, STRIDE = 200, 4, 64, 32, 16


def main(directory: Path) -> None:
    rng = np.random.default_rng(0)
    x = rng.standard_normal((TOKENS, HEADS, HEAD_SIZE), dtype=np.float32)
    w = rng.standard_normal((BLOCK_SIZE, HEADS), dtype=np.float32) / 4
    upstream = rng.standard_normal(HEAD_SIZE, dtype=np.float32)

    starts = reference.window_starts(LENGTHS, BLOCK_SIZE, STRIDE)
    y = reference.compress(x.astype(np.float64), w, starts)
    dy = reference.gelu_grad(upstream, y, "none")
    dx, dw = reference.compress_grad(dy, x, w, starts)

    directory.mkdir(parents=True, exist_ok=True)
    np.save(directory / "lens.npy", np.array(LENGTHS, dtype=np.int64))
    for name, array in (
        ("x", x),
        ("w", w),
        ("upstream", upstream),
        ("expected_y", y),
        ("expected_dx", dx),
        ("expected_dw", dw),
    ):
        np.save(directory / f"{name}.npy", array.astype(np.float32))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
