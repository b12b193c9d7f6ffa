"""Runs the output of --convert-nsa-to-linalg with mlir-opt and mlir-runner alone."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from .program import Program, Typing
from .tensors import Tensor
from .tools import TIME_LIMIT_SECONDS, ToolError, nsa_opt, run_tool

LOWER_TO_LLVM = (
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries"
    " function-boundary-type-conversion=identity-layout-map",
    "--convert-linalg-to-loops",
    "--expand-strided-metadata",
    "--lower-affine",
    "--arith-expand",
    "--convert-scf-to-cf",
    "--convert-math-to-llvm",
    "--convert-math-to-libm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
)


def runner_libraries() -> list[str]:
    """The flags that give mlir-runner its own support libraries."""
    llvm = Path(shutil.which("mlir-runner") or "").resolve().parents[1]
    return [f"--shared-libs={llvm}/lib/libmlir_{c}runner_utils.so" for c in ("", "c_")]


def _buffer_type(type_of_tensor: str) -> str:
    return type_of_tensor.replace("tensor<", "memref<")


def _transfer(call: str, descriptor: int, name: str, tensor: Tensor) -> str:
    """Calls libc's `read` or `write` on the bytes of the memref `name`_buffer."""
    return f"""
  {name}_index = memref.extract_aligned_pointer_as_index {name}_buffer
      : {_buffer_type(tensor.type)} -> index
  {name}_address = arith.index_cast {name}_index : index to i64
  {name}_file = arith.constant {descriptor} : i32
  {name}_bytes = arith.constant {tensor.stored.nbytes} : i64
  func.call @{call}({name}_file, {name}_address, {name}_bytes) : (i32, i64, i64) -> i64
"""


def _driver(program: Program, typing: Typing) -> str:
    """A function that calls `@main` on stdin's bytes and writes sizes and results."""
    types = program.types(typing)
    body = ""
    for value in program.inputs:
        name, static = value.name, value.tensor.type
        body += f"  {name}_buffer = memref.alloc() : {_buffer_type(static)}"
        body += _transfer("read", 0, name, value.tensor)
        body += f"""\
  {name}_static = bufferization.to_tensor {name}_buffer restrict
      : {_buffer_type(static)} to {static}
  {name} = tensor.cast {name}_static : {static} to {types[value]}
"""
    body += (
        f"  {', '.join(value.name for value in program.outputs)} = func.call @main("
        f"{', '.join(value.name for value in program.inputs)}) : ("
        f"{', '.join(types[value] for value in program.inputs)}) -> ("
        f"{', '.join(types[value] for value in program.outputs)})\n"
    )
    for value in program.outputs:
        name, static = value.name, value.tensor.type
        for axis, size in enumerate(value.tensor.shape):
            dim = f"{name}_{axis}"
            body += f"""\
  {dim}_axis = arith.constant {axis} : index
  {dim}_expected = arith.constant {size} : index
  {dim}_found = tensor.dim {name}, {dim}_axis : {types[value]}
  {dim}_same = arith.cmpi eq, {dim}_found, {dim}_expected : index
  cf.assert {dim}_same, "size {axis} of {name} is not {size}"
"""
        body += f"""\
  {name}_static = tensor.cast {name} : {types[value]} to {static}
  {name}_buffer = bufferization.to_buffer {name}_static read_only
      : {static} to {_buffer_type(static)}"""
        body += _transfer("write", 1, name, value.tensor)
    return f"""
func.func private @read(i32, i64, i64) -> i64
func.func private @write(i32, i64, i64) -> i64
func.func @driver() {{
{body}  return
}}
"""


def run_upstream(
    program: Program, typing: Typing, *passes: str, lowering: str = "--convert-nsa-to-linalg"
) -> list[Tensor]:
    """Runs `program`; mlir-opt first applies `passes` to what `lowering` makes of it."""
    module = program.text(typing) + _driver(program, typing)
    linalg = nsa_opt(module, lowering)
    lowered = run_tool("mlir-opt", *passes, *LOWER_TO_LLVM, stdin=linalg)
    with tempfile.TemporaryDirectory() as name:
        model, inputs = Path(name, "model.mlir"), Path(name, "inputs")
        model.write_text(lowered)
        inputs.write_bytes(b"".join(v.tensor.stored.tobytes() for v in program.inputs))
        # A failed cf.assert aborts without flushing its message.
        command = ["stdbuf", "-oL", "mlir-runner", str(model), *runner_libraries()]
        command += ["-e=driver", "--entry-point-result=void"]
        with inputs.open("rb") as stdin:
            done = subprocess.run(
                command,
                stdin=stdin,
                capture_output=True,
                timeout=TIME_LIMIT_SECONDS,
                check=False,
            )
    if done.returncode != 0:
        said = done.stdout[-300:] + done.stderr[:1000]
        raise ToolError(command, done.returncode, said.decode(errors="replace"))
    outputs, offset = [], 0
    for like in (value.tensor for value in program.outputs):
        data = np.frombuffer(done.stdout, like.stored.dtype, like.stored.size, offset)
        outputs.append(Tensor(like.element, data.reshape(like.shape)))
        offset += data.nbytes
    return outputs
