"""The command line of a seeded random test, which is short unless asked for more."""

from __future__ import annotations

import argparse
import itertools
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable

# What became of the programs that were drawn. A campaign prints it at its end.
TALLY: Counter[str] = Counter()


def _cpu_minutes() -> float:
    """Of this process and the tools that it has run."""
    return sum(os.times()[:4]) / 60


def run_campaign(description: str, find_faults: Callable[[int], Iterable[str]], seeds: int) -> None:
    """Prints the faults of each seed, and exits with status 1 if there was one."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--seeds", type=int, default=seeds, help="how many seeds to try")
    parser.add_argument("--minutes", type=float, default=0, help="go on for this much CPU time")
    options = parser.parse_args()

    faults = 0
    for done in itertools.count():
        if done >= options.seeds and _cpu_minutes() >= options.minutes:
            break
        for fault in find_faults(options.seed + done):
            print(f"=== --seed={options.seed + done}: {fault}", flush=True)
            faults += 1
    for what, count in sorted(TALLY.items()):
        print(f"{count:7} {what}")
    print(f"{done} seeds, {faults} faults, {_cpu_minutes():.1f} CPU minutes")
    sys.exit(1 if faults else 0)
