"""Times the peers, in the Python environment that has them.

Each line of input names a workload and the files with its inputs and our results.
Each line of output has the peers' times, after a first line with their versions.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from typing import Any

import jax
import torch
from torch._inductor.cpu_vec_isa import pick_vec_isa

from .peer_timing import check_agreement, load, median_ms, warm_up
from .spellings import Jax, Torch, spell
from .workloads import MAIN, OTHER, Problem


def to_jax(tensor: Any) -> Any:
    return jax.numpy.array(jax.dlpack.from_dlpack(tensor))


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
