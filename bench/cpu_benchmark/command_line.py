"""What the benchmarks' command lines have in common."""

from __future__ import annotations

import argparse
import fnmatch
import sys
import time
from collections.abc import Collection, Iterator


def make_parser(description: str, workloads: Collection[str]) -> argparse.ArgumentParser:
    """A parser whose positional arguments, `patterns`, name workloads."""
    parser = argparse.ArgumentParser(
        description=description,
        epilog="workloads:\n  " + "\n  ".join(workloads),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "patterns", nargs="*", metavar="WORKLOAD", help="a name, or a pattern with *"
    )
    return parser


def select(
    parser: argparse.ArgumentParser, patterns: list[str], workloads: Collection[str]
) -> list[str]:
    selected = []
    for pattern in patterns:
        if not (names := fnmatch.filter(workloads, pattern)):
            parser.error(f"no workload matches '{pattern}'; --help lists them")
        selected += names
    return selected


def with_progress(names: list[str], activity: str) -> Iterator[str]:
    for position, name in enumerate(names, 1):
        start = time.monotonic()
        print(f"[{position}/{len(names)}] {activity} {name}", end="", file=sys.stderr)
        sys.stderr.flush()
        yield name
        print(f" ({time.monotonic() - start:.0f} s)", file=sys.stderr)
