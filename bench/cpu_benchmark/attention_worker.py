"""Times PyTorch for bench/attention.py, with the protocol of peer_worker.

It gets f32 copies of the inputs for free, which is its fastest case without 16-bit products.
"""

from __future__ import annotations

import json
import sys
import time
from typing import Any

import torch
from nsa_testing.attention_ops import TOLERANCES

from .attention_spellings import SPELLINGS, dense
from .attention_workloads import Sizes
from .peer_timing import load, median_ms


def simplify(tensor: Any) -> Any:
    """In f32, and without the axis of the one key head."""
    return (tensor.float() if tensor.is_floating_point() else tensor).squeeze(1)


def race(workload: str, inputs: list[Any], ours: list[Any], calls: int) -> dict[str, float]:
    times = {}
    for name, spelling in SPELLINGS[workload].items():
        call = spelling(*inputs)
        results = call()
        pairs = zip(results if "grad" in workload else [torch.cat(results)], ours, strict=False)
        for theirs, own in pairs:
            bound = TOLERANCES[Sizes().element] * max(float(theirs.abs().max()), 1)
            if not (theirs - own).abs().max() <= bound:
                sys.exit(f"error: PyTorch ({name}) and nsa-run disagree on {workload}")
        times[name] = median_ms(call, calls)
    return times


def time_dense(tokens: int) -> dict[str, float]:
    """One call of each pass, since a long one takes minutes."""
    sizes = Sizes()
    shapes = (tokens, sizes.heads, sizes.size), (tokens, sizes.size), (tokens, sizes.value_size)
    leaves = [torch.randn(shape, requires_grad=True) for shape in shapes]
    dy = torch.randn(tokens, sizes.heads, sizes.value_size)
    start = time.perf_counter()
    out = dense(*leaves)()
    middle = time.perf_counter()
    torch.autograd.grad(out, leaves, [dy])
    return {"forward": 1000 * (middle - start), "backward": 1000 * (time.perf_counter() - middle)}


def main() -> None:
    print(json.dumps(f"PyTorch {torch.__version__}"), flush=True)
    for request in map(json.loads, sys.stdin):
        if request["workload"] == "dense":
            times = time_dense(request["tokens"])
        else:
            inputs, ours = ([simplify(load(f)) for f in request[key]] for key in ("inputs", "ours"))
            times = race(request["workload"], inputs, ours, request["calls"])
        print(json.dumps(times), flush=True)


if __name__ == "__main__":
    main()
