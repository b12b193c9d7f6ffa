"""Translates the graph of an exported program, node by node."""

import ctypes
import json
import operator
import re
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.export import ExportedProgram
from torch.fx import Node

from ..._error import Error
from .._registration import OPERATORS_BY_NAME
from . import arithmetic, views
from .body import Value, normalize
from .tensors import TensorBuilder

_TRANSLATIONS = arithmetic.TRANSLATIONS | views.TRANSLATIONS
_NO_EFFECT = ("_assert_tensor_metadata", "sym_constrain_range", "sym_constrain_range_for_size")
_LIBRARIES = str(Path(torch.__file__).parent), str(Path(__file__).parents[2])
_RESOURCE_ALIGNMENT = 64


def _source_line(node: Node) -> tuple[str, str] | None:
    """The innermost line of the user's code that the node comes from, or else of a library's."""
    frames: list[tuple[str, str]] = re.findall(
        r'File "(.*)", line (\d+)', node.meta.get("stack_trace") or ""
    )
    own = [frame for frame in frames if not frame[0].startswith(_LIBRARIES)]
    return (own or frames)[-1] if frames else None


def _describe(result: Any) -> Any:
    """The shapes and types that tracing found, as values with no name."""
    if isinstance(result, Tensor):
        return Value("", tuple(map(normalize, result.shape)), result.dtype)
    return [_describe(part) for part in result]


class GraphTranslator:
    def __init__(self, program: ExportedProgram) -> None:
        self.builder = TensorBuilder()
        self.arguments: list[Value] = []
        self.results: list[Value] = []
        self.resources: dict[str, str] = {}
        self._values: dict[Node, Any] = {}
        state = dict(program.state_dict) | program.constants
        self._constants = {
            spec.arg.name: state[spec.target]
            for spec in program.graph_signature.input_specs
            if spec.target
        }
        for node in program.graph.nodes:
            line = _source_line(node)
            path = json.dumps(line[0], ensure_ascii=False) if line else ""
            self.builder.location = f" loc({path}:{line[1]}:0)" if line else ""
            try:
                self._values[node] = self._translate(node)
            except Error as error:
                place = f"{line[0]}:{line[1]}: " if line else ""
                raise Error(f"{place}cannot export {node.target}: {error}") from None

    def _translate(self, node: Node) -> Any:
        traced = node.meta.get("val")
        if node.op == "placeholder":
            return self._translate_input(node, traced)
        # Sizes are computed where they are needed, from their formulas.
        if isinstance(traced, int | float | torch.SymInt | torch.SymBool | torch.SymFloat):
            return normalize(traced)
        if node.op == "get_attr":
            return None
        args: Any
        args, kwargs = torch.fx.map_arg((node.args, node.kwargs), self._values.__getitem__)
        if node.op == "output":
            self.results = list(args[0])
            if not all(isinstance(result, Value) for result in self.results):
                raise Error("expected each result to be a tensor")
            return None
        if node.target is operator.getitem:
            return args[0][args[1]]

        namespace, _, name = getattr(node.target, "_name", "").partition(".")[0].partition("::")
        if namespace == "nsa":
            return self._translate_operator(name, _describe(traced), args, kwargs)
        if name == "_assert_scalar":
            return self._translate_assertion(*args)
        if name in _NO_EFFECT:
            return None
        if "auto_functionalized" in str(node.target):
            raise Error(f"{args[0]} writes in place; use the op that returns its result")
        if namespace != "aten" or name not in _TRANSLATIONS or _reads_other_bits(node):
            raise Error("it is no op of a transformer block. For whole models there is torch-mlir")
        like = _describe(traced)
        return self._conform(_TRANSLATIONS[name](self.builder, like, *args, **kwargs), like)

    def _conform(self, result: Any, like: Any) -> Any:
        if isinstance(like, list):
            return [self._conform(*pair) for pair in zip(result, like, strict=True)]
        return self.builder.reshape(self.builder.convert(result, like.dtype), like.shape)

    def _translate_input(self, node: Node, traced: Any) -> Any:
        if node.name in self._constants:
            return self._embed(node.name, self._constants[node.name]) if node.users else None
        if isinstance(traced, torch.SymInt):
            raise Error("a dynamic size must be that of a tensor")
        if not isinstance(traced, Tensor):
            return traced
        self.arguments.append(self.builder.declare(traced.shape, traced.dtype, f"%{node.name}"))
        return self.arguments[-1]

    def _embed(self, name: str, tensor: Any) -> Value:
        if type(tensor) not in (Tensor, torch.nn.Parameter) or tensor.is_meta:
            raise Error(f"expected a plain tensor with data, but found {tensor!r}")
        tensor = tensor.detach().cpu().resolve_neg().contiguous()
        if not tensor.numel():
            return self.builder.empty(tensor.shape, tensor.dtype)
        # Inference reads constant lengths, but no resources.
        if not tensor.is_floating_point():
            literal = f"dense<{json.dumps(tensor.tolist())}>"
        else:
            data = ctypes.string_at(tensor.data_ptr(), tensor.nbytes)
            self.resources[name] = _RESOURCE_ALIGNMENT.to_bytes(4, "little").hex() + data.hex()
            literal = f"dense_resource<{name}>"
        return self.builder.tensor(f"arith.constant {literal} :", tensor.shape, tensor.dtype)

    def _translate_operator(self, name: str, like: Any, operands: Any, attributes: Any) -> Any:
        described = like if isinstance(like, list) else [like]
        results = [self.builder.declare(result.shape, result.dtype) for result in described]
        spelt = OPERATORS_BY_NAME[name].spell(
            [x and (x.name, x.type) for x in operands], attributes, [x.type for x in results]
        )
        self.builder.append(f"{', '.join(x.name for x in results)} = {spelt}")
        return results if isinstance(like, list) else results[0]

    def _translate_assertion(self, condition: Any, message: str) -> None:
        """Ops check the sizes that follow from values themselves."""
        given = {s for x in self.arguments for size in x.shape for s in _symbols(size)}
        if _symbols(condition) and _symbols(condition) <= given:
            text = json.dumps(message.replace("{}", "{ }"), ensure_ascii=False)
            self.builder.append(f"nsa.check {self.builder.index(condition)}, {text}")


def _symbols(size: Any) -> set[Any]:
    return set(getattr(size, "free_symbols", ()))


def _reads_other_bits(node: Node) -> bool:
    return node.target is torch.ops.aten.view.dtype
