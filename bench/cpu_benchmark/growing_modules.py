"""The workloads of bench/scaling.py that have no attention, each made in any size."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

WINDOWS = "block_size(32) stride(16)"


@dataclass(frozen=True)
class Module:
    text: str
    inputs: Sequence[str | NDArray[np.int32]]
    """The arguments of `@main`: arrays, or what nsa-run's --input takes."""
    dynamic: bool = False


def spell_function(
    head: str, arguments: dict[str, str], body: Sequence[str], results: dict[str, str]
) -> str:
    """`arguments` and `results` give each value's type."""
    declared = ", ".join(f"{name}: {type_}" for name, type_ in arguments.items())
    types = ", ".join(results.values())
    lines = "".join(f"  {line}\n" for line in (*body, f"return {', '.join(results)} : {types}"))
    # A workload with calls is there to time them.
    return f"func.func {head}({declared}) -> ({types}) attributes {{no_inline}} {{\n{lines}}}\n"


def _random(arguments: dict[str, str]) -> list[str]:
    return [f"{type_.removeprefix('tensor<')[:-1]}=random" for type_ in arguments.values()]


def _gelu(result: str, dy: str, x: str, t: str) -> str:
    return f"{result} = nsa.gelu_grad_v2 {dy}, {x} : ({t}, {t}) -> {t}"


def _fill(result: str, x: str, value: str, t: str) -> str:
    return f"{result} = nsa.fill_diagonal_v2 {x}, {value} : ({t}, tensor<f32>) -> {t}"


def _compress_and_back(i: int, x: str, w: str, element: str) -> list[str]:
    """Three ops from `x` to `%dx<i>`, which both have the shape 64x4x32."""
    tokens, weights, windows = (f"tensor<{s}x{element}>" for s in ("64x4x32", "32x4", "3x4x32"))
    return [
        f"%y{i} = nsa.compress {x}, {w} {WINDOWS} : ({tokens}, {weights}) -> {windows}",
        _gelu(f"%dy{i}", f"%y{i}", f"%y{i}", windows),
        f"%dx{i}, %dw{i} = nsa.compress_grad %dy{i}, {x}, {w} {WINDOWS} "
        f": ({windows}, {tokens}, {weights}) -> ({tokens}, {weights})",
    ]


