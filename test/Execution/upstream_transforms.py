# RUN: %python %s
"""Upstream's tiling and fusion keep the results of --convert-nsa-to-linalg on chains of ops."""

import re
import tempfile
from functools import partial

import numpy as np
from nsa_testing import attention_cases
from nsa_testing.ops import Compress, CompressGrad, FeedsRepeat, FillDiagonal, GeluGrad
from nsa_testing.program import Program, Typing
from nsa_testing.selection import Checks
from nsa_testing.tensors import F32, I32, Tensor
from nsa_testing.tools import nsa_opt, run_tool
from nsa_testing.upstream import run_upstream

CLEAN = "--canonicalize", "--cse"
FUSE = "--linalg-fuse-elementwise-ops"
HANDLE = "!transform.any_op"


def chains():
    """Only the end of each chain is returned: upstream fuses no result that has a second use."""
    rng, program = np.random.default_rng(0), Program()

    def normal(*shape):
        return Tensor.normal(rng, F32, shape)

    def inner(op, *operands):
        (result,) = program.add(op, *operands)
        program.outputs.remove(result)
        return result

    def gelu(*shape):
        return inner(GeluGrad(), normal(*shape), normal(*shape))

    lens, times = Tensor.of(I32, [9, 9, 12, 22]), Tensor.of(I32, [2, 0, 3, 1, 1])
    program.add(Compress(5, 2), gelu(23, 3, 7), normal(5, 3))
    program.add(Compress(5, 2), gelu(23, 3, 7), gelu(5, 3), lens)
    program.add(Compress(2, 3, layout="BSND"), gelu(3, 13, 2, 5), normal(2, 2))
    windows = inner(Compress(4, 3), normal(23, 3, 7), normal(4, 3), lens)
    dy = inner(GeluGrad("tanh"), windows, normal(1, 3, 1))
    program.add(CompressGrad(4, 3), dy, gelu(23, 3, 7), normal(4, 3), lens)
    program.add(CompressGrad(5, 2), gelu(10, 3, 7), normal(23, 3, 7), normal(5, 3))

    filled = inner(FillDiagonal(wrap=True), normal(5, 3), normal())
    repeated = inner(FeedsRepeat(11), filled, times)
    program.add(GeluGrad(), inner(FillDiagonal(wrap=True), repeated, normal()), gelu(11, 3))

    # --cse merges the two fills' destinations, and the operand outlives both.
    (shared,) = program.add(FeedsRepeat(9), normal(5, 4), times)
    program.add(FillDiagonal(), shared, normal())
    program.add(FillDiagonal(wrap=True), shared, normal())
    return program


def attention():
    return Program(case for _, case in attention_cases.one_case_of_each_op())


def tile_all_loops(kinds):
    sizes = [2 + loop % 2 for loop in range(len(kinds))]
    return f"transform.structured.tile_using_for %op tile_sizes {sizes}", 1 + len(kinds)


def tile_for_threads(kinds):
    if "parallel" not in kinds:
        return tile_all_loops(kinds)
    sizes = [2 if kind == "parallel" else 0 for kind in kinds]
    return f"transform.structured.tile_using_forall %op tile_sizes {sizes}", 2


def tile_and_fuse_producers(kinds):
    """Along a reduction, upstream would move the fill of the sums into the loop."""
    if "parallel" not in kinds:
        return tile_all_loops(kinds)
    sizes = [0] * kinds.index("parallel") + [2]
    return f"transform.structured.fuse %op tile_sizes {sizes}", 2


def script(linalg, tile):
    """Applies `tile` to each linalg.generic."""
    lists = re.findall(r"iterator_types = \[([^]]+)\]", linalg)
    steps = ""
    for kinds in sorted({tuple(re.findall(r"\w+", found)) for found in lists}):
        op, results = tile(kinds)
        iterators = ", ".join(f"#linalg.iterator_type<{kind}>" for kind in kinds)
        steps += f"""
    %{"_".join(kinds)} = transform.structured.match ops{{["linalg.generic"]}}
        attributes {{iterator_types = [{iterators}]}} in %root : ({HANDLE}) -> {HANDLE}
    transform.foreach %{"_".join(kinds)} : {HANDLE} {{
    ^bb0(%op: {HANDLE}):
      %tiled:{results} = {op} : ({HANDLE}) -> ({", ".join([HANDLE] * results)})
    }}"""
    return f"""module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence @__transform_main(%root: {HANDLE} {{transform.readonly}}) {{{steps}
    transform.yield
  }}
}}"""


def check_tiling(make, typing, tile):
    program = make()
    linalg = nsa_opt(program.text(typing), "--convert-nsa-to-linalg")
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as library:
        library.write(script(linalg, tile))
        library.flush()
        passes = (
            f"--transform-preload-library=transform-library-paths={library.name}",
            "--transform-interpreter",
        )
        tiled = run_tool("mlir-opt", *passes, stdin=linalg)
        assert tiled.count("scf.for") > linalg.count("scf.for"), "nothing was tiled"
        program.check(run_upstream(program, typing, *passes, *CLEAN))


def check_fusion(typing):
    program = chains()
    linalg = nsa_opt(program.text(typing), "--convert-nsa-to-linalg")
    passes = "--inline", *CLEAN
    before, after = (run_tool("mlir-opt", *passes, *more, stdin=linalg) for more in ((), (FUSE,)))
    assert after.count("linalg.generic") < before.count("linalg.generic"), "nothing was fused"
    program.check(run_upstream(program, typing, *passes, FUSE, *CLEAN))


checks = Checks(__doc__)
for typing in (Typing.STATIC, Typing.MIXED, Typing.DYNAMIC):
    checks.run(f"chains {typing.name.lower()} fusion", partial(check_fusion, typing))
for make, typing, tile in (
    (chains, Typing.STATIC, tile_all_loops),
    (chains, Typing.DYNAMIC, tile_all_loops),
    (chains, Typing.MIXED, tile_for_threads),
    (chains, Typing.STATIC, tile_and_fuse_producers),
    (attention, Typing.DYNAMIC, tile_all_loops),
):
    label = f"{make.__name__} {typing.name.lower()} {tile.__name__}"
    checks.run(label, partial(check_tiling, make, typing, tile))
checks.finish()
