"""Values and blocks, both as text and as steps that NumPy runs."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..tensors import Shape

# The contents of values, by name.
Frame = dict[str, Any]


@dataclass(frozen=True)
class Value:
    """A tensor's shape is the same on every path; its type may hide it."""

    name: str
    type: str
    shape: Shape = ()

    def __str__(self) -> str:
        return self.name

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_matrix(self) -> bool:
        return len(self.shape) == 2

    @property
    def is_static(self) -> bool:
        return "?" not in self.type


@dataclass
class Block:
    # What is in scope. These tensors are vectors and matrices with elements.
    tensors: list[Value]
    counters: list[Value] = field(default_factory=list)
    repeatable: list[Callable[[], Value]] = field(default_factory=list)
    is_in_main: bool = False
    takes_labels: bool = False
    arguments: Sequence[Value] = ()
    results: Sequence[Value] = ()
    lines: list[str] = field(default_factory=list)
    steps: list[Callable[[Frame], None]] = field(default_factory=list)

    def run(self, frame: Frame, arguments: Sequence[Any] = ()) -> list[Any]:
        frame.update(zip(map(str, self.arguments), arguments, strict=True))
        for step in self.steps:
            step(frame)
        return read(frame, self.results)

    def __str__(self) -> str:
        return "".join(f"  {line}\n" for text in self.lines for line in text.splitlines())

    def ending(self, terminator: str = "scf.yield") -> str:
        return f"{{\n{self}  {terminator} {typed(self.results)}\n}}"


def read(frame: Frame, values: Sequence[Value]) -> list[Any]:
    return [frame[value.name] for value in values]


def join(items: Sequence[object]) -> str:
    return ", ".join(map(str, items))


def types(values: Sequence[Value]) -> str:
    return join([value.type for value in values])


def typed(values: Sequence[Value]) -> str:
    return f"{join(values)} : {types(values)}"


def declared(values: Sequence[Value]) -> str:
    return join([f"{value}: {value.type}" for value in values])


def bound(names: Sequence[Value], values: Sequence[Value]) -> str:
    return join([f"{name} = {value}" for name, value in zip(names, values, strict=True)])
