"""Runs nsa-run under mpirun."""

from __future__ import annotations

from collections.abc import Sequence

from .tensors import ElementType, Tensor
from .tools import nsa_run


def mpirun(ranks: int) -> list[str]:
    return ["mpirun.mpich", "-n", str(ranks)]


def run_on_ranks(
    ranks: int, module: str, inputs: Sequence[Tensor], results: Sequence[ElementType], *flags: str
) -> list[Tensor]:
    return nsa_run(module, inputs, results, *flags, launcher=mpirun(ranks))
