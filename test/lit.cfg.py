"""Configures lit. Tests find our tools and LLVM's on PATH."""

# ruff: noqa: F821 (lit defines `config`)

import os
import platform
import shlex
import shutil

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
config.environment["CMAKE_CXX_COMPILER_LAUNCHER"] = config.compiler_launcher
config.environment["NSA_TEST_ALL"] = os.environ.get("NSA_TEST_ALL", "")
config.environment["NSA_SOURCE_DIR"] = config.nsa_source_dir
config.environment["NSA_BINARY_DIR"] = config.nsa_binary_dir

paths = {
    "%python": config.python,
    "%cmake": config.cmake,
    "%cpack": config.cpack,
    "%nsa_source_dir": config.nsa_source_dir,
    "%nsa_binary_dir": config.nsa_binary_dir,
    "%llvm_include_dir": config.llvm_include_dir,
    "%mlir_dir": config.mlir_dir,
    "%cc": config.c_compiler,
    "%cxx": config.cxx_compiler,
}
config.substitutions += [(name, shlex.quote(path)) for name, path in paths.items()]

features = {
    "dlpack": not config.dlpack_dir.endswith("NOTFOUND"),
    "dpkg": shutil.which("dpkg") and config.llvm_library_dir.startswith("/usr/lib/"),
    "git": shutil.which("git"),
    "libfuzzer": config.has_libfuzzer,
    "sanitizers": config.sanitizer_flags,
    platform.machine(): True,
}
config.available_features.update(name for name, present in features.items() if present)

# A host need not share our compiler, unless it must link our sanitizers.
host = {"C_COMPILER": config.c_compiler, "CXX_COMPILER": config.cxx_compiler}
if config.sanitizer_flags:
    host |= {"C_FLAGS": config.sanitizer_flags, "CXX_FLAGS": config.sanitizer_flags}
elif shutil.which("g++"):
    host = {"C_COMPILER": "gcc", "CXX_COMPILER": "g++"}
config.substitutions += [
    ("%host_compilers", shlex.join(f"-DCMAKE_{name}={value}" for name, value in host.items())),
    ("%fuzz_limit", lit_config.params.get("fuzz", "-runs=10000")),
]

# A report must end in a signal: `not` would take any status for the expected error.
abort = "abort_on_error=1:handle_abort=1"
# MLIR's own code is not instrumented, so its inline allocators must not poison memory.
config.environment["ASAN_OPTIONS"] = f"{abort}:allow_user_poisoning=0:allocator_may_return_null=1"
config.environment["UBSAN_OPTIONS"] = f"{abort}:print_stacktrace=1"
leaks = f"{config.test_source_root}/leaks.supp"
config.environment["LSAN_OPTIONS"] = f"suppressions='{leaks}':print_suppressions=0"
if config.sanitizer_flags:
    config.environment["NSA_SANITIZED"] = "1"
    # MPICH's transport would patch ASan's mmap, and crash.
    config.environment["UCX_MEM_EVENTS"] = "no"
