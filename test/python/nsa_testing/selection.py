"""A test file whose command line picks its checks by the words of their labels."""

from __future__ import annotations

import argparse
import fnmatch
import sys
import traceback
from collections.abc import Callable, Iterable

from .ops import Op
from .program import Case, Program


class Checks:
    """Runs each check that is picked as soon as it is given."""

    def __init__(self, description: str) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("words", nargs="*", help="what a label must have; * is a wildcard")
        parser.add_argument("--list", action="store_true", help="print the labels, and run nothing")
        self.options = parser.parse_args()
        self.picked = self.failed = 0

    def _picks(self, label: str) -> bool:
        if not all(fnmatch.filter(label.split(), word) for word in self.options.words):
            return False
        self.picked += 1
        if self.options.list:
            print(label)
        return not self.options.list

    def _attempt(self, label: str, check: Callable[[], object]) -> None:
        try:
            check()
        except AssertionError:
            self.failed += 1
            print(f"=== {label}\n{traceback.format_exc(limit=-2)}", flush=True)

    def run(self, label: str, check: Callable[[], object]) -> None:
        if self._picks(label):
            self._attempt(label, check)

    def test(self, check: Callable[[], object]) -> None:
        """A decorator. The label is the function's name."""
        self.run(check.__name__, check)

    def together(
        self, words: str, check: Callable[[Program], object], cases: Iterable[tuple[str, Case]]
    ) -> None:
        """Checks the cases that are picked as one program."""
        if picked := [case for label, case in cases if self._picks(f"{words} {label}")]:
            self._attempt(words, lambda: check(Program(picked)))

    def by_op(
        self, words: str, check: Callable[[Program], object], cases: Iterable[tuple[str, Case]]
    ) -> None:
        """One program for each op. mlir-runner is slow on a wide `@main`."""
        alike: dict[Op, list[tuple[str, Case]]] = {}
        for label, case in cases:
            alike.setdefault(case[0], []).append((label, case))
        for group in alike.values():
            self.together(words, check, group)

    def finish(self) -> None:
        print(f"{self.picked} picked, {self.failed} failed")
        sys.exit(1 if self.failed or not self.picked else 0)
