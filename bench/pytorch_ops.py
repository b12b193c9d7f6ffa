"""Times nsa_mlir.torch: training beside plain PyTorch, and single calls beside nsa-run.

Run it in a Python that has nsa_mlir and PyTorch. It prints Markdown tables.
"""

import argparse
import functools
import multiprocessing
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from cpu_benchmark import ROOT
from cpu_benchmark import attention_spellings as plain
from cpu_benchmark import attention_workloads as paper
from cpu_benchmark.peer_timing import median_ms

import nsa_mlir.torch as nsa

SIZES = paper.Sizes()
WINDOWS: dict[str, Any] = {"block_size": paper.BLOCK_SIZE, "stride": paper.STRIDE}
SELECTION: dict[str, Any] = {"select_size": paper.SELECT_SIZE, "select_count": paper.SELECT_COUNT}
BRANCHES: dict[str, Callable[..., Any]] = {
    "compress": functools.partial(nsa.compress_attention, **WINDOWS, **SELECTION),
    "selected": functools.partial(nsa.selected_attention, select_size=paper.SELECT_SIZE),
    "window": functools.partial(nsa.window_attention, window=paper.WINDOW),
}
# FlexAttention has no backward pass on a CPU, and `gathering` would keep 10 GB for its own.
SPELLINGS = {"compress": ["products"], "selected": ["blocks"], "window": ["products", "sdpa"]}
DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16}


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """A fork of this process, which has neither run PyTorch nor loaded compiled code."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


def attention_operands(branch: str, tokens: int, dtype: torch.dtype) -> list[Any]:
    torch.manual_seed(0)
    rows = int(paper.keys_seen(branch, np.array(tokens - 1))) if branch == "compress" else tokens
    shapes = (tokens, SIZES.heads, SIZES.size), (rows, 1, SIZES.size), (rows, 1, SIZES.value_size)
    blocks = torch.tensor(paper.random_blocks(np.arange(tokens), 1).values, dtype=torch.int32)
    return [torch.randn(shape, dtype=dtype) for shape in shapes] + [blocks] * (branch == "selected")


def training_step(branch: str, spelling: str, tokens: int, dtype: torch.dtype) -> plain.Call:
    """Forwards and backwards. It gives the three gradients."""
    operands = attention_operands(branch, tokens, dtype)
    dy = torch.randn(tokens, SIZES.heads, SIZES.value_size, dtype=dtype)
    if spelling == "nsa":
        leaves = [x.requires_grad_() for x in operands[:3]]
        return lambda: torch.autograd.grad(BRANCHES[branch](*operands)[0], leaves, dy)
    q, k, v, *blocks = (x.squeeze(1) for x in operands)
    if branch == "selected":
        # This spelling has a backward pass of its own, which gets `lse` for free.
        out, lse = BRANCHES[branch](*operands)
        forward = plain.selected_by_blocks(q, k, v, *blocks)
        backward = plain.selected_grad_by_blocks(dy, q, k, v, out, lse.to(dtype), *blocks)
        return lambda: (forward(), backward())[1]
    return lambda: plain.by_autograd(plain.SPELLINGS[branch][spelling])(dy, q, k, v)()


def resident_mb(field: str) -> float:
    return int(Path("/proc/self/status").read_text().split(field + ":")[1].split()[0]) / 1024


def measure_training(branch: str, spelling: str, tokens: int, dtype: torch.dtype) -> Any:
    """The seconds of the faster of two steps, the memory that the first adds, and `dv`."""
    torch.set_default_dtype(dtype)
    training_step(branch, spelling, 256, dtype)()
    step = training_step(branch, spelling, tokens, dtype)
    Path("/proc/self/clear_refs").write_text("5")
    before = resident_mb("VmRSS")
    start = time.perf_counter()
    gradients = step()
    first = time.perf_counter() - start
    memory = resident_mb("VmHWM") - before
    dv = gradients[2].float().squeeze().numpy()
    del gradients
    return min(first, median_ms(step, calls=1) / 1000), memory, dv


def race(branch: str, tokens: int, dtype: torch.dtype, rounds: int = 2) -> tuple[Any, ...]:
    """Our seconds and PyTorch's, our memory and PyTorch's, and its fastest spelling.

    They take turns, and the best time counts, since a shared machine's speed changes.
    """
    seconds: dict[str, float] = {}
    memory, dv = {}, {}
    for name in ["nsa", *SPELLINGS[branch]] * rounds:
        taken, memory[name], dv[name] = in_new_process(
            measure_training, branch, name, tokens, dtype
        )
        seconds[name] = min(taken, seconds.get(name, taken))
        tolerance = (1e-4 if dtype == torch.float32 else 0.1) * np.abs(dv["nsa"]).max()
        np.testing.assert_allclose(dv[name], dv["nsa"], atol=tolerance)
    best = min(SPELLINGS[branch], key=seconds.__getitem__)
    least = min(memory[name] for name in SPELLINGS[branch])
    return seconds["nsa"], seconds[best], memory["nsa"], least, best


def compare_training(tokens: int) -> None:
    print("| Branch | Type | nsa, s | PyTorch, s | Speed-up | nsa, MB | PyTorch, MB | Spelling |")
    print("|---|---|--:|--:|--:|--:|--:|---|")
    for name, dtype in DTYPES.items():
        rows = {branch: race(branch, tokens, dtype) for branch in BRANCHES}
        rows["Sum"] = (*(sum(row[column] for row in rows.values()) for column in range(4)), "")
        for branch, (ours, theirs, our_memory, their_memory, spelling) in rows.items():
            print(
                f"| {branch} | {name} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.2f} | "
                f"{our_memory:.0f} | {their_memory:.0f} | {spelling} |",
                flush=True,
            )


def single_calls() -> dict[str, tuple[Callable[..., Any], list[Any]]]:
    def randn(*shape: int) -> Any:
        return torch.randn(shape, dtype=torch.bfloat16)

    tokens, weights = randn(32768, 4, SIZES.size), randn(paper.BLOCK_SIZE, 4)
    ends, activations = torch.tensor([10000, 32768]), randn(4096, 4096)
    pools = [randn(1024, paper.PAGE_SIZE, 1, size) for size in (SIZES.size, SIZES.value_size)]
    decoding = [torch.full((8,), 8192), torch.ones(8).long(), torch.randperm(1024).view(8, -1)]
    calls: dict[str, tuple[Callable[..., Any], list[Any]]] = {
        "window, 1 token": (BRANCHES["window"], attention_operands("window", 1, torch.bfloat16)),
        "window, a decoding step of 8 sequences": (
            functools.partial(BRANCHES["window"], seq_len_type="lengths"),
            [randn(8, SIZES.heads, SIZES.size), *pools, *decoding],
        ),
        "compress, 32768 x 4 x 192": (
            functools.partial(nsa.compress, **WINDOWS),
            [tokens, weights, ends],
        ),
        "compress_grad, the same": (
            functools.partial(nsa.compress_grad, **WINDOWS),
            [nsa.compress(tokens, weights, ends, **WINDOWS), tokens, weights, ends],
        ),
        "gelu_grad_v2, 4096 x 4096": (nsa.gelu_grad_v2, [activations, activations.flip(0)]),
        "fill_diagonal_v2, the same": (nsa.fill_diagonal_v2, [activations, randn()]),
        "feeds_repeat, the same, twice": (
            functools.partial(nsa.feeds_repeat, output_size=8192),
            [activations, torch.full((4096,), 2)],
        ),
    }
    for branch, op in BRANCHES.items():
        calls[f"{branch}, 1024 tokens"] = op, attention_operands(branch, 1024, torch.bfloat16)
    return calls


def nsa_run_command(
    tool: Path, op: Callable[..., Any], operands: list[Any], into: Path
) -> list[Any]:
    module = torch.nn.Module()
    module.forward = lambda *inputs: op(*inputs)
    (into / "op.mlir").write_text(nsa.export(module, operands))
    command = [tool, into / "op.mlir", "--cast"]
    for position, x in enumerate(operands):
        np.save(into / f"{position}.npy", (x.float() if x.is_floating_point() else x).numpy())
        command += ["--input", into / f"{position}.npy"]
    return command


def compare_calls(tool: Path, directory: Path, rounds: int = 3) -> None:
    print("| Op, in bf16 | nsa-run, µs | Python, µs | 1.1 x nsa-run + 50 |\n|---|--:|--:|--:|")
    for name, (op, operands) in single_calls().items():
        command = nsa_run_command(tool, op, operands, directory)
        call = functools.partial(op, *operands)
        repeats = int(min(max(300 / median_ms(call, calls=3), 5), 2000))
        theirs, ours = [], []
        for _ in range(rounds):
            printed = subprocess.check_output([*command, f"--repeat={repeats}"], text=True)
            theirs.append(1000 * float(re.findall(r"median_ms: (\S+)", printed)[0]))
            ours.append(1000 * median_ms(call, repeats))
        tool_us, python_us = statistics.median(theirs), statistics.median(ours)
        print(
            f"| {name} | {tool_us:.0f} | {python_us:.0f} | {1.1 * tool_us + 50:.0f} |", flush=True
        )


def first_step_seconds() -> float:
    layer = nsa.NativeSparseAttention(64, SIZES.heads, 1)
    start = time.perf_counter()
    layer(torch.randn(64, 64)).sum().backward()
    return time.perf_counter() - start


def compare_processes(cache: Path) -> None:
    print("| Process | A layer's first step, s | Entries written |\n|---|--:|--:|")
    for process in ("First", "Second"):
        before = {(entry, entry.stat().st_mtime_ns) for entry in cache.glob("*")}
        seconds = in_new_process(first_step_seconds)
        written = {(entry, entry.stat().st_mtime_ns) for entry in cache.glob("*")} - before
        print(f"| {process} | {seconds:.2f} | {len(written)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["training", "calls", "processes"])
    parser.add_argument("--tokens", type=int, default=8192, help="for training (default: 8192)")
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin", help="where nsa-run is")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        if options.table == "training":
            compare_training(options.tokens)
        elif options.table == "calls":
            compare_calls(options.bin / "nsa-run", Path(directory))
        else:
            os.environ["NSA_CACHE_DIR"] = directory
            compare_processes(Path(directory))


if __name__ == "__main__":
    main()
