"""The ops on DTensors. Each rank runs an op on its own heads.

`register_sharding` will not do: it needs the results' shapes before the op has run, and the rows of
`compress` follow from the values of `lens`.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from torch import Tensor
from torch.distributed.tensor import DTensor, Placement, Replicate, Shard

from .._error import Error
from ._operator import Operator


def _split_axis(op: Operator, tensor: Tensor, from_end: int) -> int | None:
    """The axis along which `tensor` is split, or None if each rank needs all of it."""
    if op.has_heads:
        return op.head_axis(tensor.ndim, tensor.dtype)
    axis = tensor.ndim - from_end
    return axis if axis >= 0 and tensor.shape[axis] != 1 else None


def _choose_split(op: Operator, operands: Sequence[DTensor], mesh_dim: int, ranks: int) -> int:
    """The axis, counted from the end, that the op can stay split along; or else 0."""
    for tensor in operands:
        placement = tensor.placements[mesh_dim]
        if type(placement) is not Shard or not (op.has_heads or op.is_pointwise):
            continue
        from_end = tensor.ndim - placement.dim
        axes = [(other, _split_axis(op, other, from_end)) for other in operands]
        if _split_axis(op, tensor, from_end) == placement.dim and all(
            axis is None or other.shape[axis] % ranks == 0 for other, axis in axes
        ):
            return from_end
    return 0


def run_sharded(
    op: Operator,
    function: Callable[..., Any],
    operands: Sequence[Tensor | None],
    attributes: Mapping[str, Any],
    mutated: int | None,
) -> Any:
    """Gathers the operands that are split in any other way. A plain tensor counts as replicated."""
    mesh = next(tensor.device_mesh for tensor in operands if isinstance(tensor, DTensor))
    distributed = {}
    for position, tensor in enumerate(operands):
        if isinstance(tensor, DTensor) and tensor.device_mesh != mesh:
            name = op.operands[position].name
            raise Error(f"expected '{name}' on {mesh}, but found it on {tensor.device_mesh}")
        if tensor is not None:
            whole = tensor if isinstance(tensor, DTensor) else DTensor.from_local(tensor, mesh)
            distributed[position] = whole

    splits: list[int] = []
    for mesh_dim in range(mesh.ndim):
        ranks = mesh.size(mesh_dim)
        for earlier, split in enumerate(splits):
            ranks *= mesh.size(earlier) if split else 1
        splits.append(_choose_split(op, list(distributed.values()), mesh_dim, ranks))

    def place(tensor: Tensor) -> list[Placement]:
        axes = [_split_axis(op, tensor, split) if split else None for split in splits]
        return [Replicate() if axis is None else Shard(axis) for axis in axes]

    placed = {n: tensor.redistribute(mesh, place(tensor)) for n, tensor in distributed.items()}
    local = [placed[n].to_local() if n in placed else None for n in range(len(operands))]
    results = function(*local, **attributes)

    if mutated is not None:
        target, updated = distributed[mutated], placed[mutated]
        if target.placements != updated.placements:
            target.to_local().copy_(updated.redistribute(mesh, target.placements).to_local())
        return None

    def assemble(result: Tensor) -> DTensor:
        pointwise = [Shard(result.ndim - split) if split else Replicate() for split in splits]
        return DTensor.from_local(result, mesh, pointwise if op.is_pointwise else place(result))

    return tuple(map(assemble, results)) if isinstance(results, tuple) else assemble(results)
