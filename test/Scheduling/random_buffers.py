# RUN: %python %s
"""Each op agrees with the NumPy reference after upstream's One-Shot Bufferize."""

import numpy as np
from nsa_testing.campaign import run_campaign
from nsa_testing.program import Typing
from nsa_testing.random_programs import Dice, program_of_each_op
from nsa_testing.tensors import Tensor
from nsa_testing.upstream import LOWER_TO_LLVM, run_upstream


def find_faults(seed):
    program = program_of_each_op(Dice(seed, unit=1))
    # These update an operand that is needed again, and must leave it as it was.
    for step in program.steps[:]:
        if step.op.name in ("nsa.fill_diagonal_v2", "nsa.compress_with_cache"):
            first, second, *rest = step.operands
            other = Tensor.of(second.tensor.element, np.ones(second.tensor.shape))
            program.add(step.op, first, other, *rest)
    typing = (Typing.MIXED, Typing.STATIC, Typing.DYNAMIC)[seed % 3]
    try:
        program.check(run_upstream(program, typing, lowering=LOWER_TO_LLVM[1]))
    except AssertionError as fault:
        yield str(fault)


run_campaign(__doc__, find_faults, seeds=1)
