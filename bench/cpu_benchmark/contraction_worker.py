"""Times eager PyTorch and NumPy for bench/contractions.py, with the protocol of peer_worker."""

from __future__ import annotations

import json
import sys
from functools import partial
from typing import Any

import ml_dtypes
import numpy as np
import torch

from .contraction_workloads import WORKLOADS, Problem
from .peer_timing import check_agreement, load, median_ms, warm_up


def to_numpy(tensor: Any) -> Any:
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
    return tensor.numpy()


def to_torch(result: Any) -> Any:
    if isinstance(result, np.ndarray) and result.dtype == ml_dtypes.bfloat16:
        return torch.from_numpy(result.view(np.int16)).view(torch.bfloat16)
    return result


def race(problem: Problem, inputs: list[Any], ours: list[Any], calls: int) -> dict[str, float]:
    peers = {"PyTorch": partial(problem.in_torch, torch, *inputs)}
    if problem.in_numpy:
        peers["NumPy"] = partial(problem.in_numpy, *map(to_numpy, inputs))
    times = {}
    for peer, call in peers.items():
        check_agreement(peer, to_torch(call()), ours)
        warm_up(call)
        times[peer] = median_ms(call, calls)
    return times


def main() -> None:
    print(json.dumps(f"PyTorch {torch.__version__}, NumPy {np.__version__}"), flush=True)
    for request in map(json.loads, sys.stdin):
        problem = WORKLOADS[request["workload"]](request["shrink"])
        inputs, ours = ([load(f) for f in request[key]] for key in ("inputs", "ours"))
        print(json.dumps(race(problem, inputs, ours, request["calls"])), flush=True)


if __name__ == "__main__":
    main()
