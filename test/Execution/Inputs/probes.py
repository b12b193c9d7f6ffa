"""Packs many small integer computations into one module, and checks them in one run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from nsa_testing.tensors import I64, Tensor
from nsa_testing.tools import nsa_run

CPU = ()
ASCEND = ("--target=ascend910b",)
WIDTHS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "index": 64}
MOST_REPORTS = 60
HASH_FACTOR = 1_000_003


def unsigned(value: int, width: int) -> int:
    return value % 2**width


def signed(value: int, width: int = 64) -> int:
    return unsigned(value + 2 ** (width - 1), width) - 2 ** (width - 1)


def edges(width: int) -> list[int]:
    """The ends of the signed and unsigned ranges, and a few values between."""
    low = -(2 ** (width - 1))
    values = [low, low + 1, -7, -1, 0, 1, 2, width - 1, -low - 1]
    if width == 64:
        values += [-(2**31), 2**32 + 1]
    return sorted({signed(value, width) for value in values})


def digest(values: Sequence[int]) -> int:
    total = 0
    for value in values:
        total = signed(total * HASH_FACTOR + value)
    return total


class Body:
    """Code that computes an i64 from the i64 values %a, %b and %c."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.constants: dict[tuple[int, str], str] = {}

    def op(self, text: str, results: int = 1) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name}{f':{results}' if results > 1 else ''} = {text}")
        return name

    def constant(self, value: int, type_: str) -> str:
        key = (signed(value, WIDTHS[type_]), type_)
        if key not in self.constants:
            self.constants[key] = self.op(f"arith.constant {key[0]} : {type_}")
        return self.constants[key]

    def narrow(self, value: str, type_: str) -> str:
        return value if type_ == "i64" else self.op(narrowing(value, type_))

    def widen(self, value: str, type_: str) -> str:
        return value if type_ == "i64" else self.op(widening(value, type_))

    def digest(self, values: Sequence[str]) -> str:
        total, *rest = values
        for value in rest:
            scaled = self.op(f"arith.muli {total}, {self.constant(HASH_FACTOR, 'i64')} : i64")
            total = self.op(f"arith.addi {scaled}, {value} : i64")
        return total

    def returning(self, value: str) -> str:
        return "\n".join([*self.lines, f"scf.yield {value} : i64"])


def narrowing(value: str, type_: str) -> str:
    if type_ == "i64":
        return f"arith.ori {value}, {value} : i64"
    return f"arith.{'index_cast' if type_ == 'index' else 'trunci'} {value} : i64 to {type_}"


def widening(value: str, type_: str) -> str:
    if type_ == "i64":
        return f"arith.ori {value}, {value} : i64"
    return f"arith.{'index_cast' if type_ == 'index' else 'extsi'} {value} : {type_} to i64"


@dataclass(frozen=True)
class Probe:
    """`code` yields an i64; `rows` maps up to three operands to the right result."""

    label: str
    code: str
    rows: dict[tuple[int, ...], int]
    functions: str = ""


# A row of the table: probe, a, b, c, the right result, the first row of the next probe.
SEARCH = """
func.func private @next_wrong(%table: !table, %start: index) -> (index, i64, index) {
  COLUMNS
  %rows = tensor.dim %table, %k0 : !table
  %end:3 = scf.while (%row = %start) : (index) -> (index, i64, index) {
    %last = arith.subi %rows, %k1 : index
    %at = arith.minsi %row, %last : index
    READS
    %probe = arith.index_cast %t0 : i64 to index
    %found = func.call @probe(%probe, %t1, %t2, %t3) : (index, i64, i64, i64) -> i64
    %is_right = arith.cmpi eq, %found, %t4 : i64
    %resume = arith.index_cast %t5 : i64 to index
    scf.condition(%is_right) %at, %found, %resume : index, i64, index
  } do {
  ^bb0(%row: index, %found: i64, %resume: index):
    %next = arith.addi %row, %k1 : index
    scf.yield %next : index
  }
  return %end#0, %end#1, %end#2 : index, i64, index
}"""


def module(probes: Sequence[Probe]) -> str:
    """Ascend cannot write single elements, so the module returns only its wrong rows."""
    columns = "\n".join(f"%k{i} = arith.constant {i} : index" for i in range(6))
    reads = "\n".join(f"%t{i} = tensor.extract %table[%at, %k{i}] : !table" for i in range(6))
    cases = "\n".join(f"case {i} {{\n{probe.code}\n}}" for i, probe in enumerate(probes))
    calls, reports, start = [], [], "%first"
    for i in range(MOST_REPORTS):
        calls += [
            f"%w{i}:3 = call @next_wrong(%table, {start}) : (!table, index) -> (index, i64, index)",
            f"%row{i} = arith.index_cast %w{i}#0 : index to i64",
        ]
        reports += [f"%row{i}", f"%w{i}#1"]
        start = f"%w{i}#2"
    return "\n".join(
        [
            "!table = tensor<?x6xi64>",
            f"!reports = tensor<{MOST_REPORTS}x2xi64>",
            *(probe.functions for probe in probes if probe.functions),
            "func.func private @probe(%probe: index, %a: i64, %b: i64, %c: i64) -> i64 {",
            f"%result = scf.index_switch %probe -> i64\n{cases}",
            "default { scf.yield %a : i64 }\nreturn %result : i64\n}",
            SEARCH.replace("COLUMNS", columns).replace("READS", reads),
            "func.func @main(%table: !table) -> !reports {",
            "%first = arith.constant 0 : index",
            *calls,
            f"%reports = tensor.from_elements {', '.join(reports)} : !reports",
            "return %reports : !reports\n}",
        ]
    )


def check(probes: Sequence[Probe], flags: Sequence[str]) -> None:
    """Fails with the first wrong row of each probe."""
    probes = [probe for probe in probes if probe.rows]
    table = []
    for number, probe in enumerate(probes):
        end = len(table) + len(probe.rows)
        for operands, right in probe.rows.items():
            row = (number, *(*operands, 0, 0, 0)[:3], right, end)
            table.append([signed(int(entry)) for entry in row])
    # This row is always wrong, which ends the search and shows that it works.
    last = len(table)
    table.append([len(probes), 1, 0, 0, 2, last])
    (reports,) = nsa_run(module(probes), [Tensor.of(I64, table)], [I64], *flags)
    faults = []
    for row, found in reports.values.tolist():
        if (row, found) != (last, 1):
            number, a, b, c, right, _ = table[row]
            faults.append(f"{probes[number].label} ({a}, {b}, {c}): {found}, not {right}")
    if faults:
        raise AssertionError("wrong results:\n" + "\n".join(faults))
