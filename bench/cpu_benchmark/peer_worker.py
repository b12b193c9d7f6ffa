"""Times the peers, in the Python environment that has them.

Each line of input names a workload and the files with its inputs and our results.
Each line of output has the peers' times, after a first line with their versions.
"""

from __future__ import annotations

import json
import resource
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import torch
from torch._inductor.cpu_vec_isa import pick_vec_isa

from .spellings import Jax, Torch, spell
from .workloads import MAIN, OTHER, Problem

# A slow peer gets fewer calls.
SECONDS_PER_PEER, MIN_CALLS = 0.7, 3
MAX_WARM_UP_CALLS, FEW_PAGE_FAULTS = 12, 100


def load(path: str) -> Any:
    array = np.load(path)
    if array.dtype.kind == "V":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def to_jax(tensor: Any) -> Any:
    return jax.numpy.array(jax.dlpack.from_dlpack(tensor))


def check_agreement(peer: str, results: Any, ours: list[Any]) -> None:
    """Allows two units in the last place, and the noise of a long f32 sum."""
    results = results if isinstance(results, tuple) else (results,)
    for result, expected in zip(results, ours, strict=True):
        found = torch.from_dlpack(result)
        noise = 1e-4 * float(expected.abs().max())
        tolerance = 2 * torch.finfo(expected.dtype).eps
        if (found.shape, found.dtype) != (expected.shape, expected.dtype) or not (
            torch.allclose(found, expected, rtol=tolerance, atol=noise)
        ):
            sys.exit(f"error: {peer} and nsa-run disagree on a {tuple(expected.shape)}")


def warm_up(call: Callable[[], Any]) -> None:
    """Calls until the heap has stopped growing, which can take XLA seven calls."""
    for _ in range(MAX_WARM_UP_CALLS):
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        call()
        if resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before < FEW_PAGE_FAULTS:
            return


def median_ms(call: Callable[[], Any], calls: int) -> float:
    seconds: list[float] = []
    while len(seconds) < calls:
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
        if len(seconds) >= MIN_CALLS and sum(seconds) > SECONDS_PER_PEER:
            break
    return 1000 * statistics.median(seconds)


def race(problem: Problem, inputs: list[Any], ours: list[Any], calls: int) -> dict[str, float]:
    torch.compiler.reset()
    eager = spell(problem, Torch)
    compiled = torch.compile(eager, dynamic=False)
    jitted, arrays = jax.jit(spell(problem, Jax)), [to_jax(x) for x in inputs]
    peers: dict[str, Callable[[], Any]] = {
        "PyTorch": lambda: eager(*inputs),
        "Inductor": lambda: compiled(*inputs),
        "XLA": lambda: jax.block_until_ready(jitted(*arrays)),
    }
    times = {}
    for peer, call in peers.items():
        check_agreement(peer, call(), ours)
        warm_up(call)
        times[peer] = median_ms(call, calls)
    return times


def main() -> None:
    if not pick_vec_isa():
        sys.exit("error: Inductor finds no vector instructions and would run slowly")
    print(json.dumps(f"PyTorch {torch.__version__}, JAX {jax.__version__}"), flush=True)
    for request in map(json.loads, sys.stdin):
        problem = (MAIN | OTHER)[request["workload"]](1)
        inputs, ours = ([load(f) for f in request[key]] for key in ("inputs", "ours"))
        print(json.dumps(race(problem, inputs, ours, request["calls"])), flush=True)


if __name__ == "__main__":
    main()
