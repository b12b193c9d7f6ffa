"""Straight-line programs of nsa ops that can print and check themselves."""

from __future__ import annotations

import enum
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .accuracy import Bits, Expectation
from .attention_ops import AttentionOp
from .ops import Op
from .tensors import Tensor, tensor_type


class Typing(enum.Enum):
    """How much of each shape a program's text gives away."""

    STATIC = "every size"
    UNRANKED = "nothing: the runner specialises the function"
    DYNAMIC = "only the rank"
    MIXED = "a random half of the sizes"


@dataclass(frozen=True, eq=False)
class Value:
    """An SSA value, with the reference's idea of its contents."""

    name: str
    tensor: Tensor


@dataclass(frozen=True)
class Step:
    op: Op
    operands: list[Value]
    results: list[Value]
    # What the reference expects, given its own idea of the operands.
    expected: list[Expectation]

    def __str__(self) -> str:
        types = ", ".join(operand.tensor.type for operand in self.operands)
        return f"{self.results[0].name} = {self.op} of {types}"


@dataclass(frozen=True)
class Constant:
    """Marks an operand that stands in the program's text, not among its inputs."""

    tensor: Tensor


Operand = Tensor | Constant | Value
Case = tuple[Op, Sequence[Operand]]


def contents(operand: Operand) -> Tensor:
    return operand if isinstance(operand, Tensor) else operand.tensor


def expect(op: Op, operands: Iterable[Tensor]) -> list[Expectation]:
    with np.errstate(invalid="ignore", over="ignore"):
        return op.expect(*operands)


def _join(items: Iterable[str]) -> str:
    return ", ".join(items)


def spell(op: Op, operands: Sequence[str]) -> str:
    """An op's text between its results and its type."""
    listed = op.operand_list(operands) if isinstance(op, AttentionOp) else _join(operands)
    return f"{op.name} {listed} {op.clauses()}"


def one_op_module(
    op: str,
    operands: Sequence[str],
    results: Sequence[str],
    splats: Mapping[str, float] | None = None,
) -> str:
    """`@main` with one op, valid or not, whose location is layer.py:41:7.

    `op` is its name and clauses. Its operands are the arguments `in0`, `in1` and so
    on, except those to which `splats` gives a value.
    """
    name, _, clauses = op.partition(" ")
    types, splats = {f"in{i}": type_ for i, type_ in enumerate(operands)}, splats or {}
    arguments = _join(f"%{n}: {type_}" for n, type_ in types.items() if n not in splats)
    outputs = _join(f"%out{i}" for i in range(len(results)))
    return (
        f"func.func @main({arguments}) -> ({_join(results)}) {{\n"
        + "".join(f"  %{n} = arith.constant dense<{v}> : {types[n]}\n" for n, v in splats.items())
        + f"  {outputs} = nsa.{name.removeprefix('nsa.')} {_join(f'%{n}' for n in types)} {clauses}"
        f' : ({_join(operands)}) -> ({_join(results)}) loc("layer.py":41:7)\n'
        f"  return {outputs} : {_join(results)}\n}}\n"
    )


def tensor_op_module(op: str, operands: str, results: str, **splats: float) -> str:
    """The same, with the types as words such as `?x4xf32`. in0=1.0 makes a constant."""
    tensors = ([f"tensor<{type_}>" for type_ in types.split()] for types in (operands, results))
    return one_op_module(op, *tensors, splats)


