#!/usr/bin/python3
"""Shows what the size solver saves in the example layer, compiled with --dynamic.

The baseline is an nsa-run without the solver, such as that of commit 4a985b3. A time is the
least of several medians, which the two tools take in turns.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WEIGHTS = ["16x4x16", "16x2x16", "16x2x16", "16x4x3", "32x2", "32x2"]
SEQUENCES, LENGTH, ROUNDS = 64, 2, 2


def get_inputs(function: str) -> list[str]:
    """Many short sequences, on which checks weigh most."""
    tokens = SEQUENCES * LENGTH
    inputs = [f"{tokens}x16xf32=random", f"{SEQUENCES}xi64={LENGTH}"]
    if function == "train_step":
        inputs += [f"{tokens}x4x16xf32=random", "f32=0.1"]
    return [f"--input={value}" for value in inputs + [f"{w}xf32=random" for w in WEIGHTS]]


def run(tool: Path, function: str, *flags: str) -> str:
    command = [str(tool), str(ROOT / "examples/nsa_layer.mlir"), f"--function={function}"]
    return subprocess.check_output([*command, "--dynamic", *flags], text=True)


def measure_code(tool: Path, function: str) -> str:
    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory, "layer.o")
        run(tool, function, f"--emit-object={file}")
        messages = file.read_bytes().count(b"' op ")
        return f"{messages} | {file.stat().st_size / 1000:.0f} kB"


def measure_time(tool: Path, function: str) -> float:
    output = run(tool, function, "--threads=1", "--repeat=300", *get_inputs(function))
    return float(re.findall(r"median_ms: (.*)", output)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", type=Path, help="the other nsa-run")
    parser.add_argument("--nsa-run", type=Path, default=ROOT / "build/bin/nsa-run", metavar="FILE")
    options = parser.parse_args()
    tools = {"without": options.baseline, "with": options.nsa_run}

    print("| Function | Solver | Error messages | Object file | Time |\n|---|---|--:|--:|--:|")
    for function in ("forward", "train_step"):
        rounds = [[measure_time(tool, function) for tool in tools.values()] for _ in range(ROUNDS)]
        for (title, tool), times in zip(tools.items(), zip(*rounds, strict=True), strict=True):
            print(
                f"| `{function}` | {title} | {measure_code(tool, function)} | {min(times):.3f} ms |"
            )


if __name__ == "__main__":
    main()
