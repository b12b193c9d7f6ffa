# RUN: %conda_python %s %nsa_source_dir | FileCheck %s
"""Runs the code in the manual, and the first steps of the example, whose loss must fall."""

import re
import runpy
import sys
from pathlib import Path

root = Path(sys.argv[1])
page = (root / "docs/python.md").read_text()
exec("".join(re.findall(r"^```python\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)), {})

sys.argv[1:] = ["--steps=16"]
runpy.run_path(root / "examples/train_language_model.py", run_name="__main__")

# CHECK: step 1: loss 4.
# CHECK: step 16: loss {{[012]}}.
# CHECK: of 100 answers are right
