"""Each op of the scf and cf dialects."""

import numpy as np

from . import sized
from .arith import A, B
from .case import RUN_TIME_SIZES, case


def _choice(op, body, outcomes):
    """`body` gives %r from the tensors %x and %y, as the scalar %c says."""
    for c, result in outcomes:
        yield case(f"{op} on {c}", body, {"c": c, "x": A, "y": B}, r=result)


def _branches():
    either = [(True, A + B), (False, B)]
    yield from _choice(
        "scf.if",
        """%r = scf.if %c -> $x {
          %sum = arith.addf %x, %y : $x
          scf.yield %sum : $x
        } else {
          scf.yield %y : $x
        }""",
        either,
    )
    blocks = """cf.cond_br %c, ^add, ^end(%y : $x)
        ^add:
          %sum = arith.addf %x, %y : $x
          cf.br ^end(%sum : $x)"""
    yield from _choice("cf.cond_br", f"{blocks}\n^end(%r: $x):", either)
    yield from _choice(
        "scf.execute_region with blocks",
        f"%r = scf.execute_region -> $x {{\n{blocks}\n^end(%z: $x):\nscf.yield %z : $x\n}}",
        either,
    )
    yield from _choice(
        "scf.index_switch",
        """%r = scf.index_switch %c -> $x
        case 2 {
          scf.yield %x : $x
        }
        case 5 {
          %sum = arith.addf %x, %y : $x
          scf.yield %sum : $x
        }
        default {
          scf.yield %y : $x
        }""",
        [(2, A), (5, A + B), (3, B)],
    )
    yield from _choice(
        "cf.switch",
        """cf.switch %c : i32, [default: ^end(%y : $x), 2: ^end(%x : $x), -5: ^add]
        ^add:
          %sum = arith.addf %x, %y : $x
          cf.br ^end(%sum : $x)
        ^end(%r: $x):""",
        [(np.int32(2), A), (np.int32(-5), A + B), (np.int32(3), B)],
    )


def _loops():
    bodies = {
        "scf.for": """%r = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %x) -> $x {
              %next = arith.addf %sum, %y : $x
              scf.yield %next : $x
            }""",
        "scf.while": """%trips, %r = scf.while (%i = %c0, %sum = %x) : (index, $x) -> (index, $x) {
              %more = arith.cmpi slt, %i, %n : index
              scf.condition(%more) %i, %sum : index, $x
            } do {
            ^bb0(%i: index, %sum: $x):
              %j = arith.addi %i, %c1 : index
              %next = arith.addf %sum, %y : $x
              scf.yield %j, %next : index, $x
            }""",
        "cf.br": """cf.br ^head(%c0, %x : index, $x)
            ^head(%i: index, %r: $x):
              %more = arith.cmpi slt, %i, %n : index
              cf.cond_br %more, ^trip, ^end
            ^trip:
              %j = arith.addi %i, %c1 : index
              %next = arith.addf %r, %y : $x
              cf.br ^head(%j, %next : index, $x)
            ^end:""",
    }
    for op, body in bodies.items():
        for n in (0, 3):
            yield case(f"{op} of {n} trips", body, {"n": n, "x": A, "y": B}, r=A + n * B)


ASSERT = case(
    "cf.assert",
    'cf.assert %c, "rule 17 is broken"\n%r = arith.negf %x : $x',
    {"c": True, "x": A},
    r=-A,
)
CASES = [
    *_branches(),
    *_loops(),
    ASSERT,
    *(sized.loop(op, -3, 9, 5) for op in ("scf.for", "scf.forall", "scf.parallel")),
    case(
        "scf.execute_region",
        "%r = scf.execute_region -> $x {\n%n = arith.negf %x : $x\nscf.yield %n : $x\n}",
        {"x": A},
        r=-A,
    ),
    case(
        "scf.forall over rows",
        """%r = scf.forall (%i) in (%x_dim0) shared_outs(%out = %y) -> ($y) {
          %row = tensor.extract_slice %x[%i, 0] [1, %x_dim1] [1, 1] : $x to tensor<?xf32>
          %old = tensor.extract_slice %out[%i, 0] [1, %x_dim1] [1, 1] : $y to tensor<?xf32>
          %new = arith.subf %row, %old : tensor<?xf32>
          scf.forall.in_parallel {
            tensor.parallel_insert_slice %new into %out[%i, 0] [1, %x_dim1] [1, 1]
                : tensor<?xf32> into $y
          }
        }""",
        {"x": A, "y": B},
        r=A - B,
    ),
    case(
        "scf.forall over tiles with a remainder",
        """%r = scf.forall (%i, %j) = (0, 0) to (%x_dim0, %x_dim1) step (1, 3)
            shared_outs(%out = %y) -> ($y) {
          %left = arith.subi %x_dim1, %j : index
          %n = arith.minsi %left, %c3 : index
          %tile = tensor.extract_slice %x[%i, %j] [1, %n] [1, 1] : $x to tensor<1x?xf32>
          %new = arith.negf %tile : tensor<1x?xf32>
          scf.forall.in_parallel {
            tensor.parallel_insert_slice %new into %out[%i, %j] [1, %n] [1, 1]
                : tensor<1x?xf32> into $y
          }
        }""",
        {"x": A, "y": B},
        r=-A,
    ).but(modes=RUN_TIME_SIZES),
    case(
        "scf.parallel over two axes with two reductions",
        """%sum, %most = scf.parallel (%i, %j) = (%c0, %c0) to (%x_dim0, %x_dim1) step (%c1, %c2)
            init (%v, %v) -> (f32, f32) {
          %e = tensor.extract %x[%i, %j] : $x
          scf.reduce(%e, %e : f32, f32) {
          ^bb0(%a: f32, %b: f32):
            %s = arith.addf %a, %b : f32
            scf.reduce.return %s : f32
          }, {
          ^bb0(%a: f32, %b: f32):
            %m = arith.maximumf %a, %b : f32
            scf.reduce.return %m : f32
          }
        }""",
        {"x": A, "v": -1.5},
        sum=A[:, ::2].sum() - 1.5,
        most=A[:, ::2].max(),
    ),
]
