"""Runs an op on CPU tensors, as the one op of a compiled module."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack

from .._compiler import _native, load_executable
from .._error import Error
from ._operator import ELEMENT_TYPES, Operator, tensor_type

# An operand's element type and sizes, or None for one that is absent. A size is a number, the name
# that `nsa.sizes` gives it, or "_".
OperandType = tuple[torch.dtype, tuple[int | str, ...]] | None


def one_op_module(
    op: Operator,
    types: Sequence[OperandType],
    attributes: Mapping[str, Any],
    donated: int | None = None,
) -> str:
    """A function that applies `op` to its arguments. Inference finds its results' shapes."""
    operands: list[tuple[str, str] | None] = [None] * len(types)
    arguments, dtypes = [], []
    for position, (operand, given) in enumerate(zip(op.operands, types, strict=False)):
        if given is None:
            if not operand.is_optional:
                raise Error(f"expected a tensor for '{operand.name}', but found None")
            continue
        dtype, shape = given
        if dtype not in ELEMENT_TYPES:
            raise Error(f"expected '{operand.name}' to have a type of the op, but found {dtype}")
        name, type_ = operands[position] = f"%{operand.name}", tensor_type(shape, dtype)
        marks = ["nsa.donated"] * (position == donated)
        if names := [size if isinstance(size, str) else "_" for size in shape]:
            marks += [f'nsa.sizes = "{", ".join(names)}"'] * (set(names) != {"_"})
        arguments.append(f"{name}: {type_} {{{', '.join(marks)}}}")
        dtypes.append(dtype)
    results = [f"tensor<*x{ELEMENT_TYPES[dtype]}>" for dtype in op.result_dtypes(dtypes[0])]
    names_, types_ = ", ".join(f"%r{n}" for n in range(len(results))), ", ".join(results)
    return (
        f"func.func @main({', '.join(arguments)}) -> ({types_}) {{\n"
        f"  {names_} = {op.spell(operands, attributes, results)}\n"
        f"  return {names_} : {types_}\n}}\n"
    )


def reword(op: Operator, operands: Sequence[Tensor | None], error: Error) -> Error:
    """The error in the caller's terms, who has not seen the module."""
    names = [o.name for o, given in zip(op.operands, operands, strict=False) if given is not None]
    found = re.search(r"error: (?:'nsa\.\w+' op |nsa\.\w+: )?(.*)", str(error))
    message = found[1] if found else str(error)
    message = re.sub(r"operand #(\d+)", lambda match: f"'{names[int(match[1])]}'", message)
    return Error(f"nsa.{op.name}: {message}")


def check_devices(op: Operator, operands: Sequence[Tensor | None], device: str = "cpu") -> None:
    for operand, tensor in zip(op.operands, operands, strict=False):
        if tensor is not None and tensor.device.type != device:
            raise Error(f"expected '{operand.name}' on {device}, but found it on {tensor.device}")
        if tensor is not None and tensor.layout != torch.strided:
            raise Error(f"expected '{operand.name}' to be torch.strided, but found {tensor.layout}")


@functools.lru_cache(maxsize=4096)
def _first_static_axis(op: Operator, rank: int, dtype: torch.dtype) -> int:
    """Kernels gain from knowing heads and the sizes of rows. They never know a token count."""
    if op.name == "feeds_repeat":
        return min(rank, 1)
    axis = op.head_axis(rank, dtype)
    return rank if axis is None else axis


@functools.lru_cache(maxsize=1024)
def _load(
    op: Operator,
    known: tuple[tuple[torch.dtype, int, torch.Size] | None, ...],
    attributes: tuple[tuple[str, Any], ...],
    donated: int | None,
) -> _native.Executable:
    """`known` has each operand's type, its number of dynamic sizes, and the sizes after them."""
    types = [k and (k[0], ("_",) * k[1] + tuple(k[2])) for k in known]
    return load_executable(one_op_module(op, types, dict(attributes), donated), f"nsa.{op.name}")


def run(
    op: Operator,
    operands: Sequence[Tensor | None],
    attributes: Mapping[str, Any],
    donated: int | None = None,
) -> list[Tensor]:
    """Copies only the operands that are not contiguous."""
    known: list[Any] = []
    capsules = []
    try:
        for tensor in operands:
            if tensor is None:
                known.append(None)
                continue
            if not tensor.is_cpu or tensor.layout != torch.strided:
                check_devices(op, operands)
            shape, dtype = tensor.shape, tensor.dtype
            axis = _first_static_axis(op, len(shape), dtype)
            known.append((dtype, axis, shape[axis:]))
            capsules.append(to_dlpack(tensor.contiguous()))
        executable = _load(op, tuple(known), tuple(attributes.items()), donated)
        # This hands `torch.set_num_threads` on to OpenMP, in a thread that has not run PyTorch yet.
        torch.get_num_threads()
        return [torch.from_dlpack(result.__dlpack__()) for result in executable.call(capsules, ())]
    except Error as error:
        raise reword(op, operands, error) from None
