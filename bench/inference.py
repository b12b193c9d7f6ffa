#!/usr/bin/python3
"""Times --nsa-infer-shapes beside --tosa-infer-shapes, and --nsa-solve-sizes, as modules grow.

A time is the pass's own line of --mlir-timing, which includes verifying its output,
and is the least of several runs. Memory is the peak of the whole process.
"""

from __future__ import annotations

import argparse
import itertools
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
KNOWN, ANY, LIST = "tensor<64x4x32xf32>", "tensor<*xf32>", "tensor<?xi32>"
SOLVE = "nsa-solve-sizes"
BINARY = f"({ANY}, {ANY}) -> {ANY}"


def function(head: str, first: str, body: Iterable[str], result: str) -> Iterator[str]:
    """A function whose body starts from `%v0`, its first argument made unranked."""
    yield f"func.func {head}(%x: {first}, %times: {LIST}, %n: index) -> {ANY} {{"
    yield f"%v0 = tensor.cast %x : {first} to {ANY}"
    yield from body
    yield f"return {result} : {ANY}\n}}"


def call(number: int, operand: str) -> str:
    return f"func.call @f{number}({operand}, %times, %n) : ({ANY}, {LIST}, index) -> {ANY}"


def repeat(operand: str, rows: int) -> str:
    return f"nsa.feeds_repeat {operand}, %times output_size({rows}) : ({ANY}, {LIST}) -> {ANY}"


def chain(op: str, size: int) -> Iterator[str]:
    first = f"%v1 = {op} %x, %x : ({KNOWN}, {KNOWN}) -> {ANY}"
    rest = (f"%v{i + 1} = {op} %v{i}, %v{i} : {BINARY}" for i in range(1, size))
    return function("@main", KNOWN, itertools.chain([first], rest), f"%v{size}")


def nsa_chain(size: int) -> Iterator[str]:
    return chain("nsa.gelu_grad_v2", size)


def tosa_chain(size: int) -> Iterator[str]:
    return chain("tosa.add", size)


def changing_chain(size: int) -> Iterator[str]:
    """Each op sees a shape that no earlier op has seen."""
    body = (f"%v{i + 1} = {repeat(f'%v{i}', 65 + i)}" for i in range(size))
    return function("@main", KNOWN, body, f"%v{size}")


def call_chain(size: int) -> Iterator[str]:
    """Each function calls the next one twice: 2^size calls if all were followed."""
    yield from function("@main", KNOWN, [f"%v1 = {call(1, '%v0')}"], "%v1")
    for i in range(1, size):
        body = f"%v1 = {call(i + 1, '%v0')}", f"%v2 = {call(i + 1, '%v1')}"
        yield from function(f"private @f{i}", ANY, body, "%v2")
    last = f"%v1 = nsa.gelu_grad_v2 %v0, %v0 : {BINARY}"
    yield from function(f"private @f{size}", ANY, [last], "%v1")


def nested_loops(size: int) -> Iterator[str]:
    """The innermost loop changes the shape that all of them carry."""
    body = [
        f"%r{i} = scf.for %i{i} = %n to %n step %n iter_args(%v{i + 1} = %v{i}) -> {ANY} {{"
        for i in range(size)
    ]
    body.append(f"%r{size} = {repeat(f'%v{size}', 99)}")
    body += [f"scf.yield %r{i} : {ANY}\n}}" for i in range(size, 0, -1)]
    return function("@main", KNOWN, body, "%r0")


