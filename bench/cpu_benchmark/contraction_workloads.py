"""What bench/contractions.py times: each workload in MLIR, in PyTorch and in NumPy."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from nsa_testing.tensors import BF16, F16, F32, I64, ElementType, Shape, Tensor, tensor_type


@dataclass(frozen=True)
class Operand:
    """Random floats of about the size `scale`, or these integers."""

    name: str
    shape: Shape
    element: ElementType = F32
    scale: float = 1
    integers: Sequence[int] = ()

    def make(self, rng: np.random.Generator) -> Tensor:
        if self.integers:
            return Tensor.of(self.element, self.integers)
        pool = Tensor.of(self.element, self.scale * rng.standard_normal(250_007))
        return Tensor(self.element, np.resize(pool.stored, self.shape))

    def flag(self) -> str:
        sizes, values = "x".join(map(str, self.shape)), ",".join(map(str, self.integers))
        return f"--input={sizes}x{self.element}={values or 'random'}"


@dataclass(frozen=True)
class Problem:
    """`body` makes `results` of `operands`. `in_torch` takes the module `torch` first."""

    description: str
    operands: list[Operand]
    results: list[Operand]
    body: str
    in_torch: Callable[..., Any]
    in_numpy: Callable[..., Any] | None
    flops: int = 0
    dynamic: bool = False

    @property
    def result_shapes(self) -> list[Shape]:
        return [result.shape for result in self.results]

    @property
    def bytes_read(self) -> int:
        return sum(math.prod(x.shape) * x.element.size for x in self.operands)

    @property
    def bytes_written(self) -> int:
        return sum(math.prod(x.shape) * x.element.size for x in self.results)

    def make_inputs(self) -> list[Tensor]:
        rng = np.random.default_rng(0)
        return [operand.make(rng) for operand in self.operands]

    def module(self) -> str:
        """The type of an operand or result `%x` has the alias `!x`."""
        aliases = "".join(
            f"!{x.name} = {_type(x, self.dynamic)}\n" for x in self.operands + self.results
        )
        arguments = ", ".join(f"%{x.name}: !{x.name}" for x in self.operands)
        names, types = (", ".join(sigil + x.name for x in self.results) for sigil in "%!")
        lines = [*self.body.strip().splitlines(), f"return {names} : {types}"]
        body = "".join(f"  {line.strip()}\n" for line in lines)
        return f"{aliases}func.func @main({arguments}) -> ({types}) {{\n{body}}}\n"


# Makes a problem whose large sizes are divided by this number.
Workload = Callable[[int], Problem]


def _type(x: Operand, dynamic: bool = False) -> str:
    return tensor_type("?" * len(x.shape) if dynamic else x.shape, x.element)


def _shrunk(sizes: Sequence[int], shrink: int) -> Shape:
    return tuple(max(size // shrink, min(size, 17)) for size in sizes)


def _maps(loops: str, subscripts: Sequence[str]) -> str:
    maps = (f"affine_map<({', '.join(loops)}) -> ({', '.join(s)})>" for s in subscripts)
    return f"indexing_maps = [{', '.join(maps)}]"


def _filled(name: str, type_: str, value: str = "0.0", sizes: str = "") -> str:
    return f"""%{name}_value = arith.constant {value} : f32
    %{name}_empty = tensor.empty({sizes}) : {type_}
    %{name} = linalg.fill ins(%{name}_value : f32) outs(%{name}_empty : {type_}) -> {type_}"""


def _generic(name: str, formula: str, ins: dict[str, str], out: str, type_: str, ops: str) -> str:
    """Loops as the einsum `formula` does. In `ops`, `%x_` is an element of `%x`."""
    sources, _, target = formula.partition("->")
    loops = target + "".join(sorted(set(sources) - set(target) - {","}))
    kinds = ", ".join('"parallel"' if loop in target else '"reduction"' for loop in loops)
    maps = _maps(loops, [*sources.split(","), target])
    return f"""%{name} = linalg.generic {{{maps}, iterator_types = [{kinds}]}}
    ins({", ".join(f"%{x}" for x in ins)} : {", ".join(ins.values())}) outs(%{out} : {type_}) {{
    ^bb0({", ".join(f"%{x}_: f32" for x in (*ins, out))}):
    {ops}
    linalg.yield %new : f32
    }} -> {type_}"""


# Products

_USUAL_FORMULAS = ("mk,kn->mn", "bmk,bkn->bmn")
_TOSA_ZERO = (
    '%zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>\n'
)


def _tosa_matmul(name: str, a: str, b: str, types: str, result: str) -> str:
    signature = f"({types}, tensor<1xf32>, tensor<1xf32>) -> {result}"
    return f"%{name} = tosa.matmul %{a}, %{b}, %zero, %zero : {signature}\n"


def _product(
    shrink: int,
    sizes: Shape,
    formula: str = "mk,kn->mn",
    op: str = "linalg.matmul",
    element: ElementType = F32,
    dynamic: bool = False,
) -> Problem:
    """`%c` is the f32 product of `%a` and `%b`. `sizes` are those of b, m, n and k."""
    loops = "bmnk"[-len(sizes) :]
    size = dict(zip(loops, _shrunk(sizes, shrink), strict=True))
    subscripts = of_a, of_b, of_c = formula.replace("->", ",").split(",")
    a, b, c = (
        Operand(name, tuple(size[loop] for loop in of), F32 if name == "c" else element)
        for name, of in zip("abc", subscripts, strict=True)
    )
    result, body = _type(c, dynamic), ""
    for loop in of_c * dynamic:
        name, of = ("a", of_a) if loop in of_a else ("b", of_b)
        body += f"%at_{loop} = arith.constant {of.index(loop)} : index\n"
        body += f"%size_{loop} = tensor.dim %{name}, %at_{loop} : !{name}\n"
    body += _filled("sums", result, sizes=", ".join(f"%size_{loop}" for loop in of_c * dynamic))
    if op == "tosa.matmul":
        body = _TOSA_ZERO + _tosa_matmul("c", "a", "b", "!a, !b", result)
    elif op == "linalg.generic":
        ops = "%term = arith.mulf %a_, %b_ : f32\n%new = arith.addf %sums_, %term : f32"
        body += "\n" + _generic("c", formula, {"a": "!a", "b": "!b"}, "sums", result, ops)
    else:
        has_maps = op == "linalg.contract" or formula not in _USUAL_FORMULAS
        body += f"\n%c = {op} {_maps(loops, subscripts) * has_maps} "
        body += f"ins(%a, %b : !a, !b) outs(%sums : {result}) -> {result}"

    def multiply(a: Any, b: Any) -> Any:
        a = a if of_a.endswith("k") else a.swapaxes(-1, -2)
        return a @ (b if of_b.endswith("n") else b.swapaxes(-1, -2))

    return Problem(
        f"{'x'.join(map(str, size.values()))} {element}, {formula}{', dynamic' * dynamic}",
        [a, b],
        [c],
        body,
        lambda _, a, b: multiply(a.float(), b.float()),
        lambda a, b: multiply(np.asarray(a, np.float32), np.asarray(b, np.float32)),
        2 * math.prod(size.values()),
        dynamic,
    )


def _few_rows(shrink: int, rows: int, transposed: bool, element: ElementType) -> Problem:
    """A step of decoding. The result has the operands' type, as PyTorch's own product does."""
    formula = "mk,nk->mn" if transposed else "mk,kn->mn"
    wide = _product(shrink, (rows, 8192, 4096), formula, element=element)
    if element == F32:
        return wide
    (c,), in_f32 = wide.results, wide.in_numpy
    assert in_f32
    return replace(
        wide,
        results=[Operand("y", c.shape, element)],
        body=f"{wide.body}\n%y = arith.truncf %c : {_type(c)} to !y",
        in_torch=lambda _, a, b: a @ (b.T if transposed else b),
        in_numpy=lambda a, b: in_f32(a, b).astype(a.dtype),
    )


def _bias_relu(shrink: int) -> Problem:
    product = _product(shrink, (4096, 4096, 256))
    (c,) = product.results
    ops = "%sum = arith.addf %c_, %bias_ : f32\n%new = arith.maximumf %sum, %sums_value : f32"
    last = _generic("y", "mn,n->mn", {"c": "!y", "bias": "!bias"}, "out", "!y", ops)

    def in_numpy(a: Any, b: Any, bias: Any) -> Any:
        y = a @ b
        y += bias
        return np.maximum(y, 0, out=y)

    return replace(
        product,
        operands=[*product.operands, Operand("bias", c.shape[1:])],
        results=[Operand("y", c.shape)],
        body=f"{product.body}\n%out = tensor.empty() : !y\n{last}",
        in_torch=lambda torch, a, b, bias: torch.addmm(bias, a, b).relu_(),
        in_numpy=in_numpy,
    )


# Rows


def _matrix(shrink: int) -> tuple[Operand, str]:
    x = Operand("x", _shrunk((4096, 4096), shrink))
    return x, f"{'x'.join(map(str, x.shape))} f32"


def _softmax(shrink: int) -> Problem:
    def in_numpy(x: Any) -> Any:
        y = x - x.max(1, keepdims=True)
        np.exp(y, out=y)
        return np.divide(y, y.sum(1, keepdims=True), out=y)

    x, description = _matrix(shrink)
    body = """%out = tensor.empty() : !y
    %y = linalg.softmax dimension(1) ins(%x : !x) outs(%out : !y) -> !y"""
    y = Operand("y", x.shape)
    return Problem(description, [x], [y], body, lambda _, x: x.softmax(1), in_numpy)


def _row_reduction(shrink: int, combiner: str, start: str, peer: str) -> Problem:
    x, description = _matrix(shrink)
    body = f"""{_filled("out", "!y", start)}
    %y = linalg.reduce {{ {combiner} }} ins(%x : !x) outs(%out : !y) dimensions = [1]"""
    return Problem(
        description,
        [x],
        [Operand("y", x.shape[:1])],
        body,
        lambda torch, x: getattr(torch, peer)(x, 1),
        lambda x: getattr(np, peer)(x, 1),
    )


def _rms_norm(shrink: int) -> Problem:
    x, description = _matrix(shrink)
    (rows, columns), epsilon = x.shape, 1e-6
    column = tensor_type([rows], F32)
    square = "%square = arith.mulf %x_, %x_ : f32\n%new = arith.addf %zeros_, %square : f32"
    scale = """%mean = arith.divf %squares_, %count : f32
    %padded = arith.addf %mean, %epsilon : f32
    %factor = math.rsqrt %padded : f32
    %unit = arith.mulf %x_, %factor : f32
    %new = arith.mulf %unit, %gain_ : f32"""
    ins = {"x": "!x", "squares": column, "gain": "!gain"}
    body = f"""%count = arith.constant {columns}.0 : f32
    %epsilon = arith.constant {epsilon:e} : f32
    {_filled("zeros", column)}
    {_generic("squares", "mn->m", {"x": "!x"}, "zeros", column, square)}
    %out = tensor.empty() : !y
    {_generic("y", "mn,m,n->mn", ins, "out", "!y", scale)}"""

    def in_numpy(x: Any, gain: Any) -> Any:
        y = x / np.sqrt(np.einsum("mn,mn->m", x, x) / columns + epsilon)[:, None]
        return np.multiply(y, gain, out=y)

    return Problem(
        description,
        [x, Operand("gain", (columns,))],
        [Operand("y", x.shape)],
        body,
        lambda torch, x, gain: torch.nn.functional.rms_norm(x, (columns,), gain, epsilon),
        in_numpy,
    )


def _transpose(shrink: int) -> Problem:
    x, description = _matrix(shrink)
    body = """%out = tensor.empty() : !y
    %y = linalg.transpose ins(%x : !x) outs(%out : !y) permutation = [1, 0]"""
    y = Operand("y", x.shape[::-1])
    return Problem(description, [x], [y], body, lambda _, x: x.T.contiguous(), lambda x: x.T.copy())


# An attention block

_WIDTH, _HEADS, _HEAD_SIZE, _HIDDEN, _BLOCK, _STRIDE = 512, 4, 64, 1024, 32, 16
_INNER = _HEADS * _HEAD_SIZE


def _attention_in_tosa() -> str:
    """The types inside are left to inference, as an importer leaves them."""
    t, ops = "tensor<?x?x?xf32>", [_TOSA_ZERO]
    types = {name: f"!{name}" for name in ("x", "wq", "wk", "wv", "up", "down", "dy", "y", "dx")}
    types |= {"pool_k": "!pool_k", "pool_v": "!pool_v", "ends": "!ends", "zero": "tensor<1xf32>"}

    def op(name: str, kind: str, *operands: str, clauses: str = "") -> str:
        names = ", ".join(f"%{x}" for x in operands)
        signature = f"({', '.join(types.get(x, t) for x in operands)}) -> {types.get(name, t)}"
        ops.append(f"%{name} = {kind} {names} {clauses} : {signature}\n")
        return name

    def constant(name: str, value: float, type_: str) -> str:
        types[name] = type_
        ops.append(f'%{name} = "tosa.const"() <{{values = dense<{value}> : {type_}}}> ')
        ops.append(f": () -> {type_}\n")
        return name

    def matmul(name: str, a: str, b: str) -> str:
        return op(name, "tosa.matmul", a, b, "zero", "zero")

    def transpose(x: str, order: str) -> str:
        return op(f"{x}_t", "tosa.transpose", x, clauses=f"{{perms = array<i32: {order}>}}")

    def reshape(name: str, x: str, *sizes: int) -> str:
        types[f"{name}_shape"] = "!tosa.shape<3>"
        values = f"dense<{list(sizes)}> : tensor<3xindex>"
        ops.append(f"%{name}_shape = tosa.const_shape {{values = {values}}} ")
        ops.append(": () -> !tosa.shape<3>\n")
        return op(name, "tosa.reshape", x, f"{name}_shape")

    for name in "qkv":
        reshape(name, matmul(f"{name}_flat", "x", f"w{name}"), -1, _HEADS, _HEAD_SIZE)
    windows, by_row = f"block_size({_BLOCK}) stride({_STRIDE})", "{axis = 2 : i32}"
    for name in "kv":
        op(f"{name}_short", "nsa.compress", name, f"pool_{name}", "ends", clauses=windows)
    shift = constant("shift", 0, "tensor<1xi8>")
    scale = constant("scale", _HEAD_SIZE**-0.5, "tensor<1x1x1xf32>")
    dots = matmul("dots", transpose("q", "1, 0, 2"), transpose("k_short", "1, 2, 0"))
    scores = op("scores", "tosa.mul", dots, scale, shift)
    best = op("best", "tosa.reduce_max", scores, clauses=by_row)
    powers = op("powers", "tosa.exp", op("centred", "tosa.sub", scores, best))
    total = op("total", "tosa.reduce_sum", powers, clauses=by_row)
    shares = op("shares", "tosa.mul", powers, op("inverse", "tosa.reciprocal", total), shift)
    heads = matmul("heads", shares, transpose("v_short", "1, 0, 2"))
    hidden = matmul("hidden", reshape("y", transpose(heads, "1, 0, 2"), 1, -1, _INNER), "up")
    d_gelu = matmul("d_gelu", "dy", transpose("down", "0, 2, 1"))
    matmul("dx", op("d_hidden", "nsa.gelu_grad_v2", d_gelu, hidden), transpose("up", "0, 2, 1"))
    return "".join(ops)


def _attention_in_torch(torch: Any, *operands: Any) -> Any:
    x, wq, wk, wv, pool_k, pool_v, ends, up, down, dy = operands

    def compress(tokens: Any, pool: Any) -> Any:
        sequences = (tokens[a:b] for a, b in itertools.pairwise([0, *ends.tolist()]))
        windows = (sequence.unfold(0, _BLOCK, _STRIDE) for sequence in sequences)
        return torch.cat([torch.einsum("whdb,bh->whd", each, pool) for each in windows])

    q, k, v = ((x @ w).view(-1, _HEADS, _HEAD_SIZE) for w in (wq, wk, wv))
    scores = q.transpose(0, 1) @ compress(k, pool_k).permute(1, 2, 0) * _HEAD_SIZE**-0.5
    heads = scores.softmax(2) @ compress(v, pool_v).transpose(0, 1)
    y = heads.transpose(0, 1).reshape(1, -1, _INNER)
    return y, torch.ops.aten.gelu_backward(dy @ down.mT, y @ up) @ up.mT


def _attention(shrink: int) -> Problem:
    """Attention to compressed keys and values, and the gradient of a GELU layer behind it."""
    tokens = max(4096 // shrink, 4 * _BLOCK)
    first = tokens * 3 // 8
    windows = sum((length - _BLOCK) // _STRIDE + 1 for length in (first, tokens - first))

    def weight(name: str, rows: int, columns: int) -> Operand:
        return Operand(name, (1, rows, columns), scale=rows**-0.5)

    operands = [
        Operand("x", (1, tokens, _WIDTH)),
        *(weight(f"w{name}", _WIDTH, _INNER) for name in "qkv"),
        *(Operand(f"pool_{name}", (_BLOCK, _HEADS), scale=_BLOCK**-0.5) for name in "kv"),
        Operand("ends", (2,), I64, integers=(first, tokens)),
        weight("up", _INNER, _HIDDEN),
        weight("down", _HIDDEN, _WIDTH),
        Operand("dy", (1, tokens, _WIDTH)),
    ]
    return Problem(
        f"{tokens} tokens, {_HEADS} heads of {_HEAD_SIZE}",
        operands,
        [Operand(name, (1, tokens, _INNER)) for name in ("y", "dx")],
        _attention_in_tosa(),
        _attention_in_torch,
        None,
        2 * tokens * (_INNER * (3 * _WIDTH + 2 * windows + 2 * _HIDDEN) + _WIDTH * _HIDDEN),
    )


_MEDIUM = (1536, 1536, 1024)

WORKLOADS: dict[str, Workload] = {
    "matmul": partial(_product, sizes=(2048, 2048, 2048)),
    "matmul_bt": partial(_product, sizes=(4096, 3072, 1024), formula="mk,nk->mn"),
    "matmul_at": partial(_product, sizes=_MEDIUM, formula="km,kn->mn"),
    "dynamic_odd": partial(_product, sizes=(1531, 1277, 1019), dynamic=True),
    "dynamic_tall": partial(_product, sizes=(50_001, 96, 384), dynamic=True),
    "dynamic_flat": partial(_product, sizes=(96, 20_001, 768), dynamic=True),
    "dynamic_shallow": partial(_product, sizes=(4001, 4003, 67), dynamic=True),
    "batch": partial(
        _product, sizes=(16, 512, 512, 512), formula="bmk,bkn->bmn", op="linalg.batch_matmul"
    ),
    "batch_small": partial(
        _product, sizes=(512, 128, 128, 64), formula="bmk,bnk->bmn", op="linalg.batch_matmul"
    ),
    "contract": partial(
        _product, sizes=(8, 768, 768, 512), formula="bmk,nk->bmn", op="linalg.contract"
    ),
    "generic": partial(_product, sizes=_MEDIUM, op="linalg.generic"),
    "tosa_matmul": partial(
        _product, sizes=(2, 1024, 1024, 1024), formula="bmk,bkn->bmn", op="tosa.matmul"
    ),
    "matmul_f16": partial(_product, sizes=_MEDIUM, element=F16),
    "matmul_bf16": partial(_product, sizes=_MEDIUM, element=BF16),
    "bias_relu": _bias_relu,
    **{
        f"rows{rows}_{element}{'_bt' * transposed}": partial(
            _few_rows, rows=rows, transposed=transposed, element=element
        )
        for element in (F32, BF16)
        for transposed in (False, True)
        for rows in (1, 4, 16)
    },
    "softmax": _softmax,
    "row_max": partial(_row_reduction, combiner="arith.maximumf", start="0xFF800000", peer="amax"),
    "row_sum": partial(_row_reduction, combiner="arith.addf", start="0.0", peer="sum"),
    "rms_norm": _rms_norm,
    "transpose": _transpose,
    "attention": _attention,
}
