# RUN: %python %s ToolsTest
# RUN: %if dlpack %{ %if !sanitizers %{ %python %s LibraryTest %} %}
"""Nesting beyond the limit is a located error, and nesting within it kills nothing."""

import subprocess
import sys
import unittest
from pathlib import Path

from nsa_testing.workspace import WorkspaceTest

LIMIT = 1000
REFUSAL = f"nest deeper than the limit of {LIMIT}"
TOOLS = {
    "nsa-opt": ["nsa-opt", "model.mlir"],
    "nsa-translate": ["nsa-translate", "--ascend-to-cpp", "model.mlir"],
    "nsa-run": ["nsa-run", "model.mlir", "--input=i8=1", "--expect=i32=7"],
}
HOST = """
import concurrent.futures, os, pathlib, sys, threading
sys.path.append(os.environ["NSA_SOURCE_DIR"] + "/examples/embedding")
import numpy, numpy_host

threading.stack_size(int(sys.argv[1]) << 20)
library = os.environ["NSA_BINARY_DIR"] + "/lib/libNSACAPI.so"
source = pathlib.Path("model.mlir").read_bytes()
compiled = concurrent.futures.ThreadPoolExecutor().submit(numpy_host.Executable, library, source)
try:
    assert compiled.result()(numpy.array(1, "i1")) == [7]
except RuntimeError as error:
    sys.exit(str(error))
"""


def function(body="", attribute="unit"):
    return (
        f"func.func @main(%byte: i8) -> i32 attributes {{test.deep = {attribute}}} {{\n"
        "%c = arith.trunci %byte : i8 to i1\n"
        f"%seven = arith.constant 7 : i32\n{body}return %seven : i32\n}}\n"
    )


def branches(depth):
    return function("scf.if %c {\n" * depth + 'cf.assert %c, "no"\n' + "}\n" * depth)


def brackets(opening, core, closing):
    return lambda depth: function(attribute=opening * depth + core + closing * depth)


def aliases(depth):
    chain = "".join(f"#a{level + 1} = [#a{level}]\n" for level in range(depth))
    return f"#a0 = []\n{chain}{function(attribute=f'#a{depth}')}"


def call_sites(depth):
    chain = "".join(f'#l{level + 1} = loc(callsite(#l{level} at "f"))\n' for level in range(depth))
    return f'#l0 = loc("op")\n{chain}' + function(f'cf.assert %c, "no" loc(#l{depth})\n')


def signs(depth):
    return function(attribute=f"affine_map<(i) -> ({'-' * depth}i)>")


def host(stack_mib=8):
    return [sys.executable, "-c", HOST, str(stack_mib)]


SHAPES = {
    "regions": branches,
    "arrays": brackets("[", "", "]"),
    "dictionaries": brackets("{a = ", "1", "}"),
    "types": brackets("tuple<", "i1", ">"),
    "function types": brackets("() -> (", "i1", ")"),
}


class NestingTest(WorkspaceTest):
    def check_limit(self, command):
        for name, shape in SHAPES.items():
            with self.subTest(name, command=command[0]):
                Path("model.mlir").write_text(shape(10 * LIMIT))
                _, stderr = self.run_command(command, 1)
                self.assertRegex(stderr, rf"^\S+:\d+:\d+: error: .*{REFUSAL}\n$")

    def check_survival(self, command):
        done = subprocess.run(command, capture_output=True, timeout=300, check=False)
        self.assertEqual(done.returncode, int(b"error: " in done.stderr), done.stderr[:300])

    def check_depth_without_brackets(self, command):
        for shape in (aliases, call_sites, signs):
            with self.subTest(shape.__name__, command=command[0]):
                Path("model.mlir").write_text(shape(100 * LIMIT))
                self.check_survival(command)


class ToolsTest(NestingTest):
    def test_depth_without_brackets(self):
        for command in TOOLS.values():
            self.check_depth_without_brackets(command)

    def test_bytecode(self):
        Path("text.mlir").write_text(branches(LIMIT + 5))
        self.succeeds("mlir-opt", "text.mlir", "--emit-bytecode", "-o", "model.mlir")
        for command in TOOLS.values():
            self.fails(command, "model.mlir: error: ", REFUSAL)

    def test_far_beyond_the_limit(self):
        for command in TOOLS.values():
            self.check_limit(command)

    def test_the_limit_is_exact(self):
        # The dictionary of attributes is one level.
        Path("model.mlir").write_text(SHAPES["arrays"](LIMIT))
        self.fails(TOOLS["nsa-opt"], REFUSAL)
        Path("model.mlir").write_text(SHAPES["arrays"](LIMIT - 1))
        self.succeeds(*TOOLS["nsa-opt"])

    def test_just_within_the_limit(self):
        for name, shape in SHAPES.items():
            with self.subTest(name):
                Path("model.mlir").write_text(shape(LIMIT - 5))
                self.succeeds(*TOOLS["nsa-opt"], "--nsa-infer-shapes")
                self.succeeds(*TOOLS["nsa-run"])

    def test_regions_within_the_limit_on_a_chip(self):
        Path("model.mlir").write_text(branches(LIMIT - 5))
        self.succeeds(*TOOLS["nsa-opt"], "--nsa-to-ascend-pipeline=soc=ascend950", "-o=model.mlir")
        self.assertIn("nsa_ascend_main(", self.succeeds(*TOOLS["nsa-translate"]))

    def test_depth_after_a_string(self):
        for text in ('""', '"a"', r'"\\"', r'"\""'):
            Path("model.mlir").write_text(f"#text = {text}\n{branches(2 * LIMIT)}")
            self.fails(TOOLS["nsa-opt"], REFUSAL)

    def test_brackets_that_do_not_nest(self):
        many = "([{<" * LIMIT
        sets = ", ".join(["affine_set<(i) : (i <= 5)>"] * 2 * LIMIT)
        Path("model.mlir").write_text(function(f"// {many}\n", f'["\\\\", "\\"{many}", {sets}]'))
        self.succeeds(*TOOLS["nsa-run"])


class LibraryTest(NestingTest):
    def test_far_beyond_the_limit(self):
        self.check_limit(host())

    def test_just_within_the_limit(self):
        Path("model.mlir").write_text(branches(LIMIT - 5))
        self.succeeds(*host())

    def test_thread_with_a_small_stack(self):
        Path("model.mlir").write_text(branches(LIMIT - 5))
        self.check_survival(host(stack_mib=2))

    def test_depth_without_brackets(self):
        self.check_depth_without_brackets(host())


unittest.main()
