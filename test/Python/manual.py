# REQUIRES: mpich
# RUN: rm -rf %t && mkdir %t && cd %t && ln -s %nsa_binary_dir build
# RUN: %conda_python %s %nsa_source_dir | FileCheck %s
"""Follows the manual's page, and runs the first steps of the example, whose loss must fall."""

import runpy
import sys
from pathlib import Path

root = Path(sys.argv[1])
transcripts = runpy.run_path(root / "test/Docs/transcripts.py")
names = {}
for _, language, text in transcripts["BLOCK"].findall((root / "docs/python.md").read_text()):
    if language == "python":
        exec(text, names)
    elif language == "console":
        for command, expected in transcripts["EXCHANGE"].findall(text):
            transcripts["check"](command, expected, ".")

sys.argv[1:] = ["--steps=16"]
runpy.run_path(root / "examples/train_language_model.py", run_name="__main__")

# CHECK: step 1: loss 4.
# CHECK: step 16: loss {{[012]}}.
# CHECK: of 100 answers are right
