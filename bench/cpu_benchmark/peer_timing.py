"""Checks and times a peer. This runs in the peers' Python environment."""

from __future__ import annotations

import resource
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

# A slow peer gets fewer calls.
SECONDS_PER_PEER, MIN_CALLS = 0.7, 3
MAX_WARM_UP_CALLS, FEW_PAGE_FAULTS = 12, 100


def load(path: str) -> Any:
    array = np.load(path)
    if array.dtype.kind == "V":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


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
