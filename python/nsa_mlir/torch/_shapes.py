"""Fake kernels. The size report of a one-op module says what the op's C++ rule would do."""

import ast
import functools
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.fx.experimental.symbolic_shapes import statically_known_true

from .._compiler import report_sizes
from .._error import Error
from ._kernels import OperandType, check_devices, one_op_module, reword
from ._operator import Operator

_OPERATIONS: dict[object, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.And: operator.and_,
    ast.Or: operator.or_,
    "min": torch.sym_min,
    "max": torch.sym_max,
}


def evaluate(formula: str, sizes: Mapping[str, Any]) -> Any:
    """Unlike `eval`, it asks no symbolic size for its value, which would specialise a trace."""

    def visit(node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return sizes[name]
            case ast.UnaryOp(op, operand):
                return (
                    -visit(operand) if isinstance(op, ast.USub) else torch.sym_not(visit(operand))
                )
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return _OPERATIONS[type(op)](visit(left), visit(right))
            case ast.BoolOp(op, operands):
                return functools.reduce(_OPERATIONS[type(op)], map(visit, operands))
            case ast.Call(ast.Name(function), operands):
                return functools.reduce(_OPERATIONS[function], map(visit, operands))
            case ast.IfExp(test, body, orelse):
                condition = visit(test)
                if statically_known_true(condition):
                    return visit(body)
                if statically_known_true(torch.sym_not(condition)):
                    return visit(orelse)
                return torch.sym_ite(condition, visit(body), visit(orelse))
        raise Error(f"cannot evaluate the size formula '{formula}'")

    return visit(ast.parse(formula, mode="eval").body)


@functools.lru_cache(maxsize=1024)
def _report(
    op: Operator, types: tuple[OperandType, ...], attributes: tuple[tuple[str, Any], ...]
) -> Any:
    module = one_op_module(op, types, dict(attributes))
    return report_sizes(module, f"nsa.{op.name}")["functions"]["main"]


def _require(condition: Any, message: str, *sizes: Any) -> None:
    """The message shows the sizes that the trace was started with, as far as it has them."""
    hints = [size.node.hint if isinstance(size, torch.SymInt) else size for size in sizes]
    shown = [size if hint is None else hint for size, hint in zip(sizes, hints, strict=True)]
    torch._check_with(Error, condition, lambda: message.format(*shown))


def _make_data_dependent(bounds: Mapping[str, str | None], sizes: Mapping[str, Any]) -> Any:
    size = torch.library.get_ctx().new_dynamic_size()
    if bounds["min"]:
        torch._check(size >= evaluate(bounds["min"], sizes))
    if bounds["max"]:
        torch._check(size <= evaluate(bounds["max"], sizes))
    return size


def _result_size(formula: str, sizes: Mapping[str, Any]) -> Any:
    """PyTorch guards on whether a new size is 0 or 1, and an export may have no such guard. So
    there, a size that may be counts as data-dependent."""
    size = evaluate(formula, sizes)
    if isinstance(size, int) or formula.isidentifier() or not torch.compiler.is_exporting():
        return size
    if statically_known_true(size >= 2):
        return size
    return torch.library.get_ctx().new_dynamic_size()


def _result_shapes(
    op: Operator, operands: Sequence[Tensor | None], attributes: Mapping[str, Any]
) -> list[list[Any]]:
    sizes: dict[str, Any] = {}
    types: list[OperandType] = []
    shapes = {}
    for operand, tensor in zip(op.operands, operands, strict=False):
        if tensor is None:
            types.append(None)
            continue
        shapes[operand.name] = tensor.shape
        named = {f"{operand.name}_{axis}": size for axis, size in enumerate(tensor.shape)}
        types.append(
            (tensor.dtype, tuple(s if isinstance(s, int) else n for n, s in named.items()))
        )
        sizes |= named
    report = _report(op, tuple(types), tuple(attributes.items()))

    formulas = [
        (name, axis, formula, shape[axis])
        for (name, shape), argument in zip(shapes.items(), report["arguments"], strict=True)
        for axis, formula in enumerate(argument)
    ]
    # A size that follows from values is known already if an operand has it.
    for _, _, formula, size in formulas:
        if formula.isidentifier():
            sizes.setdefault(formula, size)
    for name, bounds in report["data_dependent"].items():
        if name not in sizes and any(name in result for result in report["results"]):
            sizes[name] = _make_data_dependent(bounds, sizes)
    for name, axis, formula, size in formulas:
        wanted = evaluate(formula, sizes)
        message = f"expected dimension {axis} of '{name}' to be {{}}, but found {{}}"
        _require(size == wanted, message, wanted, size)
    for formula in report["requires"]:
        names = [name for name in sizes if name in formula]
        message = f"expected {formula}, but found " + ", ".join(f"{name} = {{}}" for name in names)
        _require(evaluate(formula, sizes), message, *map(sizes.get, names))
    return [[_result_size(formula, sizes) for formula in result] for result in report["results"]]


def run_fake(op: Operator, operands: Sequence[Any], attributes: Mapping[str, Any]) -> list[Tensor]:
    """Results with no data. Like the real ones, they are contiguous."""
    first = operands[0]
    try:
        # Lengths that were a list are on the CPU, even beside meta tensors.
        is_meta = first is not None and first.device.type == "meta"
        checked = [
            t if t is None or t.is_floating_point() or not is_meta else None for t in operands
        ]
        check_devices(op, checked, "meta" if is_meta else "cpu")
        shapes = _result_shapes(op, operands, attributes)
    except Error as error:
        raise reword(op, operands, error) from None
    dtypes = op.result_dtypes(first.dtype)
    return [first.new_empty(s, dtype=dtype) for s, dtype in zip(shapes, dtypes, strict=True)]
