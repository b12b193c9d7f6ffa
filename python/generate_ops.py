"""Writes nsa_mlir/torch/_ops.py: a description and a typed function for each op of the dialect.

Usage: generate_ops.py RECORDS.json OUTPUT.py, where the records are from `llvm-tblgen --dump-json`.
"""

import json
import sys
import textwrap
from pathlib import Path
from typing import Any

Record = dict[str, Any]

HEADER = '''"""The ops of the nsa dialect. Generated from their TableGen records."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor

from ._operator import Attribute, Operand, Operator, Result, as_tensor
'''

# By the summary of their constraint. Any other result has the type of the first operand.
RESULT_TYPES = {
    "tensor of 32-bit float values": "torch.float32",
    "tensor of 32-bit signless integer values": "torch.int32",
}
ATTRIBUTE_TYPES = {
    "::mlir::IntegerAttr": "int",
    "::mlir::FloatAttr": "float",
    "::mlir::UnitAttr": "bool",
}


class Generator:
    def __init__(self, records: Record) -> None:
        self.records = records

    def follow(self, reference: Record) -> Record:
        return dict(self.records[reference["def"]])

    def members(self, dag: Record) -> list[tuple[str, Record]]:
        return [(name, self.follow(reference)) for reference, name in dag["args"]]

    def operand(self, name: str, record: Record, has_keyword: bool) -> tuple[str, str, str]:
        """Its description, its parameter, and the argument that passes it on."""
        constraint = self.follow(record["constraint"])
        is_optional = "Optional" in constraint["!superclasses"]
        kind = (self.follow(constraint["baseType"]) if is_optional else constraint)["!name"]
        type_, argument = "Tensor", name
        if kind in ("NSA_IntegerList", "NSA_IndexTensor"):
            entry = "int" if kind == "NSA_IntegerList" else "Sequence[int]"
            type_, argument = f"Tensor | Sequence[{entry}]", f"as_tensor({name!r}, {name})"
        elif record["summary"].startswith("one element"):
            type_, argument = "Tensor | float", f"as_tensor({name!r}, {name}, like=x)"
        return (
            f"Operand({name!r}, is_optional={is_optional}, "
            f"is_float={kind == 'NSA_FloatTensor'}, has_keyword={has_keyword})",
            f"{name}: {type_}" + " | None = None" * is_optional,
            argument,
        )

    def attribute(self, name: str, record: Record) -> tuple[str, str]:
        """Its description and its parameter."""
        base = self.follow(record["baseAttr"]) if record.get("baseAttr") else record
        default, choices = record["defaultValue"], []
        if "enum" in base:
            cases = [self.follow(case) for case in self.follow(base["enum"])["enumerants"]]
            spellings = {case["symbol"]: case["str"] for case in cases}
            choices = list(spellings.values())
            default = default and repr(spellings[default.rpartition("::")[2]])
            kind, type_ = "str", f"Literal{choices}"
        else:
            kind = type_ = ATTRIBUTE_TYPES[base["storageType"].strip()]
        if kind == "bool":
            default = "False"
        elif "OptionalAttr" in record["!superclasses"]:
            default, type_ = "None", type_ + " | None"
        return (
            f"Attribute({name!r}, {kind}, {default or '...'}, {tuple(choices)})",
            f"{name}: {type_}" + (f" = {default}" if default else ""),
        )

    def operator(self, op: Record) -> tuple[str, str]:
        """Its description and its function."""
        name, syntax = op["opName"], op["assemblyFormat"]
        arguments, results = self.members(op["arguments"]), self.members(op["results"])
        tensors = [(n, r) for n, r in arguments if "Arg" in r["!superclasses"]]
        clauses = [(n, r) for n, r in arguments if "Attr" in r["!superclasses"]]
        operands = [self.operand(n, r, f"`{n}` `(`" in syntax) for n, r in tensors]
        attributes = [self.attribute(n, r) for n, r in clauses]
        described_results = [
            f"Result({n!r}, {RESULT_TYPES.get(self.follow(r['constraint'])['summary'])})"
            for n, r in results
        ]
        description = call(
            "Operator",
            repr(name),
            call("", *(operand[0] for operand in operands)),
            call("", *(attribute[0] for attribute in attributes)),
            call("", *described_results),
            f"has_heads={any(', N, D]' in r['summary'] for _, r in tensors)}",
            f"is_pointwise={any(trait['def'] == 'NSA_Pointwise' for trait in op['traits'])}",
        )

        parameters = [operand[1] for operand in operands]
        parameters += ["*"] * bool(attributes) + [attribute[1] for attribute in attributes]
        returned = (
            "Tensor" if len(results) == 1 else f"tuple[{', '.join(['Tensor'] * len(results))}]"
        )
        passed = [operand[2] for operand in operands] + [f"{n}={n}" for n, _ in clauses]
        body = "\n".join(
            [
                f'"""{docstring(op, tensors, results)}"""',
                f"results: {returned} = " + call(f"torch.ops.nsa.{name}.default", *passed),
                "return results",
            ]
        )
        return description, f"def {call(name, *parameters)} -> {returned}:\n{indent(body)}\n"


def indent(text: str) -> str:
    return textwrap.indent(text, "    ")


def call(function: str, *arguments: str) -> str:
    return f"{function}(\n" + "".join(indent(f"{argument},\n") for argument in arguments) + ")"


def docstring(op: Record, *groups: list[tuple[str, Record]]) -> str:
    # The example is in MLIR.
    prose = textwrap.dedent(op["description"]).partition("\nExample")[0].strip()
    text = f"{op['summary']}.\n\n{prose}\n"
    for title, members in zip(("Args", "Returns"), groups, strict=True):
        text += f"\n{title}:\n" + "".join(f"    {n}: {r['summary']}\n" for n, r in members)
    return text


def main(records_path: Path, output: Path) -> None:
    records = json.loads(records_path.read_text())
    ops = [records[name] for name in records["!instanceof"]["NSA_Operator"]]
    descriptions, functions = zip(*map(Generator(records).operator, ops), strict=True)
    names = [op["opName"] for op in ops]
    tables = f"__all__ = {names}\n\nOPERATORS = {call('', *descriptions)}\n"
    output.write_text("\n\n".join([HEADER, tables, *functions]))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
