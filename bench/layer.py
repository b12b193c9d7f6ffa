#!/usr/bin/python3
"""Times the three functions of examples/nsa_layer.mlir beside the FMA peak.

Times are median milliseconds, the least of several rounds. Only the products and attention count
as work, as in bench/contractions.py and bench/attention.py.
"""

from __future__ import annotations

import argparse
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cpu_benchmark import ROOT, report
from cpu_benchmark.attention_workloads import BRANCHES, Sizes, attention_flops, keys_seen
from cpu_benchmark.contestants import Ours, peak_gflops
from nsa_testing.tensors import F16, F32, I64, Array, Shape, Tensor

WIDTH, HEADS, KEY_HEADS, HEAD_SIZE, PAGE_SIZE = 1024, 16, 2, 64, 64
# As in nsa_layer.mlir.
BLOCK_SIZE, STRIDE = 32, 16
CLAUSES = {
    "block_size": BLOCK_SIZE,
    "stride": STRIDE,
    "select_size": 32,
    "select_count": 4,
    "window": 48,
}
TRAINED, DECODED = (2048, 1024, 1024), (4096,) * 8
PROJECTIONS = [(HEADS, HEAD_SIZE), (KEY_HEADS, HEAD_SIZE), (KEY_HEADS, HEAD_SIZE), (HEADS, 3)]
CALLS = {"forward": 7, "train_step": 5, "decode_step": 301}
ROUNDS = 5
CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Step:
    function: str
    # Nothing here compares results or moves the floor's bytes.
    bytes_read = bytes_written = 0

    @property
    def result_shapes(self) -> list[Shape]:
        return []

    def module(self) -> str:
        return (ROOT / "examples/nsa_layer.mlir").read_text()

    def make_inputs(self) -> list[Tensor]:
        rng = np.random.default_rng(0)
        shapes = [*((WIDTH, *heads) for heads in PROJECTIONS), *[(BLOCK_SIZE, KEY_HEADS)] * 2]
        weights = [Tensor.of(F32, rng.normal(0, shape[0] ** -0.5, shape)) for shape in shapes]
        x = Tensor.normal(rng, F32, (len(self.positions), WIDTH))
        if self.function == "forward":
            return [x, Tensor.of(I64, TRAINED), *weights]
        if self.function == "train_step":
            target = Tensor.normal(rng, F32, (sum(TRAINED), HEADS, HEAD_SIZE))
            return [x, Tensor.of(I64, TRAINED), target, Tensor.of(F32, 0.1), *weights]
        table = np.arange(sum(DECODED) // PAGE_SIZE).reshape(-1, len(DECODED)).T
        column, row = divmod((DECODED[0] - BLOCK_SIZE) // STRIDE, PAGE_SIZE)
        slots = table[:, column] * PAGE_SIZE + row
        lists = [Tensor.of(I64, DECODED), Tensor.of(I64, table), Tensor.of(I64, slots)]
        pool = Tensor.normal(rng, F16, (table.size, PAGE_SIZE, KEY_HEADS, HEAD_SIZE))
        return [x, *lists, *[pool] * 4, *weights]

    @property
    def positions(self) -> Array:
        """Of each query in its sequence."""
        if self.function == "decode_step":
            return np.array(DECODED) - 1
        return np.concatenate([np.arange(length) for length in TRAINED])

    def count_flops(self) -> int:
        positions = self.positions
        sizes = Sizes(heads=HEADS, size=HEAD_SIZE, value_size=HEAD_SIZE)
        keys = np.concatenate([keys_seen(branch, positions, **CLAUSES) for branch in BRANCHES])
        products = 2 * len(positions) * WIDTH * sum(heads * size for heads, size in PROJECTIONS)
        forward = products + attention_flops(sizes, keys, grad=False)
        if self.function == "train_step":
            return forward + products + attention_flops(sizes, keys, grad=True)
        return forward


@dataclass(frozen=True)
class Times:
    name: str
    ours: float
    dynamic: float
    at_peak: float

    def cells(self) -> dict[str, str]:
        return {
            "Workload": f"`{self.name}`",
            "nsa": f"{self.ours:.2f}",
            "nsa, of peak": f"{self.at_peak / self.ours:.0%}",
            "`--dynamic` / nsa": f"{self.dynamic / self.ours:.2f}",
        }


def measure(tool: Path, step: Step, directory: Path) -> Times:
    ours, calls = Ours(tool, step, directory, f"--function={step.function}"), CALLS[step.function]
    flops = step.count_flops()

    def take_turns() -> tuple[float, float, float]:
        at_peak = flops / peak_gflops(directory, CORES) / 1e6
        return ours.median_ms(calls=calls), ours.median_ms("--dynamic", calls=calls), at_peak

    rounds = [take_turns() for _ in range(ROUNDS)]
    specialised, dynamic, at_peak = np.min(rounds, axis=0)
    return Times(step.function, specialised, dynamic, at_peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nsa-run", type=Path, default=ROOT / "build/bin/nsa-run", metavar="FILE")
    tool = parser.parse_args().nsa_run
    if not tool.exists():
        parser.error(f"{tool} is missing: run scripts/build")
    with tempfile.TemporaryDirectory() as directory:
        print(report.table(measure(tool, Step(function), Path(directory)) for function in CALLS))


if __name__ == "__main__":
    main()
