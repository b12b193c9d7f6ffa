#!/usr/bin/python3
"""Shows how time and peak memory grow when a module, or its data, gets ten times as large.

For a module, the time is CPU time: of nsa-run from start to result, or of nsa-opt's Ascend
pipeline and nsa-translate. For data it is that of one call on one thread. The status is 1
if a run fails, or if a cost grows over 1.5 times as fast as the work.

bench/scaling.py                      everything
bench/scaling.py --path=cpu '*chain'  some workloads on one path
bench/scaling.py --keep=DIR --no-run  only write the modules
"""

from __future__ import annotations

import argparse
import contextlib
import os
import resource
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cpu_benchmark import ROOT, report
from cpu_benchmark.command_line import make_parser, select, with_progress
from cpu_benchmark.growing_attention import ATTENTION_WORKLOADS
from cpu_benchmark.growing_modules import MODULE_WORKLOADS

WORKLOADS = MODULE_WORKLOADS | ATTENTION_WORKLOADS
CHIP = "ascend910b"
GROWTH, SLACK = 10, 1.5


def parse_arguments() -> argparse.Namespace:
    parser = make_parser(__doc__, WORKLOADS)
    add = parser.add_argument
    add("--bin", type=Path, default=ROOT / "build/bin", metavar="DIR", help="where the tools are")
    add("--path", choices=("cpu", "ascend"), help="measure only this path")
    add("--cxx", action="store_true", help="also time $CXX -O2 on the Ascend path's C++")
    add("--size", type=int, metavar="N", help="the smaller size (default: each workload's own)")
    add("--seconds", type=float, default=120, help="the cap on one tool's time (default: 120)")
    add("--gigabytes", type=float, default=4, help="the cap on its memory (default: 4)")
    add("--keep", type=Path, metavar="DIR", help="leave the modules there, with their commands")
    add("--no-run", action="store_true", help="with --keep: measure nothing")
    options = parser.parse_args()
    if options.no_run and not options.keep:
        parser.error("--no-run needs --keep")
    if options.size is not None and options.size < 1:
        parser.error("--size must be at least 1")
    if not options.no_run and not (options.bin / "nsa-run").exists():
        parser.error(f"{options.bin / 'nsa-run'} is missing: run scripts/build")
    options.names = select(parser, options.patterns, WORKLOADS) or list(WORKLOADS)
    return options


@dataclass(frozen=True)
class Cost:
    seconds: float = 0
    megabytes: float = 0
    failure: str = ""

    def then(self, other: Cost) -> Cost:
        peak = max(self.megabytes, other.megabytes)
        return Cost(self.seconds + other.seconds, peak, self.failure or other.failure)


NOT_RUN = Cost(failure="not run")


@dataclass(frozen=True)
class Growth:
    """One workload on one path, at both sizes."""

    name: str
    path: str
    size: str
    small: Cost
    large: Cost

    def ratios(self) -> tuple[float, float] | None:
        if self.small.failure or self.large.failure:
            return None
        return self.large.seconds / self.small.seconds, self.large.megabytes / self.small.megabytes

    def is_within_bounds(self) -> bool:
        if not (ratios := self.ratios()):
            return False
        work: int = GROWTH ** WORKLOADS[self.name].work_exponent
        return ratios[0] <= SLACK * work and ratios[1] <= SLACK * GROWTH

    def cells(self) -> dict[str, str]:
        costs, ratios = {"n": self.small, f"{GROWTH}n": self.large}, self.ratios()
        return {
            "Workload": f"`{self.name}`",
            "Path": self.path,
            "n": self.size,
            **{f"s at {n}": c.failure or f"{c.seconds:.3g}" for n, c in costs.items()},
            "Time ratio": f"{ratios[0]:.1f}" if ratios else "",
            **{f"MB at {n}": f"{c.megabytes:,.0f}" * (c != NOT_RUN) for n, c in costs.items()},
            "Memory ratio": f"{ratios[1]:.1f}" if ratios else "",
        }


