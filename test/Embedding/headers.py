# RUN: rm -rf %t && %cmake --install %nsa_binary_dir --prefix %t
# RUN: %python %s %t/include %llvm_include_dir %cc %cxx
"""Every installed header compiles on its own, and those for C compile as C."""

import subprocess
import sys
from pathlib import Path

# Most of a compilation goes into this header, so it is precompiled for those that include it.
COMMON = "mlir/IR/OpDefinition.h"

installed, llvm, cc, cxx = sys.argv[1:]
headers = sorted(Path(installed).rglob("*.h"))
assert Path(installed, "Dialect/NSA/IR/NSAOps.h") in headers


def compile_header(header, compiler, *flags):
    command = [*compiler, *flags, "-Werror", "-I", installed, "-isystem", llvm, "-"]
    source = f'#include "{header}"\n'
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True)


common = Path(installed).with_name("common.h")
common.write_text(f'#include "{COMMON}"\n')
precompile = [cxx, "-xc++-header", "-std=c++17", "-isystem", llvm, common, "-o", f"{common}.gch"]
subprocess.run(
    precompile + ["-fpch-instantiate-templates"] * ("clang" in Path(cxx).name), check=True
)

for header in headers:
    is_c = "-*- C -*-" in header.read_text().splitlines()[0]
    compiler = [cc, "-xc", "-std=c99", "-pedantic"] if is_c else [cxx, "-xc++", "-std=c++17"]
    if COMMON in compile_header(header, compiler, "-M").stdout:
        compiler += ["-include", common]
    compile_header(header, compiler, "-fsyntax-only")
