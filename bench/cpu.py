#!/usr/bin/python3
"""Times the CPU code beside PyTorch, Inductor, XLA and the memory floor.

bench/cpu.py                        everything; docs/performance.md has the method
bench/cpu.py --update-docs          and rewrite the figures there and in the README
bench/cpu.py --quick                nsa-run and the floor on the main workloads
bench/cpu.py --quick 'gelu*'        the same on some workloads
"""

from __future__ import annotations

import argparse
import contextlib
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from cpu_benchmark import ROOT, report
from cpu_benchmark.command_line import make_parser, select, with_progress
from cpu_benchmark.contestants import CALLS, Floor, Ours, Peers
from cpu_benchmark.workloads import MAIN, OTHER

WORKLOADS = MAIN | OTHER
ROUNDS = 5
CORES = len(os.sched_getaffinity(0))


def parse_arguments() -> argparse.Namespace:
    parser = make_parser(__doc__, WORKLOADS)
    add = parser.add_argument
    add("--quick", action="store_true", help="time only nsa-run and the floor")
    add("--dynamic", action="store_true", help="with --quick: time --dynamic too")
    add("--update-docs", action="store_true", help="rewrite the documented figures")
    add("--nsa-run", type=Path, default=ROOT / "build/bin/nsa-run", metavar="FILE")
    add(
        "--peers",
        type=Path,
        default=ROOT / "build/peers",
        metavar="DIR",
        help="an environment with PyTorch and JAX; micromamba creates a missing one "
        "(default: build/peers)",
    )
    options = parser.parse_args()
    if options.update_docs and (options.quick or options.patterns):
        parser.error("--update-docs needs a full run")
    if not options.nsa_run.exists():
        parser.error(f"{options.nsa_run} is missing: run scripts/build")
    usual = MAIN if options.quick else WORKLOADS
    options.names = select(parser, options.patterns, WORKLOADS) or list(usual)
    return options


class Benchmark:
    def __init__(self, tool: Path, directory: Path) -> None:
        self.tool, self.directory, self.floor = tool, directory, Floor(directory)

    def time(self, name: str, dynamic: bool, peers: Peers | None) -> report.Times:
        problem = WORKLOADS[name](1)
        ours = Ours(self.tool, problem, self.directory)
        # A shared machine has slow spells, so the contestants that are close take turns.
        turns: list[Callable[[], float]] = [
            ours.median_ms,
            lambda: self.floor.median_ms(problem, CORES),
        ]
        turns += [lambda: ours.median_ms("--dynamic")] * dynamic
        rounds = [[turn() for turn in turns] for _ in range(ROUNDS)]
        times = [statistics.median(column) for column in zip(*rounds, strict=True)]
        return report.Times(
            name,
            problem.describe(),
            times[0],
            times[1],
            times[2] if dynamic else None,
            peers.race(name, ours) if peers else {},
        )

    def scale(self, name: str) -> report.Scaling:
        def time_both(threads: int, calls: int = CALLS) -> tuple[float, float]:
            floor = self.floor.median_ms(problem, threads, calls)
            return ours.median_ms(f"--threads={threads}", calls=calls), floor

        def ratios(a: tuple[float, float], b: tuple[float, float]) -> tuple[float, float]:
            return a[0] / b[0], a[1] / b[1]

        problem = WORKLOADS[name](1)
        ours = Ours(self.tool, problem, self.directory)
        counts = sorted({CORES, *(2**i for i in range(CORES.bit_length()))})
        times = {threads: time_both(threads) for threads in counts}
        seconds, peak = ours.run_once()
        data = problem.bytes_read + problem.bytes_written

        problem = WORKLOADS[name](10)
        ours = Ours(self.tool, problem, self.directory)
        # The growth of the peak leaves out the compiler's own memory.
        added_peak = ours.run_once()[1] - peak
        added_data = problem.bytes_read + problem.bytes_written - data
        return report.Scaling(
            name,
            {threads: ratios(times[1], times[threads]) for threads in counts[1:]},
            ratios(time_both(CORES, calls=5), times[CORES]),
            data,
            added_peak / added_data,
            seconds,
        )


def describe_machine(peers: Peers) -> str:
    cpu = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", cpu)
    vectors = "AVX-512" if "avx512f" in cpu else "AVX2" if "avx2" in cpu else None
    return (
        f"Measured on {CORES} CPUs of an {model[1] if model else platform.machine()}"
        f"{f' with {vectors}' if vectors else ''}, against {peers.versions}."
    )


def update_docs(machine: str, times: list[report.Times], scaling: str) -> None:
    main, other = times[: len(MAIN)], times[len(MAIN) :]
    sections = {"main": report.table(main), "other": report.table(other)}
    sections |= {"machine": machine, "mean": report.mean_slowdown(times), "scaling": scaling}
    report.rewrite(ROOT / "docs/performance.md", sections)
    report.rewrite(ROOT / "README.md", {"speed": report.headline(main)})
    (ROOT / "docs/performance.svg").write_text(report.chart(main))


def main() -> None:
    options = parse_arguments()
    with tempfile.TemporaryDirectory() as directory:
        benchmark = Benchmark(options.nsa_run, Path(directory))
        with contextlib.ExitStack() as stack:
            peers = None if options.quick else stack.enter_context(Peers(options.peers))
            times = [
                benchmark.time(name, options.dynamic or not options.quick, peers)
                for name in with_progress(options.names, "timing")
            ]
        print(f"{report.table(times)}\n\n{report.mean_slowdown(times)}", flush=True)
        names = [name for name in options.names if name in MAIN]
        if not peers or not names:
            return
        scaling = report.table(map(benchmark.scale, with_progress(names, "scaling")))
    machine = describe_machine(peers)
    print(f"\n{scaling}\n\n{machine} All results agree.")
    if options.update_docs:
        update_docs(machine, times, scaling)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as failure:
        sys.exit(f"\nerror: {failure}")
