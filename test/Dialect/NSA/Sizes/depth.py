# RUN: %python %s
"""Formulas do not grow with a model's depth, and calls that multiply take no exponential time."""

import json

from nsa_testing.tools import run_tool

M = "tensor<?x?xf32>"
LAYER = f"""func.func private @f0(%x: {M}, %bias: {M}) -> {M} {{
  %y = nsa.gelu_grad_v2 %bias, %x : ({M}, {M}) -> {M}
  %z = nsa.gelu_grad_v2 %y, %x : ({M}, {M}) -> {M}
  return %z : {M}
}}"""


def chain(name, callee, count):
    calls = "".join(
        f"%x{i + 1} = call @{callee}(%x{i}, %bias) : ({M}, {M}) -> {M}\n" for i in range(count)
    )
    return f"func.func {name}(%x0: {M}, %bias: {M}) -> {M} {{\n{calls}return %x{count} : {M}\n}}"


def report(*functions):
    text = run_tool("nsa-translate", "--report-sizes", "--json", stdin="\n".join(functions))
    return json.loads(text)["functions"]["main"]


shallow, deep = (report(LAYER, chain("@main", "f0", layers)) for layers in (3, 100))
assert shallow == deep and not deep["data_dependent"], (shallow, deep)

tower = [chain(f"private @f{i + 1}", f"f{i}", 2) for i in range(60)]
assert len(report(LAYER, *tower, chain("@main", "f60", 1))["results"][0]) == 2
