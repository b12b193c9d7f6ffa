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
from torch.utils import _pytree as pytree

from ..._error import Error
from .._operator import Operator
from .._registration import OPERATORS_BY_NAME
from . import complex_numbers, elementwise, reductions, views
from .body import Value, arith_type, normalize
from .complex_numbers import Complex
from .tensors import TensorBuilder

_TRANSLATIONS = elementwise.TRANSLATIONS | reductions.TRANSLATIONS | views.TRANSLATIONS
_NO_EFFECT = ("_assert_tensor_metadata", "sym_constrain_range", "sym_constrain_range_for_size")
_LIBRARIES = str(Path(torch.__file__).parent), str(Path(__file__).parents[2])
_RESOURCE_ALIGNMENT = 64

GRID = "@ranks"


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
    def __init__(self, program: ExportedProgram, shard_heads: bool) -> None:
        self.builder = TensorBuilder()
        self.arguments: list[Value] = []
        self.results: list[Value] = []
        self.resources: dict[str, str] = {}
        self._shards_heads = shard_heads
        self._annotated: dict[Value, Value] = {}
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
            self.results = [self._as_real(result) for result in args[0] if result is not None]
            return None
        if node.target is operator.getitem:
            if args[0][args[1]] is None and node.users:
                raise Error(f"of the results of {node.args[0]}, only the values are covered")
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
        if name == "native_dropout":
            raise Error("the module is in training mode; call module.eval()")
        if namespace == "aten" and node.target is not torch.ops.aten.view.dtype:
            tensors = pytree.tree_leaves((args, traced))
            if any(isinstance(x, Complex) or _is_complex(x) for x in tensors):
                return complex_numbers.translate(
                    self.builder, name, _describe(traced), args, kwargs
                )
            if name in _TRANSLATIONS:
                like = _describe(traced)
                result = _TRANSLATIONS[name](self.builder, like, *args, **kwargs)
                return self.builder.conform(result, like)
        raise Error("it is no op of a transformer block. For whole models there is torch-mlir")

    def _as_real(self, result: Any) -> Value:
        if isinstance(result, Complex):
            return complex_numbers.to_pairs(self.builder, result)
        if not isinstance(result, Value):
            raise Error(f"expected each result to be a tensor, but found {result}")
        return result

    def _translate_input(self, node: Node, traced: Any) -> Any:
        if node.name in self._constants:
            return self._embed(node.name, self._constants[node.name]) if node.users else None
        if isinstance(traced, torch.SymInt):
            raise Error("a dynamic size must be that of a tensor")
        if not isinstance(traced, Tensor):
            return traced
        shape = [*traced.shape, 2] if traced.is_complex() else traced.shape
        dtype = traced.dtype.to_real() if traced.is_complex() else traced.dtype
        self.arguments.append(argument := self.builder.declare(shape, dtype, f"%{node.name}"))
        return (
            complex_numbers.from_pairs(self.builder, argument) if traced.is_complex() else argument
        )

    def _embed(self, name: str, tensor: Any) -> Any:
        if type(tensor) not in (Tensor, torch.nn.Parameter) or tensor.is_meta:
            raise Error(f"expected a plain tensor with data, but found {tensor!r}")
        tensor = tensor.detach().cpu().resolve_neg().resolve_conj().contiguous()
        if tensor.is_complex():
            pairs = self._embed(name, torch.view_as_real(tensor))
            return complex_numbers.from_pairs(self.builder, pairs)
        if not tensor.numel():
            return self.builder.empty(tensor.shape, tensor.dtype)
        # Inference reads constant lengths, but no resources.
        if arith_type(tensor.dtype) in ("i32", "i64"):
            literal = f"dense<{json.dumps(tensor.tolist())}>"
        else:
            data = ctypes.string_at(tensor.data_ptr(), tensor.nbytes)
            self.resources[name] = _RESOURCE_ALIGNMENT.to_bytes(4, "little").hex() + data.hex()
            literal = f"dense_resource<{name}>"
        return self.builder.tensor(f"arith.constant {literal} :", tensor.shape, tensor.dtype)

    def _split_by_heads(self, op: Operator, x: Value) -> Value:
        """The op's other operands follow, and so do the projections before and after it."""
        axis = op.head_axis(x.rank, x.dtype)
        if axis is None or x.shape[axis] == 1:
            return x
        # Propagation goes back to a producer only through its one annotation.
        if x not in self._annotated:
            how = f"shard.sharding {GRID} split_axes = {[[]] * axis + [[0]]} : !shard.sharding"
            annotation = f"shard.shard {x.name} to {self.builder.scalar(how)} :"
            self._annotated[x] = self.builder.tensor(annotation, x.shape, x.dtype)
        return self._annotated[x]

    def _translate_operator(self, name: str, like: Any, operands: Any, attributes: Any) -> Any:
        op = OPERATORS_BY_NAME[name]
        if self._shards_heads:
            operands = self._split_by_heads(op, operands[0]), *operands[1:]
        described = like if isinstance(like, list) else [like]
        results = [self.builder.declare(result.shape, result.dtype) for result in described]
        spelt = op.spell(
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


def _is_complex(traced: Any) -> bool:
    return isinstance(traced, Tensor) and traced.is_complex()
