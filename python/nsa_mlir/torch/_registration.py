"""Makes each op of the dialect a custom op of PyTorch.

`torch.library.custom_op` would be shorter, but its wrappers take longer than a step of decoding.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, Literal

import torch
from torch import Tensor
from torch.distributed.tensor import DTensor

from ._autograd import autograd_kernel
from ._kernels import run
from ._operator import Attribute, Operator, as_tensor
from ._ops import OPERATORS
from ._shapes import run_fake
from ._sharding import run_sharded

OPERATORS_BY_NAME = {op.name: op for op in OPERATORS}

_library = torch.library.Library("nsa", "DEF")


def _parameter(attribute: Attribute) -> str:
    optional = "?" * (attribute.default is None)
    default = "" if attribute.default is ... else f"={attribute.default!r}"
    return f"{attribute.type.__name__}{optional} {attribute.name}{default}"


def _schema(op: Operator, mutated: int | None) -> str:
    parameters = [
        f"Tensor? {operand.name}=None"
        if operand.is_optional
        else f"Tensor{'(a!)' * (position == mutated)} {operand.name}"
        for position, operand in enumerate(op.operands)
    ]
    parameters += ["*"] * bool(op.attributes) + [_parameter(a) for a in op.attributes]
    results = ["Tensor"] * len(op.results) * (mutated is None)
    return f"({', '.join(parameters)}) -> ({', '.join(results)})"


def _autocast(
    op: Operator, function: Callable[..., Any], mutated: int | None, *operands: Any, **clauses: Any
) -> Any:
    """Attention and compression run in autocast's type, and other ops in their widest operand's."""
    eligible = {
        position: tensor.dtype
        for position, (operand, tensor) in enumerate(zip(op.operands, operands, strict=False))
        if tensor is not None
        and (operand.is_float or not op.has_heads)
        and tensor.dtype in (torch.float16, torch.bfloat16, torch.float32)
    }
    if mutated is not None:
        dtype = operands[mutated].dtype
    elif op.has_heads or not eligible:
        dtype = torch.get_autocast_dtype("cpu")
    else:
        dtype = functools.reduce(torch.promote_types, eligible.values())
    with torch.autocast("cpu", enabled=False):
        cast = (x.to(dtype) if position in eligible else x for position, x in enumerate(operands))
        return function(*cast, **clauses)


def _implement(name: str, key: str, kernel: Callable[..., Any]) -> None:
    # After a graph break, Dynamo would otherwise try to compile the kernel's Python.
    _library.impl(name, torch.compiler.disable(kernel), key, with_keyset=key == "Autograd")


def _register(op: Operator, in_place: str | None = None) -> None:
    """With `in_place`, the op is NAME_, and writes its result into that operand."""
    name = op.name + "_" * bool(in_place)
    mutated = op.position(in_place) if in_place else None
    _library.define(name + _schema(op, mutated), tags=[torch.Tag.pt2_compliant_tag])
    function = getattr(torch.ops.nsa, name).default

    def returned(results: list[Tensor]) -> Any:
        return None if in_place else results[0] if len(results) == 1 else tuple(results)

    def real(*operands: Any, **attributes: Any) -> Any:
        results = run(op, operands, attributes, donated=mutated)
        if mutated is not None:
            torch.autograd.graph.increment_version(operands[mutated])
            # A strided operand was updated in a copy.
            if results[0].data_ptr() != operands[mutated].data_ptr():
                operands[mutated].copy_(results[0])
        return returned(results)

    def fake(*operands: Any, **attributes: Any) -> Any:
        return returned(run_fake(op, operands, attributes))

    def sharded(_class: Any, _op: Any, _types: Any, operands: Any, attributes: Any) -> Any:
        return run_sharded(op, function, operands, attributes, mutated)

    _implement(name, "CompositeExplicitAutograd", real)
    _implement(name, "AutocastCPU", functools.partial(_autocast, op, function, mutated))
    if not in_place:
        gradient = OPERATORS_BY_NAME.get(op.name + "_grad")
        _implement(name, "Autograd", autograd_kernel(op, gradient, real))
    torch.library.register_fake(function, fake, lib=_library)
    torch.library.register_torch_dispatch(function, DTensor, sharded, lib=_library)


for _op in OPERATORS:
    _register(_op)
_register(OPERATORS_BY_NAME["compress_with_cache"], in_place="cache")


def compress_with_cache_(
    x: Tensor,
    w: Tensor,
    cache: Tensor,
    slots: Tensor | Sequence[int],
    lens: Tensor | Sequence[int],
    pages: Tensor | Sequence[Sequence[int]],
    *,
    block_size: int,
    stride: int,
    seq_len_type: Literal["cumsum", "lengths"] = "cumsum",
) -> Tensor:
    """`compress_with_cache`, in place. It gives `cache`, and autograd does not see the write."""
    indices = as_tensor("slots", slots), as_tensor("lens", lens), as_tensor("pages", pages)
    torch.ops.nsa.compress_with_cache_.default(
        x, w, cache, *indices, block_size=block_size, stride=stride, seq_len_type=seq_len_type
    )
    return cache
