# RUN: %python %s
"""No write shows through another name of a tensor, in random programs full of aliases."""

import numpy as np
from nsa_testing.alias_programs import AliasProgram
from nsa_testing.campaign import run_campaign
from nsa_testing.tensors import F32
from nsa_testing.thinning import thinned
from nsa_testing.tools import ToolError, nsa_run

# Building for the stand-in takes seconds.
SEEDS_PER_ASCEND_RUN = 4


def find_fault(program, flags):
    expected = program.run()
    try:
        results = nsa_run(str(program), program.inputs, [F32] * len(expected), *flags)
    except ToolError as error:
        return f"does not run: {error}"
    for position, (result, wanted) in enumerate(zip(results, expected, strict=True)):
        if not np.array_equal(result.stored, wanted):
            found = result.stored.tolist()
            return f"wrong numbers: result {position} is {found}, not {wanted.tolist()}"
    return None


def as_flag(tensor):
    sizes = "".join(f"{size}x" for size in tensor.shape)
    values = ",".join(f"{value:g}" for value in tensor.values.ravel())
    return f"--input={sizes}{tensor.element}={values}"


def find_faults(seed):
    runs = [(False, "cpu"), (True, "cpu")]
    turn, rest = divmod(seed, SEEDS_PER_ASCEND_RUN)
    if rest == 0:
        runs.append((turn % 2 == 1, "ascend910b"))
    for dynamic, target in runs:
        program = AliasProgram(seed, dynamic, for_ascend=target != "cpu")
        flags = ["--dynamic"] * dynamic + [f"--target={target}"] * (target != "cpu")
        if fault := find_fault(program, flags):
            command = ["nsa-run", *flags, *["--guard-pages"] * (target == "cpu")]
            command += map(as_flag, program.inputs)
            yield f"{target}{', dynamic' * dynamic}: {fault}\n// {' '.join(command)}\n{program}"


run_campaign(__doc__, find_faults, seeds=thinned(3, 8))
