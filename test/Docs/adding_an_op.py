# RUN: %python %s %nsa_source_dir %nsa_binary_dir %llvm_include_dir %cxx
"""The code in docs/adding-an-op.md compiles against the project's headers.

The words before each block end in the path of its file. A TableGen block is added to that file,
whose header is generated again; a C++ block is a whole file.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

BLOCK = re.compile(r"(?:`([^`\n]+)`:\n\n)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
WARNINGS = ["-Wall", "-Wextra", "-Wno-unused-parameter", "-Werror"]

source, binary, llvm, compiler = map(Path, sys.argv[1:])


def generate(scratch, name, text):
    """Writes the header of a .td file with `text` at its end, where it hides the build's own."""
    assert (source / name).is_file(), f"{name} does not exist"
    extended = scratch / name
    extended.parent.mkdir(parents=True)
    extended.write_text(f'include "{source / name}"\n{text}')
    tablegen = ["mlir-tblgen", extended, "-I", source / "include", "-I", llvm]
    # Only the second of these reads an assembly format.
    for flag, suffix in ("-gen-op-decls", ".h.inc"), ("-gen-op-defs", ".cpp.inc"):
        subprocess.run([*tablegen, flag, "-o", extended.with_suffix(suffix)], check=True)


def check_syntax(scratch, files):
    """Compiles the files in one batch, as the build does, which reads MLIR's headers once."""
    for name in files:
        assert (source / name).parent.is_dir(), f"the directory of {name} does not exist"
    command = [compiler, "-std=c++17", "-fsyntax-only", *WARNINGS]
    for folder in source / "include", source / "lib":
        command += ["-I", folder]
    for folder in scratch / "include", binary / "include", binary / "lib", llvm:
        command += ["-isystem", folder]
    code = "".join(f'#line 1 "{name}"\n{text}' for name, text in files.items())
    subprocess.run([*command, "-x", "c++", "-"], input=code, text=True, check=True)


def main():
    blocks = BLOCK.findall((source / "docs" / "adding-an-op.md").read_text())
    assert {language for _, language, _ in blocks} == {"tablegen", "cpp"}
    assert all(name for name, _, _ in blocks), "a block does not follow the path of its file"
    with tempfile.TemporaryDirectory() as scratch:
        for name, language, text in blocks:
            if language == "tablegen":
                generate(Path(scratch), name, text)
        files = {name: text for name, language, text in blocks if language == "cpp"}
        check_syntax(Path(scratch), files)


main()
