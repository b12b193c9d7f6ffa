"""From a PyTorch module to MLIR text."""

import textwrap
from collections.abc import Sequence
from typing import Any

import torch
from torch.export.graph_signature import OutputKind

from ..._error import Error
from .graph import GRID, GraphTranslator
from .signature import Signature, given_dims

# PyTorch rewrites these into ops that we translate. All others keep the names that the user knows.
_DECOMPOSED = {
    *("__and__", "__or__", "__xor__", "addcmul", "einsum", "lerp", "linspace", "logsumexp"),
    *("glu", "hardsigmoid", "hardswish", "log_sigmoid", "log_sigmoid_forward", "mish", "relu6"),
    *("repeat_interleave", "roll", "selu", "softplus", "tile", "type_as"),
}


def _trace(module: torch.nn.Module, args: Any, dynamic_shapes: Any) -> Any:
    try:
        program = torch.export.export(module, args, dynamic_shapes=dynamic_shapes)
        decompositions = {
            op: rule
            for op, rule in torch.export.default_decompositions().items()
            if op.overloadpacket.__name__ in _DECOMPOSED
        }
        return program.run_decompositions(decompositions)
    except Error:
        raise
    except Exception as error:
        raise Error(f"torch.export cannot trace the module: {error}") from error


def export(
    module: torch.nn.Module,
    args: Sequence[Any],
    dynamic_shapes: Any = None,
    *,
    shard_heads: bool = False,
) -> str:
    """Gives `module` as MLIR text, with a function `@main` of the tensors in `args`.

    `args` and `dynamic_shapes` are those of `torch.export.export`. The names of dimensions become
    `nsa.sizes`, their ranges `nsa.assume`, and the parameters resources. With `shard_heads`, the
    module has annotations that split its attention by heads under `mpirun`.

    It covers the nsa ops and what a transformer block is made of. Any other op raises an `Error`.
    """
    if not isinstance(args, tuple | list):
        raise Error(f"expected 'args' to be a tuple, but found a {type(args).__name__}")
    program = _trace(module, tuple(args), dynamic_shapes)
    for output in program.graph_signature.output_specs:
        if output.kind != OutputKind.USER_OUTPUT:
            raise Error(f"cannot export a module that writes to '{output.target}'")
    graph = GraphTranslator(program, shard_heads)
    signature = Signature(graph.arguments, given_dims(module, tuple(args), dynamic_shapes))

    names = ", ".join(result.name for result in graph.results)
    types = ", ".join(result.type for result in graph.results)
    body = "\n".join([*graph.builder.lines, f"return {names} : {types}" if names else "return"])
    text = f"shard.grid {GRID}(shape = ?)\n\n" * shard_heads + (
        f"func.func @main({signature.spell_arguments()}) -> ({types})"
        f"{signature.spell_attributes(program)} {{\n{textwrap.indent(body, '  ')}\n}}\n"
    )
    blobs = ",\n".join(f'  {name}: "0x{blob}"' for name, blob in graph.resources.items())
    return text + f"\n{{-#\ndialect_resources: {{ builtin: {{\n{blobs}\n}} }}\n#-}}\n" * bool(blobs)