class Benchmark:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options, self.scratch = options, scratch
        self.modules: Path = options.keep or scratch
        self.modules.mkdir(parents=True, exist_ok=True)

    def run(self, command: Sequence[str | Path]) -> Cost:
        """Runs a tool under both caps. If it has timed a call, that is its time."""
        cap = int(self.options.gigabytes * 1e9)
        with tempfile.TemporaryFile("w+", errors="replace") as messages:
            start = time.perf_counter()
            process = subprocess.Popen(
                command,
                stdout=messages,
                stderr=messages,
                process_group=0,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap, cap)),
            )

            def stop() -> None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

            timer = threading.Timer(self.options.seconds, stop)
            timer.start()
            try:
                _, process.returncode, usage = os.wait4(process.pid, 0)
            except KeyboardInterrupt:
                stop()
                raise
            finally:
                timer.cancel()
                timer.join()
            messages.seek(0)
            said = messages.read()
        seconds, failure = usage.ru_utime + usage.ru_stime, ""
        if process.returncode and time.perf_counter() - start >= self.options.seconds:
            failure = f"over {self.options.seconds:g}"
        elif process.returncode:
            failure = "failed"
            print(f"\n{command[0]} failed:\n{said[:600]}", file=sys.stderr)
        elif "median_ms:" in said:
            seconds = float(said.split()[-1]) / 1000
        return Cost(seconds, usage.ru_maxrss * 1024 / 1e6, failure)

    def write(self, name: str, size: int) -> tuple[Path, list[str]]:
        """The module's file, and the flags with which nsa-run runs it."""
        module, file = WORKLOADS[name].make(size), self.modules / f"{name}-{size}.mlir"
        flags = ["--threads=1"] + ["--dynamic"] * module.dynamic
        flags += ["--repeat=1"] * WORKLOADS[name].grows_data
        for position, value in enumerate(module.inputs):
            if not isinstance(value, str):
                np.save(path := file.with_suffix(f".{position}.npy"), value)
                value = str(path)
            flags.append(f"--input={value}")
        file.write_text(f"// {shlex.join(['nsa-run', str(file), *flags])}\n{module.text}")
        return file, flags

    def cpu_costs(self, file: Path, flags: list[str]) -> dict[str, Cost]:
        return {"CPU": self.run([self.options.bin / "nsa-run", file, *flags])}

    def ascend_costs(self, file: Path) -> dict[str, Cost]:
        tools, converted, code = self.options.bin, self.scratch / "a.mlir", self.scratch / "a.cpp"
        flags = [f"--nsa-to-ascend-pipeline=soc={CHIP}", "--mlir-print-debuginfo"]
        cost = self.run([tools / "nsa-opt", file, *flags, "-o", converted])
        if not cost.failure:
            translate = [tools / "nsa-translate", "--ascend-to-cpp", converted, "-o", code]
            cost = cost.then(self.run(translate))
        if not self.options.cxx:
            return {"Ascend": cost}
        headers = tools.resolve().parent / "lib/nsa/ascend-stand-in/include"
        build = [*shlex.split(os.environ.get("CXX", "c++")), "-std=c++17", "-O2", "-c", str(code)]
        build += [f"-I{headers}", f"-I{headers}/aclnn", "-o", str(code.with_suffix(".o"))]
        return {"Ascend": cost, "Ascend C++": NOT_RUN if cost.failure else self.run(build)}

    def measure(self, name: str, path: str) -> list[Growth]:
        def costs(file: Path, flags: list[str]) -> dict[str, Cost]:
            return self.cpu_costs(file, flags) if path == "cpu" else self.ascend_costs(file)

        size = self.options.size or WORKLOADS[name].size
        modules = [self.write(name, n) for n in (size, GROWTH * size)]
        if self.options.no_run:
            return []
        small = costs(*modules[0])
        large = {} if all(cost.failure for cost in small.values()) else costs(*modules[1])
        label = f"{size:,} {WORKLOADS[name].unit}"
        return [Growth(name, key, label, small[key], large.get(key, NOT_RUN)) for key in small]


def main() -> None:
    options = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(options, Path(scratch))
        rows = [
            row
            for name in with_progress(options.names, "writing" if options.no_run else "measuring")
            for path in ([options.path] if options.path else ["cpu", "ascend"])
            if path == "cpu" or not WORKLOADS[name].grows_data
            for row in benchmark.measure(name, path)
        ]
    if rows:
        print(report.table(rows))
    if missed := [f"{row.name} ({row.path})" for row in rows if not row.is_within_bounds()]:
        sys.exit(f"error: failed, or grew faster than the work: {', '.join(missed)}")


if __name__ == "__main__":
    main()
