"""Configures lit. Tests find our tools and LLVM's on PATH."""

# ruff: noqa: F821 (lit defines `config`)

import os
import shlex

import lit.formats

config.name = "NSA"
config.test_format = lit.formats.ShTest(execute_external=False)
config.suffixes = [".mlir", ".test", ".py"]
config.excludes = ["Inputs", "lib", "python", "lit.cfg.py", "lit.local.cfg"]
config.test_source_root = os.path.join(config.nsa_source_dir, "test")
config.test_exec_root = os.path.join(config.nsa_binary_dir, "test")

config.environment["PATH"] = os.pathsep.join(
    [
        os.path.join(config.nsa_binary_dir, "bin"),
        os.path.join(config.test_exec_root, "bin"),
        config.llvm_tools_dir,
        config.environment["PATH"],
    ]
)
config.environment["PYTHONPATH"] = os.path.join(config.test_source_root, "python")
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.environment["NSA_SOURCE_DIR"] = config.nsa_source_dir
config.environment["NSA_BINARY_DIR"] = config.nsa_binary_dir
config.environment["NSA_LLVM_LIBRARY_DIR"] = config.llvm_library_dir

runner_libraries = ",".join(
    os.path.join(config.llvm_library_dir, f"lib{name}.so")
    for name in ("mlir_runner_utils", "mlir_c_runner_utils")
)
paths = {
    "%python": config.python,
    "%cmake": config.cmake,
    "%nsa_source_dir": config.nsa_source_dir,
    "%nsa_binary_dir": config.nsa_binary_dir,
    "%llvm_library_dir": config.llvm_library_dir,
    "%mlir_dir": config.mlir_dir,
    "%mlir_runner_libs": runner_libraries,
    "%cc": config.c_compiler,
    "%cxx": config.cxx_compiler,
}
config.substitutions += [(name, shlex.quote(path)) for name, path in paths.items()]