class Program:
    """One function, `@main`. Packing many ops into it saves starting a tool."""

    def __init__(self, cases: Iterable[Case] = (), seed: int = 0) -> None:
        """`seed` picks the sizes that `Typing.MIXED` gives away."""
        self.seed = seed
        self.inputs: list[Value] = []
        self.constants: list[Value] = []
        self.steps: list[Step] = []
        self.outputs: list[Value] = []
        for op, operands in cases:
            self.add(op, *operands)

    def _value(self, operand: Operand) -> Value:
        if isinstance(operand, Value):
            return operand
        if isinstance(operand, Constant):
            self.constants.append(Value(f"%c{len(self.constants)}", operand.tensor))
            return self.constants[-1]
        self.inputs.append(Value(f"%in{len(self.inputs)}", operand))
        return self.inputs[-1]

    def add(self, op: Op, *operands: Operand, hide_copies: bool = False) -> list[Value]:
        """Appends an op and returns its results from the function.

        A copied result is known without seeing it, so `hide_copies` may leave it
        as an intermediate.
        """
        values = [self._value(operand) for operand in operands]
        step = Step(op, values, [], expect(op, map(contents, operands)))
        for i, expected in enumerate(step.expected):
            step.results.append(Value(f"%r{len(self.steps)}_{i}", expected.nearest))
            if not (hide_copies and isinstance(expected, Bits)):
                self.outputs.append(step.results[-1])
        self.steps.append(step)
        return step.results

    def types(self, typing: Typing) -> dict[Value, str]:
        coin = random.Random(self.seed)

        def declare(tensor: Tensor) -> str:
            if typing is Typing.UNRANKED:
                return tensor_type(None, tensor.element)
            known = {Typing.STATIC: 1, Typing.MIXED: 0.5, Typing.DYNAMIC: 0}[typing]
            sizes = [str(s) if coin.random() < known else "?" for s in tensor.shape]
            return tensor_type(sizes, tensor.element)

        results = [result for step in self.steps for result in step.results]
        types = {value: declare(value.tensor) for value in self.inputs + results}
        return types | {value: value.tensor.type for value in self.constants}

    def text(self, typing: Typing) -> str:
        """The module. Ops that are alike and wholly dynamic share one function."""
        types = self.types(typing)
        shared: dict[tuple[Op, str], str] = {}
        functions: list[str] = []

        def function(head: str, inputs: list[Value], body: list[str], results: list[Value]) -> None:
            arguments = _join(f"{value.name}: {types[value]}" for value in inputs)
            result_types = _join(types[value] for value in results)
            names = _join(value.name for value in results)
            lines = [*body, f"return {names} : {result_types}" if names else "return"]
            functions.append(
                f"func.func {head}({arguments}) -> ({result_types}) {{\n"
                + "".join(f"  {line}\n" for line in lines)
                + "}\n"
            )

        body = [
            f"{value.name} = arith.constant {value.tensor.literal()} : {types[value]}"
            for value in self.constants
        ]
        for step in self.steps:
            results = _join(value.name for value in step.results)
            operands = _join(value.name for value in step.operands)
            signature = (
                f"({_join(types[value] for value in step.operands)}) -> "
                f"({_join(types[value] for value in step.results)})"
            )
            line = f"{results} = {spell(step.op, [v.name for v in step.operands])} : {signature}"
            distinct = len(set(step.operands) - set(self.constants))
            if typing is Typing.DYNAMIC and distinct == len(step.operands):
                key = (step.op, signature)
                if key not in shared:
                    shared[key] = f"@op{len(shared)}"
                    function(f"private {shared[key]}", step.operands, [line], step.results)
                line = f"{results} = func.call {shared[key]}({operands}) : {signature}"
            body.append(line)
        function("@main", self.inputs, body, self.outputs)
        return "".join(functions)

    def check(self, outputs: Sequence[Tensor]) -> None:
        """Holds each op to the contract, given the operands that it really saw."""
        returned = dict(zip(self.outputs, outputs, strict=True))
        seen = {value: value.tensor for value in self.inputs + self.constants}
        faults = []
        for step in self.steps:
            expectations = step.expected
            if any(seen[value] is not value.tensor for value in step.operands):
                expectations = expect(step.op, (seen[value] for value in step.operands))
            for result, expected in zip(step.results, expectations, strict=True):
                seen[result] = returned.get(result) or expected.nearest
                try:
                    expected.check(seen[result])
                except AssertionError as fault:
                    faults.append(f"{result.name} of {step}: {fault}")
        if faults:
            raise AssertionError("\n".join(faults))
