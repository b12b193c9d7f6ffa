"""Checks that every pass ends with valid IR or a located error, soon and in 4 GB."""

from __future__ import annotations

import os
import re
import resource
import subprocess
from collections.abc import Iterator, Sequence

from .campaign import TALLY

SEPARATOR = "\n// -----\n"
MEMORY_CAP = 4 << 30
SECONDS_PER_MODULE = 3

BATCHED = ["--split-input-file", "--mlir-disable-threading"]
VERIFY = ["nsa-opt", *BATCHED]
TO_LLVM_IR = ["mlir-translate", "--mlir-to-llvmir", *BATCHED]
REPORT = ["nsa-translate", "--report-sizes"]
TO_CPP = ["nsa-translate", "--ascend-to-cpp"]

# Flags of nsa-opt, and a tool that must accept whatever they produce.
PASSES = [
    (["--nsa-refine-arguments=function=main types=tensor<12x2x16xf16>,tensor<4x2xf16>"], VERIFY),
    (["--nsa-infer-shapes"], VERIFY),
    (["--nsa-infer-shapes=keep-signatures", "--inline", "--nsa-infer-shapes"], VERIFY),
    (["--nsa-solve-sizes"], REPORT),
    (["--nsa-solve-sizes", "--convert-nsa-to-linalg"], VERIFY),
    (["--canonicalize", "--loop-invariant-code-motion", "--cse"], VERIFY),
    (["--resolve-ranked-shaped-type-result-dims"], VERIFY),
    (["--nsa-set-target=soc=ascend310p", "--nsa-infer-shapes", "--nsa-validate-target"], VERIFY),
    (["--convert-nsa-to-linalg"], VERIFY),
    (["--convert-nsa-to-linalg=runtime-checks=false", "--canonicalize"], VERIFY),
    (["--nsa-set-target=soc=ascend950", "--convert-nsa-to-ascend"], VERIFY),
    (["--nsa-to-ascend-pipeline=soc=ascend910b"], TO_CPP),
    (["--nsa-to-llvm-pipeline"], TO_LLVM_IR),
]

# An error without a location, or about a pass's insides instead of the input.
UNHELPFUL = re.compile(r"^(<unknown>:0: )?error|error: (failed to legalize|op was not buff)", re.M)
IS_SANITIZED = "NSA_SANITIZED" in os.environ


class Fault(AssertionError):
    pass


def _cap_memory() -> None:
    # AddressSanitizer reserves terabytes of addresses.
    if not IS_SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))


def run_capped(command: Sequence[str], stdin: str = "") -> subprocess.CompletedProcess[str]:
    """Runs a tool that may succeed or report an error, but do nothing else."""
    try:
        done = subprocess.run(
            command,
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
            env=os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"},
            timeout=(300 if IS_SANITIZED else 30) + SECONDS_PER_MODULE * stdin.count(SEPARATOR),
            preexec_fn=_cap_memory,
            check=False,
        )
    except subprocess.TimeoutExpired as timeout:
        raise Fault(f"no answer in {timeout.timeout:.0f} s") from None
    if done.returncode != ("error: " in done.stderr) or "Sanitizer" in done.stderr:
        raise Fault(f"status {done.returncode}\n{done.stderr[-1500:]}")
    return done


def _optimise(flags: Sequence[str], modules: Sequence[str]) -> list[str]:
    """The output for each module that nsa-opt does not refuse."""
    # Without the verifier, invalid output cannot pass for a fault of the input.
    done = run_capped([*VERIFY, "--verify-each=false", *flags], SEPARATOR.join(modules))
    if unhelpful := UNHELPFUL.search(done.stderr):
        raise Fault(done.stderr[unhelpful.start() :][:1500])
    return [text for text in done.stdout.split(SEPARATOR.lstrip()) if text.strip()]


def _drive(flags: Sequence[str], consumer: Sequence[str], modules: Sequence[str]) -> Iterator[str]:
    try:
        outputs = _optimise(flags, modules)
        for text in [SEPARATOR.join(outputs)] if BATCHED[0] in consumer else outputs:
            if (done := run_capped(consumer, text)).returncode != 0:
                raise Fault(f"{consumer[0]} refuses the output\n{done.stderr[:1500]}")
    except Fault as fault:
        half = len(modules) // 2
        if half == 0:
            yield f"nsa-opt {' '.join(flags)}: {fault}\n--- on\n{modules[0]}"
            return
        for part in modules[:half], modules[half:]:
            if narrower := next(_drive(flags, consumer, part), None):
                yield narrower
                return
        yield f"nsa-opt {' '.join(flags)}, only on a whole batch: {fault}"


def find_pass_faults(modules: Sequence[str]) -> Iterator[str]:
    """For each pass, a report on the first of `modules` that it mishandles."""
    if parser_faults := list(_drive([], VERIFY, modules)):
        yield from parser_faults
        return
    valid = _optimise([], modules)
    assert valid, "no module reaches the passes"
    TALLY["modules that the verifier refuses"] += len(modules) - len(valid)
    TALLY["modules that reach the passes"] += len(valid)
    for flags, consumer in PASSES:
        yield from _drive(flags, consumer, valid)
