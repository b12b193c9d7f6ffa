# RUN: %python %s %S/Inputs/version-1.mlirbc %t.mlirbc
# RUN: not nsa-opt %t.mlirbc 2>&1 | FileCheck %s
# RUN: not nsa-run %t.mlirbc 2>&1 | FileCheck %s
# CHECK: error: the bytecode has version 2 of the nsa dialect, which is newer than version 1
"""Copies a bytecode file, and raises the dialect's version in it to 2."""

import sys
from pathlib import Path


def version_section(version):
    """The section's id, then its length and the version as one-byte varints."""
    return bytes([7, 1 << 1 | 1, version << 1 | 1])


stored = Path(sys.argv[1]).read_bytes()
assert stored.count(version_section(1)) == 1
Path(sys.argv[2]).write_bytes(stored.replace(version_section(1), version_section(2)))
