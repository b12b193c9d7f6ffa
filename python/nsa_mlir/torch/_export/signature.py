"""The arguments of an exported function, and the names and ranges of their sizes."""

import inspect
import json
import keyword
from collections.abc import Sequence
from typing import Any

import sympy
import torch
from torch.export import Dim, ExportedProgram
from torch.utils import _pytree as pytree

from .body import Value


def given_dims(module: torch.nn.Module, args: tuple[Any, ...], dynamic_shapes: Any) -> list[Any]:
    """What `dynamic_shapes` says about each tensor in `args`."""
    # A ShapesCollection, for instance.
    if hasattr(dynamic_shapes, "dynamic_shapes"):
        dynamic_shapes = dynamic_shapes.dynamic_shapes(module, args)
    bound = inspect.signature(module.forward).bind(*args).arguments
    if not isinstance(dynamic_shapes, dict):
        dynamic_shapes = dict(zip(bound, dynamic_shapes or (), strict=False))
    found = []
    for name, argument in bound.items():
        leaves, structure = pytree.tree_flatten(argument)
        given = dynamic_shapes.get(name)
        specs = [None] * len(leaves) if given is None else structure.flatten_up_to(given)
        found += [spec for x, spec in zip(leaves, specs, strict=True) if torch.is_tensor(x)]
    return found


class Signature:
    def __init__(self, arguments: Sequence[Value], dims: Sequence[Any]) -> None:
        self.arguments = arguments
        # `nsa.sizes` can name only what is some argument's size by itself.
        self.names = {
            size: size for x in arguments for size in x.shape if isinstance(size, sympy.Symbol)
        }
        for x, given in zip(arguments, dims, strict=True):
            for axis, dim in given.items() if isinstance(given, dict) else enumerate(given or ()):
                if (
                    isinstance(dim, Dim)
                    and x.shape[axis] in self.names
                    and dim.__name__.isidentifier()
                    and not keyword.iskeyword(dim.__name__)
                ):
                    self.names[x.shape[axis]] = sympy.Symbol(dim.__name__)

    def _spell_size(self, size: Any) -> str:
        if isinstance(size, int) or not size.free_symbols <= set(self.names):
            return "_"
        return str(size.xreplace(self.names)) if size.is_polynomial() else "_"

    def spell_arguments(self) -> str:
        spelt = []
        for x in self.arguments:
            sizes = [self._spell_size(size) for size in x.shape]
            named = f' {{nsa.sizes = "{", ".join(sizes)}"}}' if set(sizes) - {"_"} else ""
            spelt.append(f"{x.name}: {x.type}{named}")
        return ", ".join(spelt)

    def spell_attributes(self, program: ExportedProgram) -> str:
        facts = []
        for size, bounds in program.range_constraints.items():
            if (name := self._spell_size(size)) == "_":
                continue
            facts += [f"{name} >= {bounds.lower}"] if bounds.lower > 0 else []
            facts += [f"{name} <= {bounds.upper}"] if bounds.upper.is_Integer else []
        return f"\n    attributes {{nsa.assume = {json.dumps(facts)}}}" if facts else ""