def symbolic_chain(size: int) -> Iterator[str]:
    """Each slice has one row less than the last, so each gives a new formula and a new fact."""
    t = "tensor<?x?xf32>"
    yield f"func.func @main(%v0: {t}, %bias: {t}) -> {t} {{"
    yield "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index"
    yield f"%n = tensor.dim %v0, %c1 : {t}"
    for i in range(size // 4):
        yield f"%t{i} = tensor.dim %v{i}, %c0 : {t}\n%r{i} = arith.subi %t{i}, %c1 : index"
        yield f"%s{i} = tensor.extract_slice %v{i}[1, 0] [%r{i}, %n] [1, 1] : {t} to {t}"
        yield f"%v{i + 1} = nsa.gelu_grad_v2 %s{i}, %s{i} : ({t}, {t}) -> {t}"
    yield f"return %v{size // 4} : {t}\n}}"


def model(layers: int) -> Iterator[str]:
    """Layers of NSA with dynamic sizes throughout, each with weights of its own."""
    t, w, lens, blocks = (
        "tensor<?x?x?xf32>",
        "tensor<?x?xf32>",
        "tensor<?xi64>",
        "tensor<?x?x8xi32>",
    )
    weights = "".join(f", %wk{i}: {w}, %wv{i}: {w}" for i in range(layers))
    yield f"func.func @main(%x0: {t}, %k: {t}, %v: {t}, %lens: {lens}{weights}) -> {t} {{"
    windows, qkv = "block_size(32) stride(16)", f"{t}, {t}, {t}"
    for i in range(layers):
        for x in "kv":
            yield f"%{x}{i} = nsa.compress %{x}, %w{x}{i}, %lens {windows}"
            yield f": ({t}, {w}, {lens}) -> {t}"
        yield (
            f"%a{i}:3 = nsa.compress_attention %x{i}, %k{i}, %v{i}, %lens {windows}"
            f" select_size(64) select_count(8) : ({qkv}, {lens}) -> ({t}, {w}, {blocks})"
        )
        yield (
            f"%b{i}:2 = nsa.selected_attention %x{i}, %k, %v, %a{i}#2, %lens select_size(64)"
            f" : ({qkv}, {blocks}, {lens}) -> ({t}, {w})"
        )
        yield (
            f"%c{i}:2 = nsa.window_attention %x{i}, %k, %v, %lens window(512)"
            f" : ({qkv}, {lens}) -> ({t}, {w})"
        )
        yield f"%s{i} = arith.addf %a{i}#0, %b{i}#0 : {t}"
        yield f"%x{i + 1} = arith.addf %s{i}, %c{i}#0 : {t}"
    yield f"return %x{layers} : {t}\n}}"


@dataclass(frozen=True)
class Workload:
    title: str
    lines: Callable[[int], Iterator[str]]
    sizes: tuple[int, ...]
    unit: str
    flag: str = "nsa-infer-shapes"


WORKLOADS = [
    Workload("chain of `tosa.add`", tosa_chain, (100_000,), "ops", "tosa-infer-shapes"),
    Workload("chain of `nsa.gelu_grad_v2`", nsa_chain, (10_000, 100_000, 1_000_000), "ops"),
    Workload("chain with a new shape at each op", changing_chain, (10_000, 100_000), "ops"),
    Workload("chain of calls", call_chain, (1_000, 10_000, 100_000), "functions"),
    Workload("nested loops", nested_loops, (90, 900), "levels"),
    Workload("chain of `nsa.gelu_grad_v2`", nsa_chain, (10_000, 100_000), "ops", SOLVE),
    Workload("chain of new formulas", symbolic_chain, (1_000, 10_000, 100_000), "ops", SOLVE),
    Workload("dynamic NSA model", model, (10, 100, 1_000), "layers", SOLVE),
    Workload("chain of calls", call_chain, (1_000, 10_000), "functions", SOLVE),
    Workload("nested loops", nested_loops, (90, 900), "levels", SOLVE),
]


def measure(tool: Path, workload: Workload, module: Path) -> tuple[float, float]:
    """The seconds and the peak megabytes of one run."""
    output = module.with_suffix(".out")
    command = [str(tool), str(module), f"--{workload.flag}", f"-o={output}"]
    command += ["--mlir-timing", "--mlir-disable-threading"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        report = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = re.search(r"([\d.]+) \(.*%\) +\w*(InferShapes|SolveSizes)", report)
    if status != 0 or not seconds:
        sys.exit(f"{' '.join(command)} failed:\n{report[:2000]}")
    with output.open() as lines:
        if any(f"({ANY}" in line for line in lines):
            sys.exit(f"{workload.title}: an operand is still unranked")
    return float(seconds[1]), usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nsa-opt", type=Path, default=ROOT / "build/bin/nsa-opt", metavar="FILE")
    parser.add_argument("--runs", type=int, default=3, help="runs of each size (default: 3)")
    parser.add_argument("--quick", action="store_true", help="only the first size of each")
    options = parser.parse_args()
    if not options.nsa_opt.exists():
        parser.error(f"{options.nsa_opt} is missing: run scripts/build")

    print("| Module | Size | Pass | Time | Each | Peak memory |\n|---|--:|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as directory:
        module = Path(directory) / "module.mlir"
        for workload in WORKLOADS:
            for size in workload.sizes[: 1 if options.quick else None]:
                with module.open("w") as file:
                    file.writelines(f"{line}\n" for line in workload.lines(size))
                runs = [measure(options.nsa_opt, workload, module) for _ in range(options.runs)]
                seconds, megabytes = min(runs)
                print(
                    f"| {workload.title} | {size:,} {workload.unit} | `{workload.flag}` "
                    f"| {seconds * 1e3:,.0f} ms | {seconds / size * 1e6:.1f} µs "
                    f"| {megabytes:,.0f} MB |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
