"""Runs threaded kernels on several numbers of threads, and as code for several CPUs."""

from __future__ import annotations

import platform
from collections.abc import Callable, Sequence
from functools import partial

from .selection import Checks
from .tensors import Tensor
from .thinning import TEST_ALL
from .tools import ToolError, run_tool

# One of each kind that the pipeline tells apart: SSE2, SSE4, AVX, then AVX2, AVX-512 and
# AVX512-BF16, the last three from both makers.
CPUS = ("x86-64", "nehalem", "sandybridge", "haswell", "znver3")
CPUS += ("skylake-avx512", "cooperlake", "znver4")
THREAD_COUNTS = (2, 3, 17)

# Takes flags of nsa-run. It runs under guard pages, and checks the results that it gives.
Run = Callable[..., Sequence[Tensor]]


def can_run(cpu: str) -> bool:
    """Says so if it cannot."""
    try:
        if platform.machine() == "x86_64":
            run_tool("nsa-run", "-", f"--cpu={cpu}", stdin="func.func @main() { return }")
            return True
    except ToolError as error:
        if "this machine cannot run" not in error.stderr:
            raise
    print(f"skipped: this machine cannot run code for {cpu}")
    return False


def check_same_bits(run: Run, counts: Sequence[int], *flags: str) -> None:
    serial = run("--threads=1", *flags)
    for threads in counts:
        pairs = zip(serial, run(f"--threads={threads}", *flags), strict=True)
        for position, (one, many) in enumerate(pairs):
            assert one.same_bits(many), f"result {position} changes with {threads} threads"


def check_machines(checks: Checks, words: str, run: Run, threads: int) -> None:
    """One thread and `threads` give the same bits. NSA_TEST_ALL=1 takes each count and CPU."""
    counts = THREAD_COUNTS if TEST_ALL else [threads]
    checks.run(f"machines {words} host", partial(check_same_bits, run, counts))

    def check_cpu(cpu: str, count: int) -> None:
        if can_run(cpu):
            check_same_bits(run, [count], f"--cpu={cpu}")

    for turn, cpu in enumerate(CPUS if TEST_ALL else (), threads):
        count = THREAD_COUNTS[turn % len(THREAD_COUNTS)]
        checks.run(f"machines {words} {cpu}", partial(check_cpu, cpu, count))
