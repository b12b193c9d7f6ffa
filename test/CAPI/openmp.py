# A sanitized library cannot be loaded into a plain program.
# UNSUPPORTED: sanitizers
# REQUIRES: dlpack
# RUN: %python %s %cc
"""A threaded call uses the OpenMP runtime that its host has, and loads no second one."""

import ctypes
import os
import shutil
import sys
import unittest
from pathlib import Path

from nsa_testing.tools import run_tool
from nsa_testing.workspace import WorkspaceTest

COMPILER = sys.argv.pop(1)
HOST = Path(__file__).resolve().parent / "Inputs/openmp_host.py"
LLVM = Path(run_tool("llvm-config", "--libdir").strip(), "libomp.so").resolve()
# It comes with libgcc, which every compiler needs.
GNU = Path(run_tool(COMPILER, "-print-file-name=libgomp.so.1").strip()).resolve()


class OpenMPTest(WorkspaceTest):
    def runtimes_after(self, *steps):
        plain = {k: v for k, v in os.environ.items() if not k.startswith(("OMP_", "KMP_"))}
        printed = self.succeeds(sys.executable, HOST, *steps, env=plain)
        return [Path(line) for line in printed.splitlines() if line]

    def check_host_with(self, runtime, name):
        """A package brings a copy of its own, which it loads privately."""
        copy = Path(shutil.copy(runtime, name)).resolve()
        for steps in ([copy, "nsa", "call", "team", "call"], ["nsa", copy, "call"]):
            with self.subTest(steps=steps):
                self.assertEqual(self.runtimes_after(*steps), [copy])

    def test_loading_the_library_loads_no_runtime(self):
        self.assertEqual(self.runtimes_after("nsa"), [])

    def test_host_without_a_runtime(self):
        self.assertEqual(self.runtimes_after("nsa", "call"), [LLVM])

    def test_host_with_llvm_runtime(self):
        self.check_host_with(LLVM, "libomp.so")

    def test_host_with_gnu_runtime(self):
        self.assertFalse(hasattr(ctypes.CDLL(GNU), "__kmpc_fork_call"), f"{GNU} is not GNU's")
        self.check_host_with(GNU, "libgomp-a1b2c3d4.so.1")

    def test_fork_of_a_host_whose_gnu_threads_have_run(self):
        self.assertEqual(self.runtimes_after(GNU, "nsa", "fork"), [GNU])

    def test_host_that_loads_gnu_runtime_after_a_call(self):
        """It is too late to share one, but both must work."""
        copy = Path(shutil.copy(GNU, ".")).resolve()
        self.assertIn(copy, self.runtimes_after("nsa", "call", copy, "call"))


unittest.main()
