#!/usr/bin/python3
"""Times the attention ops beside the FMA peak and PyTorch.

Times are median milliseconds. Only the keys that a query sees count as work: 2(D + Dv) operations
for each key and head forwards, and 2(3D + 2Dv) backwards. The floor is that work at the peak rate.
PyTorch runs at the paper's sizes, which are the workloads without a prefix.

bench/attention.py                        everything but --long, in a few minutes
bench/attention.py --no-peers 'window*'   some workloads, with their results unchecked
bench/attention.py --long --chart=FILE    up to 65,536 tokens against dense attention: half an hour
bench/attention.py --shrink=32            only see that everything runs and agrees
bench/attention.py --keep=DIR --no-run    only write the modules and their inputs
"""

from __future__ import annotations

import argparse
import contextlib
import os
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from cpu_benchmark import report
from cpu_benchmark.attention_workloads import BRANCHES, WORKLOADS, Problem, Sizes, Workload
from cpu_benchmark.command_line import make_peak_parser, parse_peak_options, with_progress
from cpu_benchmark.contestants import CALLS, Ours, Peers, peak_gflops
from nsa_testing.tensors import Tensor

CORES = len(os.sched_getaffinity(0))
# A workload gets as many calls as would take this long at the peak rate.
BUDGET_MS, MIN_CALLS = 500, 3
# Beyond this, one call is timed.
LONG_MS = 2000
LONG_LENGTHS = (4096, 8192, 16384, 32768, 65536)
PASSES = ("forward", "backward")


def parse_arguments() -> argparse.Namespace:
    parser = make_peak_parser(__doc__, WORKLOADS)
    add = parser.add_argument
    add("--long", action="store_true", help="time all branches by length, and only named workloads")
    add("--max-tokens", type=int, default=LONG_LENGTHS[-1], metavar="N", help="where --long stops")
    add("--chart", type=Path, metavar="FILE", help="with --long: draw the times as SVG")
    options = parse_peak_options(parser, WORKLOADS)
    if options.chart and not options.long:
        parser.error("--chart needs --long")
    if options.long and not options.patterns:
        options.names = []
    return options


@dataclass(frozen=True)
class Times:
    """Milliseconds of one workload. `serial` is on one thread."""

    name: str
    description: str
    ours: float
    floor: float
    serial: float | None
    peers: dict[str, float]

    def cells(self) -> dict[str, str]:
        cells = {"Workload": f"`{self.name}`", "nsa": f"{self.ours:.2f}"}
        cells |= {"nsa, of peak": f"{self.floor / self.ours:.0%}", "Floor": f"{self.floor:.2f}"}
        if self.serial:
            cells["nsa / floor"] = f"{self.ours / self.floor:.2f}"
            cells[f"Gain of {CORES} threads"] = f"{self.serial / self.ours:.1f}x"
        if self.peers:
            spelling, best = min(self.peers.items(), key=lambda peer: peer[1])
            cells |= {"PyTorch": f"{best:.2f}", "PyTorch, of peak": f"{self.floor / best:.0%}"}
            cells |= {"nsa / PyTorch": f"{self.ours / best:.2f}", "Best spelling": spelling}
        return cells | {"Shape": self.description}


@dataclass(frozen=True)
class Length:
    """Milliseconds of each pass, for the three branches together and for dense attention."""

    tokens: int
    ours: dict[str, float]
    dense: dict[str, float]

    def series(self) -> dict[str, float]:
        times = {f"nsa {name}": ms for name, ms in self.ours.items()}
        return times | {f"Dense {name}": ms for name, ms in self.dense.items()}

    def cells(self) -> dict[str, str]:
        cells = {"Tokens": f"{self.tokens:,}"} | {k: f"{ms:.0f}" for k, ms in self.series().items()}
        return cells | {f"Gain {k}": f"{ms / self.ours[k]:.1f}x" for k, ms in self.dense.items()}