def static_chain(ops: int) -> Module:
    t, rounds = "tensor<64x4x32xbf16>", -(-ops // 3)
    arguments = {"%dx0": t, "%w": "tensor<32x4xbf16>"}
    body = [op for i in range(rounds) for op in _compress_and_back(i + 1, f"%dx{i}", "%w", "bf16")]
    return Module(spell_function("@main", arguments, body, {f"%dx{rounds}": t}), _random(arguments))


def dynamic_chain(ops: int) -> Module:
    t, times, rounds = "tensor<?x?xf32>", "tensor<?xi32>", -(-ops // 2)
    body = []
    for i in range(rounds):
        repeat = f"nsa.feeds_repeat %x{i}, %times output_size(8) : ({t}, {times}) -> {t}"
        body += [f"%r{i} = {repeat}", _fill(f"%x{i + 1}", f"%r{i}", "%v", t)]
    arguments = {"%x0": t, "%times": times, "%v": "tensor<f32>"}
    text = spell_function("@main", arguments, body, {f"%x{rounds}": t})
    return Module(text, ["8x8xf32=random", "8xi32=2,0,1,1,0,2,1,1", "f32=9"], dynamic=True)


def many_results(results: int) -> Module:
    t = "tensor<4x8xf32>"
    body = [_gelu(f"%x{i + 1}", "%x0", f"%x{i}", t) for i in range(results)]
    text = spell_function("@main", {"%x0": t}, body, {f"%x{i + 1}": t for i in range(results)})
    return Module(text, _random({"%x0": t}))


def nested_loops(levels: int) -> Module:
    t = "tensor<8x8xf32>"
    body = ["%c0 = arith.constant 0 : index", "%c1 = arith.constant 1 : index"]
    body += [
        f"%r{i} = scf.for %i{i} = %c0 to %n step %c1 iter_args(%x{i + 1} = %x{i}) -> {t} {{"
        for i in range(levels)
    ]
    body += [_gelu("%g", f"%x{levels}", "%x0", t), _fill(f"%r{levels}", "%g", "%v", t)]
    body += [f"scf.yield %r{i} : {t} }}" for i in range(levels, 0, -1)]
    text = spell_function("@main", {"%x0": t, "%v": "tensor<f32>", "%n": "index"}, body, {"%r0": t})
    return Module(text, ["8x8xf32=random", "f32=9", "index=1"])


def large_calls(calls: int) -> Module:
    """Each call makes a tensor of 32 MiB from the last one."""
    t = "tensor<2048x4096xf32>"
    callee = spell_function("private @step", {"%x": t}, [_gelu("%y", "%x", "%x", t)], {"%y": t})
    body = [f"%x{i + 1} = func.call @step(%x{i}) : ({t}) -> {t}" for i in range(calls)]
    main = spell_function("@main", {"%x0": t}, body, {f"%x{calls}": t})
    return Module(callee + main, _random({"%x0": t}))


def fill_chain(ops: int) -> Module:
    """Only the first op needs to copy the 16 MiB."""
    t = "tensor<2048x2048xf32>"
    arguments = {"%x0": t, "%v0": "tensor<f32>", "%v1": "tensor<f32>"}
    body = [_fill(f"%x{i + 1}", f"%x{i}", f"%v{i % 2}", t) for i in range(ops)]
    return Module(spell_function("@main", arguments, body, {f"%x{ops}": t}), _random(arguments))


def many_functions(functions: int) -> Module:
    """No two functions are alike: each has its own constant."""
    t, text, calls = "tensor<8x8xf32>", "", []
    for i in range(functions):
        body = [f"%v = arith.constant dense<{i}.5> : tensor<f32>"]
        body += [_gelu("%g", "%x", "%x", t), _fill("%y", "%g", "%v", t)]
        text += spell_function(f"private @f{i}", {"%x": t}, body, {"%y": t})
        calls.append(f"%x{i + 1} = func.call @f{i}(%x{i}) : ({t}) -> {t}")
    text += spell_function("@main", {"%x0": t}, calls, {f"%x{functions}": t})
    return Module(text, _random({"%x0": t}))


def model(layers: int) -> Module:
    """Each layer has two matrix products, elementwise ops and the five streaming ops."""
    element = "f16"
    t, wide, heads = (f"tensor<{s}x{element}>" for s in ("64x128", "64x256", "64x4x32"))
    arguments = {"%x0": t, "%times": "tensor<64xi32>", "%v": f"tensor<{element}>"}
    inputs = [f"64x128x{element}=random", "64xi32=1", f"{element}=0.5"]
    weights: dict[str, str] = {}
    body = [f"%zero = arith.constant 0.0 : {element}"]

    def product(result: str, x: str, weight: str, source: str, target: str, shape: str) -> None:
        weights[weight] = f"tensor<{shape}x{element}>"
        body.append(f"{result}_e = tensor.empty() : {target}")
        body.append(
            f"{result}_z = linalg.fill ins(%zero : {element}) "
            f"outs({result}_e : {target}) -> {target}"
        )
        body.append(
            f"{result} = linalg.matmul ins({x}, {weight} : {source}, {weights[weight]}) "
            f"outs({result}_z : {target}) -> {target}"
        )

    for i in range(layers):
        product(f"%up{i}", f"%x{i}", f"%w_up{i}", t, wide, "128x256")
        body.append(f"%gate{i} = math.tanh %up{i} : {wide}")
        body.append(f"%act{i} = arith.mulf %up{i}, %gate{i} : {wide}")
        product(f"%down{i}", f"%act{i}", f"%w_down{i}", wide, t, "256x128")
        body.append(f"%sum{i} = arith.addf %down{i}, %x{i} : {t}")
        body.append(f"%mixed{i} = math.tanh %sum{i} : {t}")
        weights[f"%w{i}"] = f"tensor<32x4x{element}>"
        body.append(
            f"%heads{i} = tensor.expand_shape %mixed{i} [[0], [1, 2]] output_shape [64, 4, 32] "
            f": {t} into {heads}"
        )
        body += _compress_and_back(i, f"%heads{i}", f"%w{i}", element)
        body += [
            f"%flat{i} = tensor.collapse_shape %dx{i} [[0], [1, 2]] : {heads} into {t}",
            f"%rows{i} = nsa.feeds_repeat %flat{i}, %times output_size(64) "
            f": ({t}, tensor<64xi32>) -> {t}",
            f"%x{i + 1} = nsa.fill_diagonal_v2 %rows{i}, %v : ({t}, tensor<{element}>) -> {t}",
        ]
    text = spell_function("@main", arguments | weights, body, {f"%x{layers}": t})
    return Module(text, inputs + _random(weights))


@dataclass(frozen=True)
class Workload:
    make: Callable[[int], Module]
    size: int
    unit: str
    grows_data: bool = False
    """Whether the inputs grow, and not the module. Then one call on the CPU is timed."""
    work_exponent: int = 1


MODULE_WORKLOADS = {
    "static_chain": Workload(static_chain, 100, "ops"),
    "dynamic_chain": Workload(dynamic_chain, 10, "ops"),
    "many_results": Workload(many_results, 128, "results"),
    "nested_loops": Workload(nested_loops, 24, "levels"),
    "large_calls": Workload(large_calls, 40, "calls"),
    "fill_chain": Workload(fill_chain, 100, "ops"),
    "many_functions": Workload(many_functions, 100, "functions"),
    "model": Workload(model, 10, "layers"),
}
