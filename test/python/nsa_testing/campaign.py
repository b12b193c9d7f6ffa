"""The command line of a seeded random test, which is short unless asked for more."""

from __future__ import annotations

import argparse
import itertools
import sys
import time
from collections.abc import Callable, Iterable


def run_campaign(description: str, find_faults: Callable[[int], Iterable[str]], seeds: int) -> None:
    """Prints the faults of each seed, and exits with status 1 if there was one."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--seeds", type=int, default=seeds, help="how many seeds to try")
    parser.add_argument("--minutes", type=float, default=0, help="go on for at least this long")
    options = parser.parse_args()

    deadline, faults = time.monotonic() + 60 * options.minutes, 0
    for done in itertools.count():
        if done >= options.seeds and time.monotonic() > deadline:
            break
        for fault in find_faults(options.seed + done):
            print(f"=== --seed={options.seed + done}: {fault}", flush=True)
            faults += 1
    print(f"{done} seeds, {faults} faults")
    sys.exit(1 if faults else 0)
