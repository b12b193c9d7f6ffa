# RUN: %python %s
"""Random programs with control flow compute the same with inference and without."""

import re

import numpy as np
from nsa_testing.campaign import TALLY, run_campaign
from nsa_testing.flow_programs import RANKED, UNRANKED, WEIGHTS, FlowProgram, Observer, Stopped
from nsa_testing.tensors import F32, Tensor
from nsa_testing.tools import nsa_opt, nsa_run, run_tool
from nsa_testing.upstream import LOWER_TO_LLVM, runner_libraries

DRAWS = 10


def spell_for_upstream(program):
    """Upstream takes a choice between two tensors for an elementwise op, and refuses
    static sizes that conflict even where the code never runs."""
    choice = r"scf.if \1 -> \4 { scf.yield \2 : \4 } else { scf.yield \3 : \4 }"
    text = re.sub(r"arith.select (\S+), (\S+), (\S+) : (\S+)", choice, str(program))
    return re.sub(r"tensor<\d+x2x2xf32>", RANKED, text)


def run_without_inference(program, inputs):
    """nsa-run always infers, so this goes through upstream's passes and runner."""
    types = RANKED, RANKED, WEIGHTS
    # Upstream may write into an argument, even a constant one.
    constants = "".join(
        f"%c{i} = arith.constant {x.literal()} : {x.type}\n"
        f"%own{i} = bufferization.alloc_tensor() copy(%c{i}) : {x.type}\n"
        f"%{i} = tensor.cast %own{i} : {x.type} to {type_}\n"
        for i, (x, type_) in enumerate(zip(inputs, types, strict=True))
    )
    driver = f"""
      func.func private @printMemrefF32({UNRANKED} {{bufferization.access = "read"}})
      func.func @driver() {{
        {constants}
        %y = call @main(%0, %1, %2) : ({", ".join(types)}) -> {RANKED}
        %any = tensor.cast %y : {RANKED} to {UNRANKED}
        call @printMemrefF32(%any) : ({UNRANKED}) -> ()
        return
      }}"""
    linalg = nsa_opt(spell_for_upstream(program) + driver, "--convert-nsa-to-linalg")
    passes = [p + " allow-return-allocs-from-loops" * ("bufferize" in p) for p in LOWER_TO_LLVM]
    passes.insert(passes.index("--convert-linalg-to-loops"), "--memref-expand")
    lowered = run_tool("mlir-opt", *passes, stdin=linalg)
    printed = run_tool(
        "mlir-runner", "-e=driver", "--entry-point-result=void", *runner_libraries(), stdin=lowered
    )
    sizes, data = re.search(r"sizes = \[(.*?)\].*data =(.*)", printed, re.S).groups()
    shape = [int(size) for size in sizes.split(",")]
    # The printer shows stray numbers for an empty tensor.
    numbers = re.findall(r"[^][,\s]+", data) if all(shape) else []
    return np.reshape([float(number) for number in numbers], shape)


def draw_program(seed):
    """The program's own seed, and a result that has elements to compare."""
    for drawn in range(seed * DRAWS, (seed + 1) * DRAWS):
        try:
            expected = FlowProgram(drawn, True, RANKED, 3).run(Observer())
        except Stopped:
            TALLY["programs drawn again, as they stop in NumPy"] += 1
            continue
        if expected.size:
            return drawn, expected
        TALLY["programs drawn again, as their result is empty"] += 1
    raise AssertionError(f"--seed={seed}: none of {DRAWS} programs has a result to compare")


def find_faults(seed):
    drawn, expected = draw_program(seed)
    ranked, unranked = (FlowProgram(drawn, True, declared, 3) for declared in (RANKED, UNRANKED))
    inputs = [Tensor(F32, array) for array in ranked.inputs]
    paths = {
        "without inference": lambda: run_without_inference(ranked, inputs),
        "with inference": lambda: nsa_run(str(unranked), inputs, [F32])[0].values,
    }
    for path, run in paths.items():
        try:
            result = run()
            assert result.shape == expected.shape, f"{result.shape} is not {expected.shape}"
            np.testing.assert_allclose(result, expected, rtol=1e-4, atol=1e-5)
        except AssertionError as fault:
            yield f"{path}: {fault}\n{unranked}"


run_campaign(__doc__, find_faults, seeds=3)
