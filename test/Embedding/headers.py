# RUN: rm -rf %t && %cmake --install %nsa_binary_dir --prefix %t
# RUN: %python %s %t/include %llvm_include_dir %cc %cxx
"""Every installed header compiles on its own, and those for C compile as C."""

import subprocess
import sys
from pathlib import Path

installed, llvm, cc, cxx = sys.argv[1:]
headers = sorted(Path(installed).rglob("*.h"))
assert Path(installed, "Dialect/NSA/IR/NSAOps.h") in headers

for header in headers:
    is_c = "-*- C -*-" in header.read_text().splitlines()[0]
    compiler = [cc, "-xc", "-std=c99", "-pedantic"] if is_c else [cxx, "-xc++", "-std=c++17"]
    subprocess.run(
        [*compiler, "-fsyntax-only", "-Werror", "-I", installed, "-isystem", llvm, "-"],
        input=f'#include "{header}"\n'.encode(),
        check=True,
    )
