# RUN: %python %s %nsa_source_dir/bench
"""Deep call chains and loop nests end, within the stack, and keep their reports short."""

import importlib
import sys

from nsa_testing.tools import ToolError, nsa_opt

sys.path.append(sys.argv[1])
modules = importlib.import_module("inference")


def infer(text):
    return nsa_opt(text, "--nsa-infer-shapes", "--mlir-disable-threading")


calls = infer("\n".join(modules.call_chain(10_000)))
assert calls.count("func.func") == 10_001
assert calls.count(") -> tensor<64x4x32xf32> {") == 10_001

loops = infer("\n".join(modules.nested_loops(200)))
assert loops.count("-> (tensor<?x4x32xf32>)") == 200

try:
    chain = "\n".join(modules.call_chain(1000))
    infer(chain.replace("nsa.gelu_grad_v2 %v0, %v0", "nsa.fill_diagonal_v2 %v0, %v0"))
except ToolError as error:
    assert error.stderr.count("note:") == 6, error.stderr
    assert "(995 more steps follow)" in error.stderr, error.stderr
    assert "comes from argument #0 of @main" in error.stderr, error.stderr
else:
    raise AssertionError("the contradiction went unreported")
