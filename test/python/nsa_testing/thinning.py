"""Thins cross products, whose cost is compile time. NSA_TEST_ALL=1 keeps them whole."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")

TEST_ALL = os.environ.get("NSA_TEST_ALL") == "1"


def thinned(few: T, whole: T) -> T:
    return whole if TEST_ALL else few


def sample(items: Iterable[T], step: int, first: int = 0) -> list[T]:
    """One of every `step` items."""
    return list(items)[thinned(slice(first, None, step), slice(None))]


def deal(items: Iterable[T], ways: Sequence[U]) -> Iterator[tuple[U, list[T]]]:
    """Each way with its share of the items, so that each item is checked in one way."""
    items = list(items)
    for first, way in enumerate(ways):
        yield way, sample(items, len(ways), first)
