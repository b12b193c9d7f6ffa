"""Runs nsa-run under mpirun."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path

from .tensors import ElementType, Tensor
from .tools import run_tool


def mpirun(ranks: int) -> list[str]:
    return ["mpirun.mpich", "-n", str(ranks)]


def run_on_ranks(
    ranks: int, module: str, inputs: Sequence[Tensor], results: Sequence[ElementType], *flags: str
) -> list[Tensor]:
    with tempfile.TemporaryDirectory() as name:
        model = Path(name, "model.mlir")
        model.write_text(module)
        command = [*mpirun(ranks), "nsa-run", str(model), "--guard-pages", *flags]
        for i, tensor in enumerate(inputs):
            tensor.save(Path(name, f"in{i}.npy"))
            command.append(f"--input={name}/in{i}.npy")
        files = [Path(name, f"out{i}.npy") for i in range(len(results))]
        run_tool(*command, *(f"--output={file}" for file in files))
        return [Tensor.load(*pair) for pair in zip(files, results, strict=True)]
