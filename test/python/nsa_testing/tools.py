"""Runs the project's tools, which must be on PATH."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .program import Program, Typing
from .tensors import ElementType, Tensor

TIME_LIMIT_SECONDS = 600


class ToolError(AssertionError):
    """A tool ended with a status other than 0."""

    def __init__(self, command: Sequence[str], status: int, stderr: str) -> None:
        shown = " ".join(a for a in command if not a.endswith(".npy"))
        super().__init__(f"{shown}: status {status}\n{stderr[:4000]}")
        self.status = status
        self.stderr = stderr


def run_tool(*command: str, stdin: str = "") -> str:
    done = subprocess.run(
        command,
        input=stdin,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=TIME_LIMIT_SECONDS,
        check=False,
    )
    if done.returncode != 0:
        raise ToolError(command, done.returncode, done.stderr)
    return done.stdout


def nsa_opt(module: str, *flags: str) -> str:
    return run_tool("nsa-opt", *flags, stdin=module)


def nsa_run(
    module: str,
    inputs: Sequence[Tensor],
    results: Sequence[ElementType],
    *flags: str,
    launcher: Sequence[str] = (),
) -> list[Tensor]:
    """Runs `module`, saved as model.mlir, under `launcher` if there is one.

    On the CPU, --guard-pages also fills fresh memory with NaN and reports leaks.
    """
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        model = directory / "model.mlir"
        model.write_text(module)
        command = [*launcher, "nsa-run", str(model), *flags]
        if not any(flag.startswith("--target") for flag in flags):
            command.append("--guard-pages")
        for i, tensor in enumerate(inputs):
            tensor.save(directory / f"in{i}.npy")
            command.append(f"--input={directory}/in{i}.npy")
        files = [directory / f"out{i}.npy" for i in range(len(results))]
        run_tool(*command, *(f"--output={file}" for file in files))
        return [Tensor.load(*pair) for pair in zip(files, results, strict=True)]


def run_program(program: Program, typing: Typing, *flags: str) -> list[Tensor]:
    if typing in (Typing.DYNAMIC, Typing.MIXED):
        flags += ("--dynamic",)
    return nsa_run(
        program.text(typing),
        [value.tensor for value in program.inputs],
        [value.tensor.element for value in program.outputs],
        *flags,
    )


def check_program(program: Program, typing: Typing, *flags: str) -> list[Tensor]:
    outputs = run_program(program, typing, *flags)
    program.check(outputs)
    return outputs