def keep(name: str, problem: Problem, directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    file = directory / f"{name}.mlir"
    command = ["nsa-run", str(file), *problem.flags]
    for operand, contents in problem.inputs.items():
        if isinstance(contents, Tensor):
            path = directory / f"{name}.{operand}.npy"
            contents.save(path)
            command.append(f"--input={path}")
        else:
            command.append(contents.flag())
    file.write_text(f"// {shlex.join(command)} --repeat={MIN_CALLS}\n{problem.module()}")


class Benchmark:
    def __init__(self, options: argparse.Namespace, directory: Path, peers: Peers | None) -> None:
        self.options, self.directory, self.peers = options, directory, peers
        self.peaks: list[float] = []

    def prepare(self, problem: Problem) -> Ours:
        return Ours(self.options.bin / "nsa-run", problem, self.directory, *problem.flags)

    def with_forward_results(self, workload: Workload, gradient: Problem) -> Problem:
        """`gradient` with the true `out` and `lse`, so that its results can be compared."""
        inputs = dict(zip(gradient.inputs, gradient.make_inputs(), strict=True))
        forward = replace(workload, grad=False).problem(self.options.shrink)
        ours = self.prepare(replace(forward, inputs={x: inputs[x] for x in forward.inputs}))
        ours.write_results()
        for name, path in zip(("out", "lse"), ours.outputs, strict=False):
            inputs[name] = Tensor.load(Path(path), inputs[name].element)
        return replace(gradient, inputs=dict(inputs))

    def time(self, name: str, workload: Workload, peers: Peers | None) -> Times:
        problem = workload.problem(self.options.shrink)
        if peers and workload.grad:
            problem = self.with_forward_results(workload, problem)
        ours = self.prepare(problem)
        # A run takes minutes, in which a shared machine's peak drifts.
        self.peaks.append(peak_gflops(self.directory, CORES))
        floor = problem.flops / self.peaks[-1] / 1e6
        calls = 1 if floor > LONG_MS else max(MIN_CALLS, min(CALLS, int(BUDGET_MS / floor)))
        ms = ours.median_ms(calls=calls)
        serial = None if workload.branch else ours.median_ms("--threads=1", calls=calls)
        theirs = peers.race(name, ours, calls=calls) if peers else {}
        return Times(name, str(problem.sizes), ms, floor, serial, theirs)

    def time_length(self, tokens: int) -> Length:
        ours, sizes = {}, Sizes([tokens])
        for name, grad in zip(PASSES, (False, True), strict=True):
            ours[name] = sum(self.time(b, Workload(sizes, b, grad), None).ours for b in BRANCHES)
        (tokens,) = sizes.shrunk(self.options.shrink).lengths
        return Length(tokens, ours, self.peers.ask("dense", tokens=tokens) if self.peers else {})


def main() -> None:
    options = parse_arguments()
    if options.keep:
        for name in options.names:
            keep(name, WORKLOADS[name].problem(options.shrink), options.keep)
    if options.no_run:
        return
    # Rows with the same columns share a table.
    tables: dict[tuple[str, ...], list[Times]] = {}
    failed = []
    with contextlib.ExitStack() as stack:
        directory, peers = Path(stack.enter_context(tempfile.TemporaryDirectory())), None
        if not options.no_peers:
            peers = stack.enter_context(Peers(options.peers, "attention_worker"))
        benchmark = Benchmark(options, directory, peers)
        for name in with_progress(options.names, "timing"):
            workload = WORKLOADS[name]
            try:
                row = benchmark.time(name, workload, peers if workload.has_peers else None)
                tables.setdefault(tuple(row.cells()), []).append(row)
            except subprocess.CalledProcessError:
                failed.append(name)
        for rows in tables.values():
            print(f"{report.table(rows)}\n", flush=True)
        if options.long:
            names = [str(n) for n in LONG_LENGTHS if n <= options.max_tokens]
            lengths = [benchmark.time_length(int(n)) for n in with_progress(names, "timing")]
            print(f"{report.table(lengths)}\n")
            if options.chart:
                options.chart.write_text(
                    report.length_chart({n.tokens: n.series() for n in lengths})
                )
    version = f" The peer is {peers.versions}." if peers else ""
    if peaks := benchmark.peaks:
        print(f"The peak of {CORES} CPUs is {min(peaks):.0f} to {max(peaks):.0f} GFLOP/s.{version}")
    if failed:
        sys.exit(f"error: nsa-run failed on {', '.join(failed)}")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as failure:
        sys.exit(f"\nerror: {failure}")
