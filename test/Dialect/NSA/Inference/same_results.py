# RUN: %python %s
"""Random programs with control flow compute the same with inference and without."""

import os
import re

import numpy as np
from nsa_testing.campaign import run_campaign
from nsa_testing.flow_programs import RANKED, UNRANKED, FlowProgram, Observer, Stopped
from nsa_testing.tensors import F32, Tensor
from nsa_testing.tools import nsa_opt, nsa_run, run_tool
from nsa_testing.upstream import LOWER_TO_LLVM

LIBRARIES = [
    f"--shared-libs={os.environ['NSA_LLVM_LIBRARY_DIR']}/lib{name}.so"
    for name in ("mlir_runner_utils", "mlir_c_runner_utils")
]


def run_without_inference(program, inputs):
    """nsa-run always infers, so this goes through upstream's passes and runner."""
    constants = "".join(
        f"%{i} = arith.constant {x.literal()} : {x.type}\n" for i, x in enumerate(inputs)
    )
    driver = f"""
      func.func private @printMemrefF32({UNRANKED} {{bufferization.access = "read"}})
      func.func @driver() {{
        {constants}
        %y = call @main(%0, %1, %2) : ({", ".join(x.type for x in inputs)}) -> {RANKED}
        %any = tensor.cast %y : {RANKED} to {UNRANKED}
        call @printMemrefF32(%any) : ({UNRANKED}) -> ()
        return
      }}"""
    linalg = nsa_opt(f"{program}{driver}", "--convert-nsa-to-linalg")
    passes = [p + " allow-return-allocs-from-loops" * ("bufferize" in p) for p in LOWER_TO_LLVM]
    passes.insert(passes.index("--convert-linalg-to-loops"), "--memref-expand")
    lowered = run_tool("mlir-opt", *passes, stdin=linalg)
    printed = run_tool(
        "mlir-runner", "-e=driver", "--entry-point-result=void", *LIBRARIES, stdin=lowered
    )
    sizes, data = re.search(r"sizes = \[(.*?)\].*data =(.*)", printed, re.S).groups()
    shape = [int(size) for size in sizes.split(",")]
    # The printer shows stray numbers for an empty tensor.
    numbers = re.findall(r"[^][,\s]+", data) if all(shape) else []
    return np.reshape([float(number) for number in numbers], shape)


def find_faults(seed):
    ranked, unranked = (FlowProgram(seed, True, declared, 3) for declared in (RANKED, UNRANKED))
    try:
        expected = ranked.run(Observer())
    except Stopped:
        return
    inputs = [Tensor(F32, array) for array in ranked.inputs]
    try:
        for result in (
            run_without_inference(ranked, inputs),
            nsa_run(str(unranked), inputs, [F32])[0].values,
        ):
            assert result.shape == expected.shape, f"{result.shape} is not {expected.shape}"
            np.testing.assert_allclose(result, expected, rtol=1e-4, atol=1e-5)
    except AssertionError as fault:
        yield f"{fault}\n{unranked}"


run_campaign(__doc__, find_faults, seeds=3)
