#!/usr/bin/python3
"""Times examples/tensor_parallel_layer.mlir on two ranks beside one. Each has one thread.

Two processes that run half of the heads each, and exchange nothing, show what the machine allows.
Times are median milliseconds. The two ranks' result is checked against the one rank's.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from cpu_benchmark import ROOT

LAYER = ROOT / "examples/tensor_parallel_layer.mlir"
WIDTH, KEY_HEADS, GROUP, HEAD_SIZE, VALUE_SIZE = 1024, 2, 16, 192, 128


def write_inputs(directory: Path, tokens: int, key_heads: int) -> list[str]:
    """Gives the flags. The weights are scaled so that activations have unit variance."""
    heads, rng = key_heads * GROUP, np.random.default_rng(0)
    shapes_and_terms = {
        "x": ((tokens, WIDTH), 1),
        "wq": ((WIDTH, heads, HEAD_SIZE), WIDTH),
        "wk": ((WIDTH, key_heads, HEAD_SIZE), WIDTH),
        "wv": ((WIDTH, key_heads, VALUE_SIZE), WIDTH),
        "wg": ((3, WIDTH, heads), WIDTH),
        "ck": ((32, key_heads), 32),
        "cv": ((32, key_heads), 32),
        "wo": ((heads, VALUE_SIZE, WIDTH), heads * VALUE_SIZE),
    }
    flags = []
    for name, (shape, terms) in shapes_and_terms.items():
        path = directory / f"{name}{key_heads}.npy"
        np.save(path, (rng.standard_normal(shape) * terms**-0.5).astype(np.float32))
        flags.append(f"--input={path}")
    flags.insert(1, f"--input=1xi64={tokens}")
    return flags


def time_together(*commands: list[str]) -> float:
    """Starts the commands at once, and gives the time of the slowest."""
    processes = [subprocess.Popen(c, stdout=subprocess.PIPE, text=True) for c in commands]
    outputs = [process.communicate()[0] for process in processes]
    if any(process.returncode for process in processes):
        sys.exit("nsa-run has failed")
    return max(float(output.split()[-1]) for output in outputs)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--bin", type=Path, default=ROOT / "build/bin", metavar="DIR", help="where nsa-run is")
    add("--tokens", type=int, default=8192, metavar="N", help="the length of the one sequence")
    add("--repeat", type=int, default=3, metavar="N", help="timed calls, after one that is not")
    options = parser.parse_args()

    run = [str(options.bin / "nsa-run"), str(LAYER), "--threads=1", f"--repeat={options.repeat}"]
    with tempfile.TemporaryDirectory() as name:
        whole = run + write_inputs(Path(name), options.tokens, KEY_HEADS)
        half = run + write_inputs(Path(name), options.tokens, KEY_HEADS // 2)
        one = time_together(["mpirun.mpich", "-n", "1", *whole, f"--output={name}/one.npy"])
        two = time_together(["mpirun.mpich", "-n", "2", *whole, f"--output={name}/two.npy"])
        apart = time_together(half, half)
        difference = np.abs(np.load(f"{name}/one.npy") - np.load(f"{name}/two.npy")).max()

    print("| Run | ms | Speed-up |\n|---|---|---|")
    rows = {"One rank": one, "Two ranks": two, "Two independent processes, half each": apart}
    for label, milliseconds in rows.items():
        print(f"| {label} | {milliseconds:.0f} | {one / milliseconds:.2f} |")
    print(f"\nThe results differ by at most {difference:.1e}.")
    if not difference < 1e-3:
        sys.exit("the results do not agree")


if __name__ == "__main__":
    main()
