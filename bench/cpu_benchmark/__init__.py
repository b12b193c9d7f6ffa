"""The parts of the benchmarks in bench/."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Ops and tensors are described as the tests describe them.
sys.path.append(str(ROOT / "test" / "python"))
