# A sanitized library cannot be loaded into a plain program.
# UNSUPPORTED: sanitizers
# REQUIRES: dlpack
# RUN: env PYTHONPATH=%nsa_source_dir/test/python:%nsa_source_dir/examples/embedding %python %s
"""A random program gives its interpreter's sizes and failures, whether it is solved or not."""

import os

import numpy as np
from nsa_testing.campaign import TALLY, run_campaign
from nsa_testing.size_programs import Failure, SizeProgram, TooLarge
from nsa_testing.tools import nsa_opt
from numpy_host import Executable

LIBRARY = os.path.join(os.environ["NSA_BINARY_DIR"], "lib", "libNSACAPI.so")
INPUTS = 150


def run(executable, given):
    """The shapes and scalars that come out, or None after an error."""
    matrices = [np.zeros(given.sizes[i : i + 2], np.float32) for i in (0, 2, 4)]
    try:
        results = executable(
            *matrices, np.array(given.lengths, np.int64), np.array(given.flag, np.int8)
        )
    except RuntimeError:
        return None
    return [result.shape if result.ndim else result.item() for result in results]


def find_faults(seed):
    program = SizeProgram(seed)
    option = "=keep-signatures" * (seed % 2)
    forms = {
        "original": str(program),
        "solved": nsa_opt(str(program), f"--nsa-solve-sizes{option}"),
    }
    executables = {form: Executable(LIBRARY, text.encode()) for form, text in forms.items()}
    for given in [program.witness] + [program.vary() for _ in range(INPUTS)]:
        try:
            expected = program.run(given)
        except Failure:
            expected = None
        except TooLarge:
            TALLY["inputs skipped as too large"] += 1
            continue
        TALLY["inputs that run" if expected else "inputs that must fail"] += 1
        for form, executable in executables.items():
            if (found := run(executable, given)) != expected:
                yield f"{form}: {given} gives {found}, not {expected}\n{forms[form]}"
                return


run_campaign(__doc__, find_faults, seeds=3)
