# RUN: %python %s
"""A symbol of any name works, or gets a located error."""

import unittest
from pathlib import Path

from nsa_testing.workspace import WorkspaceTest

# Odd bytes, and names that the generated code has uses for.
NAMES = [b"\x01a", b"\xff\xfe", b'a "b"\n\\', b"%s%n{}", b"a@b", b"x" * 5000, b"llvm.trap"]
NAMES += [b"malloc", b"free", b"aligned_alloc", b"snprintf", b"nsa_main", b"__kmpc_fork_call"]
TARGETS = ["--target=cpu", "--target=ascend950"]
FILL = "nsa.fill_diagonal_v2 %x, %v : (!m, !v) -> !m"
RUN = ["nsa-run", "model.mlir", "--input=2x2xi32=1,2,3,4", "--input=i32=9"]
RUN += ["--expect=2x2xi32=9,2,3,9"]


def symbol(name):
    return '@"' + "".join(f"\\{byte:02X}" for byte in name) + '"'


def write_chain(first, *callees):
    """Each function calls the next, and the last one fills a diagonal."""
    heads = [symbol(first), *(f"private {symbol(name)}" for name in callees)]
    ops = [*(f"call {symbol(name)}(%x, %v) : (!m, !v) -> !m" for name in callees), FILL]
    Path("model.mlir").write_text(
        "!m = tensor<2x2xi32>\n!v = tensor<i32>\n"
        + "".join(
            f"func.func {head}(%x: !m, %v: !v) -> !m attributes {{no_inline}} {{\n"
            f"  %y = {op}\n  return %y : !m\n}}\n"
            for head, op in zip(heads, ops, strict=True)
        )
    )


class SymbolsTest(WorkspaceTest):
    def test_private_functions(self):
        write_chain(b"main", *NAMES, b"a\0b", b"a\0c", b"a")
        for target in TARGETS:
            with self.subTest(target):
                self.succeeds(*RUN, target)

    def test_public_function(self):
        for name in NAMES:
            with self.subTest(name[:20]):
                write_chain(name)
                self.succeeds(*RUN, b"--function=" + name)

    def test_public_function_on_a_chip(self):
        write_chain(b"\0".join(NAMES))
        self.succeeds(*RUN, TARGETS[1])

    def test_zero_byte_in_an_entry(self):
        for name in (b"a\0b", b"\0"):
            write_chain(name)
            for command in (
                RUN,
                ["nsa-run", "model.mlir", "--emit-object=model.o"],
                ["nsa-opt", "model.mlir", "--nsa-to-llvm-pipeline"],
            ):
                with self.subTest(name, command=command):
                    self.fails(command, "model.mlir:3:1: error: ", "zero byte")


unittest.main()
