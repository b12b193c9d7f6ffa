"""Gradients. Those of an op NAME come from the op NAME_grad, whose operands it finds by name."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.distributed.tensor import DTensor

from .._error import Error
from ._operator import Operator

# Takes the gradient of the first result, the saved tensors and the attributes. It gives the
# gradients of the leading operands.
Backward = Callable[[Tensor, Mapping[str, Any], Mapping[str, Any]], tuple[Tensor, ...]]

_PLAIN_CPU_KEYS = (
    torch.DispatchKeySet(torch.DispatchKey.CPU).add(torch.DispatchKey.AutogradCPU).raw_repr()
)


def _feeds_repeat(dy: Tensor, saved: Mapping[str, Any], _: Mapping[str, Any]) -> tuple[Tensor]:
    times = saved["times"]
    if isinstance(dy, DTensor):
        whole = {"times": times.full_tensor() if isinstance(times, DTensor) else times}
        return (DTensor.from_local(_feeds_repeat(dy.full_tensor(), whole, {})[0], dy.device_mesh),)
    # The rows of padding add up in one more row, which is dropped.
    rows = torch.searchsorted(times.cumsum(0), torch.arange(dy.shape[0]), right=True)
    sums = dy.new_zeros((times.shape[0] + 1, *dy.shape[1:]), dtype=torch.float32)
    return (sums.index_add(0, rows, dy.float())[:-1].to(dy.dtype),)


def _fill_diagonal(
    dy: Tensor, saved: Mapping[str, Any], attributes: Mapping[str, Any]
) -> tuple[Tensor, Tensor]:
    blank = torch.zeros_like(dy, dtype=torch.bool)
    diagonal = torch.ops.nsa.fill_diagonal_v2(blank, blank.new_ones(()), **attributes)
    dvalue = torch.where(diagonal, dy, 0).sum().reshape(saved["value"].shape)
    return torch.where(diagonal, 0, dy), dvalue


# The ops that the dialect has no gradient for, with the tensors that each needs.
_WRITTEN_OUT: dict[str, tuple[list[str], Backward | None]] = {
    "feeds_repeat": (["times"], _feeds_repeat),
    "fill_diagonal_v2": (["value"], _fill_diagonal),
}


def _through(gradient: Operator) -> tuple[list[str], Backward]:
    names = [operand.name for operand in gradient.operands[1:]]

    def backward(dy: Tensor, saved: Mapping[str, Any], attributes: Mapping[str, Any]) -> Any:
        clauses = {attribute.name: attributes[attribute.name] for attribute in gradient.attributes}
        function = getattr(torch.ops.nsa, gradient.name).default
        return function(dy, *(saved[name] for name in names), **clauses)

    return names, backward


def autograd_kernel(
    op: Operator, gradient: Operator | None, cpu_kernel: Callable[..., Any]
) -> Callable[..., Any]:
    """With no gradient, a backward pass fails rather than leave a term out."""
    needed, rule = _through(gradient) if gradient else _WRITTEN_OUT.get(op.name, ([], None))
    function = getattr(torch.ops.nsa, op.name).default
    operand_names, result_names = [x.name for x in op.operands], [x.name for x in op.results]
    defaults = {attribute.name: attribute.default for attribute in op.attributes}

    def compute(keys: Any, operands: Any, attributes: Any) -> Any:
        # Most calls have no mode or subclass to serve, and need not be dispatched again.
        if keys.raw_repr() == _PLAIN_CPU_KEYS:
            return cpu_kernel(*operands, **attributes)
        with torch._C._AutoDispatchBelowAutograd():
            return function(*operands, **attributes)

    def forward(ctx: Any, keys: Any, attributes: Any, *operands: Any) -> Any:
        output = compute(keys, operands, attributes)
        results = output if isinstance(output, tuple) else (output,)
        tensors = dict(zip(operand_names, operands, strict=False))
        tensors.update(zip(result_names, results, strict=True))
        ctx.save_for_backward(*map(tensors.get, needed))
        ctx.attributes, ctx.is_paged = defaults | attributes, tensors.get("pages") is not None
        if rule:
            ctx.mark_non_differentiable(*results[1:])
        return output

    def backward(ctx: Any, dy: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        if not rule or ctx.is_paged:
            raise Error(f"nsa.{op.name} has no gradient" + " with 'pages'" * bool(rule))
        gradients = rule(dy, dict(zip(needed, ctx.saved_tensors, strict=True)), ctx.attributes)
        return (None, None, *gradients, *[None] * (len(ctx.needs_input_grad) - len(gradients) - 2))

    # Profiles and anomaly reports show the class's name.
    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    node: Any = type("Nsa" + op.name.title().replace("_", ""), (torch.autograd.Function,), methods)

    def kernel(keys: Any, *operands: Any, **attributes: Any) -> Any:
        records = torch.is_grad_enabled() and any(
            x is not None and x.requires_grad for x in operands
        )
        # In forward mode, the node refuses a tangent that would otherwise be dropped.
        if records or torch.autograd.forward_ad._current_level >= 0:
            return node.apply(keys, attributes, *operands)
        return compute(keys, operands, attributes)

    return kernel
