#!/usr/bin/python3
"""Times matrix products and row ops beside the FMA peak, the memory floor and the peers.

Times are median milliseconds. A product's shape is MxNxK, after its batch size. Judge a
product by its share of the peak, and one with few rows or a row op by the floor.

bench/contractions.py                      everything, in about two minutes
bench/contractions.py --no-peers 'rows*'   some workloads, with their results unchecked
bench/contractions.py --shrink=32          only see that everything runs and agrees
bench/contractions.py --keep=DIR --no-run  only write the modules
"""

from __future__ import annotations

import argparse
import contextlib
import os
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from cpu_benchmark import report
from cpu_benchmark.command_line import make_peak_parser, parse_peak_options, with_progress
from cpu_benchmark.contestants import CALLS, Floor, Ours, Peers, peak_gflops
from cpu_benchmark.contraction_workloads import WORKLOADS, Problem

CORES = len(os.sched_getaffinity(0))
# A contestant gets as many calls as would take this long at the machine's limit.
BUDGET_MS, MIN_CALLS = 300, 5


@dataclass(frozen=True)
class Times:
    """Milliseconds of one workload. `peak` is its multiply-adds at the peak rate."""

    name: str
    description: str
    ours: float
    peak: float
    floor: float
    peers: dict[str, float]

    def cells(self) -> dict[str, str]:
        def share(ms: float) -> str:
            return f"{self.peak / ms:.0%}" if self.peak else ""

        cells = {"Workload": f"`{self.name}`", "nsa": f"{self.ours:.2f}"}
        cells |= {"nsa, of peak": share(self.ours), "Floor": f"{self.floor:.2f}"}
        cells["nsa / floor"] = f"{self.ours / self.floor:.2f}" if self.floor else ""
        if self.peers:
            best = min(self.peers.values())
            for peer in ("PyTorch", "NumPy"):
                cells[peer] = f"{self.peers[peer]:.2f}" if peer in self.peers else ""
            cells |= {"Best peer, of peak": share(best), "nsa / peer": f"{self.ours / best:.2f}"}
        return cells | {"Shape": self.description}


def flags_for(problem: Problem) -> list[str]:
    return ["--dynamic"] * problem.dynamic


def keep(name: str, problem: Problem, directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    file = directory / f"{name}.mlir"
    command = ["nsa-run", str(file), *flags_for(problem), *(x.flag() for x in problem.operands)]
    file.write_text(f"// {shlex.join(command)} --repeat={MIN_CALLS}\n{problem.module()}")


class Benchmark:
    def __init__(self, options: argparse.Namespace, directory: Path, peers: Peers | None) -> None:
        self.options, self.directory, self.peers = options, directory, peers
        self.floor, self.gflops = Floor(directory), peak_gflops(directory, CORES)

    def time(self, name: str) -> Times:
        shrink = self.options.shrink
        problem = WORKLOADS[name](shrink)
        peak, floor = problem.flops / self.gflops / 1e6, self.floor.median_ms(problem, CORES)
        calls = max(MIN_CALLS, min(CALLS, int(BUDGET_MS / max(peak, floor, 1))))
        ours = Ours(self.options.bin / "nsa-run", problem, self.directory, *flags_for(problem))
        ms = ours.median_ms(calls=calls)
        peers = self.peers.race(name, ours, calls=calls, shrink=shrink) if self.peers else {}
        return Times(name, problem.description, ms, peak, floor, peers)


def main() -> None:
    options = parse_peak_options(make_peak_parser(__doc__, WORKLOADS), WORKLOADS)
    if options.keep:
        for name in options.names:
            keep(name, WORKLOADS[name](options.shrink), options.keep)
    if options.no_run:
        return
    rows, failed = [], []
    with contextlib.ExitStack() as stack:
        directory, peers = Path(stack.enter_context(tempfile.TemporaryDirectory())), None
        if not options.no_peers:
            peers = stack.enter_context(Peers(options.peers, "contraction_worker"))
        benchmark = Benchmark(options, directory, peers)
        for name in with_progress(options.names, "timing"):
            try:
                rows.append(benchmark.time(name))
            except subprocess.CalledProcessError:
                failed.append(name)
    if rows:
        agreement = f" These results agree with {peers.versions}." if peers else ""
        print(f"{report.table(rows)}\n")
        print(f"The peak of {CORES} CPUs is {benchmark.gflops:.0f} GFLOP/s.{agreement}")
    if failed:
        sys.exit(f"error: nsa-run failed on {', '.join(failed)}")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as failure:
        sys.exit(f"\nerror: {failure}")
