# RUN: %python %s
"""Each op of the dialects that the manual lists runs, or is refused as the manual says."""

import re
from pathlib import Path

import numpy as np
from nsa_testing.tensors import F16, Tensor
from nsa_testing.tools import run_tool
from nsa_testing.upstream_ops import arith, control_flow, index, linalg, math, tensor
from nsa_testing.upstream_ops.case import Mode, case, floats
from nsa_testing.upstream_ops.harness import in_one_mode, located_error, main

DIALECTS = ("Arith", "Math", "Index", "Tensor", "Linalg", "SCF", "ControlFlow")
MANUAL = Path(__file__).resolve().parents[2] / "docs" / "cpu.md"
CASES = [
    each for table in (arith, math, index, tensor, linalg, control_flow) for each in table.CASES
]


def winograd(kind, shape, result):
    op = f"linalg.winograd_{kind}_transform"
    body = f"%r = {op} fmr(F_2_3) ins(%x : $x) outs(%out : $out) -> $out"
    return case(op, body, {"x": floats(*shape), "out": floats(*result)}, r=np.zeros(result))


def scaling(op, x, result):
    return case(op, f"%r = {op} %x, %scale : $x, $scale to $r", {"x": x, "scale": x}, r=result)


REFUSED = [
    winograd("filter", (2, 3, 3, 5), (4, 4, 5, 2)),
    winograd("input", (2, 4, 4, 5), (4, 4, 1, 1, 2, 5)),
    winograd("output", (4, 4, 1, 1, 2, 3), (2, 2, 2, 3)),
    scaling("arith.scaling_extf", Tensor.of(F16, floats(4)), floats(4)),
    scaling("arith.scaling_truncf", floats(4), Tensor.of(F16, floats(4))),
]


def declared_ops(dialect):
    """The ops that MLIR's installed headers declare."""
    folder = Path(run_tool("llvm-config", "--includedir").strip(), "mlir/Dialect", dialect, "IR")
    text = "".join(header.read_text() for header in folder.glob("*.h.inc"))
    ops = set(re.findall(r'getOperationName\(\) \{\s*return [\w:]*\("([\w.]+)"', text))
    assert ops, f"no op is declared in {folder}"
    return ops


def faults_of_the_list():
    tested = {op for each in CASES for op in re.findall(r"\w+\.[\w.]+", each.body)}
    refused = {each.op for each in REFUSED}
    for dialect in DIALECTS:
        for op in sorted(declared_ops(dialect) - tested - refused):
            yield f"{op}: no case runs it, and it is not listed as refused"
    for each in REFUSED:
        if each.op not in MANUAL.read_text():
            yield f"{each.op}: it is refused, but {MANUAL.name} does not name it"
        try:
            if each.op not in (message := located_error(each, Mode.STATIC)):
                yield f"{each.op}: the refusal does not name it: {message}"
        except AssertionError as error:
            yield f"{each.op}: {error}"


main(__doc__, [in_one_mode(each) for each in CASES], coverage=faults_of_the_list())
