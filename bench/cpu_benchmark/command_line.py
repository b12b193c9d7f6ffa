"""What the benchmarks' command lines have in common."""

from __future__ import annotations

import argparse
import fnmatch
import sys
import time
from collections.abc import Collection, Iterator
from pathlib import Path

from . import ROOT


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


def make_peak_parser(description: str, workloads: Collection[str]) -> argparse.ArgumentParser:
    """A parser with the flags of the benchmarks that measure against the FMA peak."""
    parser = make_parser(description, workloads)
    add = parser.add_argument
    add("--bin", type=Path, default=ROOT / "build/bin", metavar="DIR", help="where nsa-run is")
    add(
        "--peers",
        type=Path,
        default=ROOT / "build/peers",
        metavar="DIR",
        help="an environment with PyTorch; micromamba creates a missing one (default: build/peers)",
    )
    add("--no-peers", action="store_true", help="time only nsa-run, the peak and the floor")
    add("--shrink", type=int, default=1, metavar="N", help="divide the large sizes by N")
    add("--keep", type=Path, metavar="DIR", help="leave the modules there, with their commands")
    add("--no-run", action="store_true", help="with --keep: measure nothing")
    return parser


def parse_peak_options(
    parser: argparse.ArgumentParser, workloads: Collection[str]
) -> argparse.Namespace:
    """The options, with the selected workloads as `names`."""
    options = parser.parse_args()
    if options.no_run and not options.keep:
        parser.error("--no-run needs --keep")
    if options.shrink < 1:
        parser.error("--shrink must be at least 1")
    if not options.no_run and not (options.bin / "nsa-run").exists():
        parser.error(f"{options.bin / 'nsa-run'} is missing: run scripts/build")
    options.names = select(parser, options.patterns, workloads) or list(workloads)
    return options


def with_progress(names: list[str], activity: str) -> Iterator[str]:
    for position, name in enumerate(names, 1):
        start = time.monotonic()
        print(f"[{position}/{len(names)}] {activity} {name}", end="", file=sys.stderr)
        sys.stderr.flush()
        yield name
        print(f" ({time.monotonic() - start:.0f} s)", file=sys.stderr)
