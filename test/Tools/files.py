# RUN: %python %s
"""Every tool reads IR as editors save it, and never damages an existing output."""

import resource
import stat
import unittest
from pathlib import Path

from nsa_testing.workspace import WorkspaceTest

MODULE = """func.func @main() -> tensor<4000xi32> {
  %0 = arith.constant dense<7> : tensor<4000xi32>
  return %0 : tensor<4000xi32>
}
"""
WRITERS = {
    "nsa-opt": ["nsa-opt", "model.mlir", "-o"],
    "nsa-run": ["nsa-run", "model.mlir", "--output"],
    "object file": ["nsa-run", "model.mlir", "--emit-object"],
}


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))


class FilesTest(WorkspaceTest):
    def setUp(self):
        super().setUp()
        Path("model.mlir").write_text(MODULE)

    def test_encodings(self):
        for tool in ("nsa-opt", "nsa-run"):
            clean = self.succeeds(tool, "model.mlir")
            for encoding in ("utf-8", "utf-8-sig", "utf-16"):
                with self.subTest(tool=tool, encoding=encoding):
                    Path("saved.mlir").write_text(f"// é\n{MODULE}", encoding, newline="\r\n")
                    self.assertEqual(self.succeeds(tool, "saved.mlir"), clean)

    def test_missing_input(self):
        for tool in ("nsa-opt", "nsa-run"):
            self.fails([tool, "absent.mlir"], "'absent.mlir'", "No such file")
            self.fails([tool, "."], "'.'", "Is a directory")

    def test_empty_input(self):
        for contents in (b"", b"\xef\xbb\xbf"):
            Path("empty.mlir").write_bytes(contents)
            for flags in ([], ["--target=ascend950"], ["--emit-object=out"]):
                self.fails(["nsa-run", "empty.mlir", *flags], "'empty.mlir' is empty")
            # As for mlir-opt, it is a module without ops.
            self.assertEqual(self.succeeds("nsa-opt", "empty.mlir").split(), ["module", "{", "}"])

    def test_failed_writes(self):
        for name, command in WRITERS.items():
            with self.subTest(name):
                self.fails([*command, "/dev/full"], "'/dev/full'", "No space left")
                self.fails([*command, "absent/out"], "'absent/out'", "No such file")
                self.fails([*command, "."], "'.'", "Is a directory")
                Path("out").write_text("old")
                self.fails([*command, "out"], "'out'", "too large", preexec_fn=limit_file_size)
                self.assert_files(out="old", others=["model.mlir"])

    def test_bad_module_keeps_the_old_output(self):
        Path("model.mlir").write_text("not.ir")
        Path("out").write_text("old")
        for command in WRITERS.values():
            self.fails([*command, "out"], "model.mlir:1:1: error")
            self.assert_files(out="old", others=["model.mlir"])

    def test_link_and_permissions_survive(self):
        Path("target").touch(0o600)
        Path("link").symlink_to("target")
        self.succeeds(*WRITERS["nsa-opt"], "link")
        self.assertIn("dense<7>", Path("target").read_text())
        self.assertEqual(stat.S_IMODE(Path("target").stat().st_mode), 0o600)

    def test_translate(self):
        module = self.succeeds("nsa-opt", "model.mlir", "--nsa-to-ascend-pipeline=soc=ascend950")
        command = ["nsa-translate", "--ascend-to-cpp", "model.mlir"]
        Path("model.mlir").write_text(module)
        clean = self.succeeds(*command)
        Path("model.mlir").write_text(module, "utf-8-sig", newline="\r\n")
        self.assertEqual(self.succeeds(*command), clean)
        Path("out").write_text("old")
        self.fails([*command, "-o", "out"], "'out'", "too large", preexec_fn=limit_file_size)
        self.assert_files(out="old", others=["model.mlir"])

    def test_output_over_input(self):
        self.succeeds(*WRITERS["nsa-opt"], "model.mlir")
        self.assertIn("module {", Path("model.mlir").read_text())

    def test_other_formats_never_replace_the_module(self):
        Path("link").symlink_to("model.mlir")
        flags = ("--output", "--emit-object", "--emit-assembly", "--emit-llvm")
        commands = [["nsa-run", "model.mlir", flag] for flag in flags]
        for command in (*commands, ["nsa-translate", "--ascend-to-cpp", "model.mlir", "-o"]):
            for path in ("model.mlir", "./link"):
                with self.subTest(command=command, path=path):
                    self.fails([*command, path], f"'{path}' would replace the input 'model.mlir'")
                    self.assert_files(others=["link"], **{"model.mlir": MODULE})

    def test_two_outputs_with_one_path(self):
        run = [*self.identity("i32", "i32"), "--input=i32=1", "--input=i32=2"]
        Path("here").symlink_to(".")
        for first, second in (("--output", "--output"), ("--emit-object", "--emit-llvm")):
            for path in ("out", "here/out"):
                self.fails([*run, first, "out", second, path], f"'{path}' is given for two outputs")
                self.assert_files(others=["model.mlir", "here"])
            self.succeeds(*run, first, "/dev/null", second, "/dev/null")

    def test_array_may_be_replaced_only_by_a_result(self):
        run = self.identity("tensor<2xi32>")
        self.succeeds(*run, "--input=2xi32=1,2", "--output=x.npy")
        self.fails([*run, "--input=x.npy", "--emit-object=x.npy"], "would replace the input")
        self.succeeds(*run, "--input=x.npy", "--output=x.npy")
        self.succeeds(*run, "--input=x.npy", "--expect=2xi32=1,2")


unittest.main()
