# RUN: %python %s
"""A write changes no tensor but its own result, whichever way an alias came about."""

import unittest
from dataclasses import dataclass

from nsa_testing.tensors import F32, I1, I64, Tensor
from nsa_testing.thinning import deal
from nsa_testing.tools import nsa_run

INPUTS = [Tensor.of(F32, [[5, 6], [7, 8]]), Tensor.of(F32, -1), Tensor.of(I1, 1), Tensor.of(I64, 2)]
PARAMETERS = "%x: !t, %mark: tensor<f32>, %yes: i1, %two: index"
TYPES = "!t, tensor<f32>, i1, index"

# `%x`; `%own`, which the program allocates; and each with `%mark` on its diagonal.
X, MARKED_X = [[5, 6], [7, 8]], [[-1, 6], [7, -1]]
OWN, MARKED_OWN = [[7, 8], [7, 8]], [[-1, 8], [7, -1]]

ROW = "tensor<1x2xf32>"
FILL = ": (!t, tensor<f32>) -> !t"
LAST_ROW_TWICE = "nsa.feeds_repeat %x, %times output_size(2) : (!t, tensor<2xi32>) -> !t"
PROLOGUE = f"""
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %times = arith.constant dense<[0, 2]> : tensor<2xi32>
  %own = {LAST_ROW_TWICE}"""

CALLEES = f"""
func.func private @pair(%t: !t) -> (!t, !t) attributes {{no_inline}} {{
  return %t, %t : !t, !t
}}
func.func private @new_pair(%x: !t) -> (!t, !t) attributes {{no_inline}} {{
  {PROLOGUE}
  return %own, %own : !t, !t
}}
func.func private @table() -> !t attributes {{no_inline}} {{
  %table = arith.constant dense<[[7.0, 8.0], [7.0, 8.0]]> : tensor<2x2xf32>
  %t = tensor.cast %table : tensor<2x2xf32> to !t
  return %t : !t
}}
func.func private @mark_first(%a: !t, %b: !t, %mark: tensor<f32>) -> (!t, !t)
    attributes {{no_inline}} {{
  %marked = nsa.fill_diagonal_v2 %a, %mark {FILL}
  return %marked, %b : !t, !t
}}
"""


@dataclass(frozen=True)
class Case:
    """Ops that define `%written` and `%kept`, and the right values of these."""

    body: str
    written: list
    kept: list


def marking(body, written=MARKED_OWN, kept=OWN):
    """`body` defines `%alias` and `%kept`; then the diagonal of `%alias` is filled."""
    return Case(f"{body}\n%written = nsa.fill_diagonal_v2 %alias, %mark {FILL}", written, kept)


ON_ALL_TARGETS = {
    "callee_returns_a_new_tensor_twice": marking(
        "%alias, %kept = call @new_pair(%x) : (!t) -> (!t, !t)"
    ),
    "callee_returns_its_argument_twice": marking(
        "%alias, %kept = call @pair(%own) : (!t) -> (!t, !t)"
    ),
    "callee_returns_the_callers_input": marking(
        "%alias, %kept = call @pair(%x) : (!t) -> (!t, !t)", MARKED_X, X
    ),
    "callee_returns_a_constant": Case(
        f"""%first = call @table() : () -> !t
        %written = nsa.fill_diagonal_v2 %first, %mark {FILL}
        %kept = call @table() : () -> !t""",
        MARKED_OWN,
        OWN,
    ),
    "one_tensor_passed_twice": Case(
        "%written, %kept = call @mark_first(%own, %own, %mark) : (!t, !t, tensor<f32>) -> (!t, !t)",
        MARKED_OWN,
        OWN,
    ),
    "if_yields_twice": marking(
        """%alias, %kept = scf.if %yes -> (!t, !t) {
          scf.yield %own, %own : !t, !t
        } else {
          scf.yield %own, %x : !t, !t
        }"""
    ),
    "switch_yields_twice": marking(
        """%alias, %kept = scf.index_switch %two -> !t, !t
        case 2 { scf.yield %own, %own : !t, !t }
        default { scf.yield %x, %own : !t, !t }"""
    ),
    "for_yields_twice": marking(
        """%alias, %kept = scf.for %i = %c0 to %two step %c1
            iter_args(%a = %x, %b = %own) -> (!t, !t) {
          %new = nsa.feeds_repeat %a, %times output_size(2) : (!t, tensor<2xi32>) -> !t
          scf.yield %new, %new : !t, !t
        }"""
    ),
    "for_makes_no_trip": marking(
        """%alias, %kept = scf.for %i = %two to %c1 step %c1
            iter_args(%a = %own, %b = %own) -> (!t, !t) {
          scf.yield %x, %a : !t, !t
        }"""
    ),
    "for_writes_what_it_carries_in": Case(
        f"""%written, %kept = scf.for %i = %c0 to %c1 step %two
            iter_args(%a = %own, %b = %x) -> (!t, !t) {{
          %new = nsa.fill_diagonal_v2 %a, %mark {FILL}
          scf.yield %new, %own : !t, !t
        }}""",
        MARKED_OWN,
        OWN,
    ),
    "while_forwards_twice": marking(
        """%n, %alias, %kept = scf.while (%i = %c0, %t = %x) : (index, !t) -> (index, !t, !t) {
          %more = arith.cmpi slt, %i, %two : index
          scf.condition(%more) %i, %t, %t : index, !t, !t
        } do {
        ^body(%j: index, %a: !t, %b: !t):
          %new = nsa.feeds_repeat %b, %times output_size(2) : (!t, tensor<2xi32>) -> !t
          %next = arith.addi %j, %c1 : index
          scf.yield %next, %new : index, !t
        }"""
    ),
    "selects_agree": marking(
        """%no = arith.cmpi eq, %two, %c0 : index
        %alias = arith.select %yes, %own, %x : !t
        %kept = arith.select %no, %x, %own : !t"""
    ),
    "casts": marking(
        """%half = tensor.cast %own : !t to tensor<2x?xf32>
        %alias = tensor.cast %half : tensor<2x?xf32> to !t
        %kept = arith.select %yes, %own, %x : !t"""
    ),
    "reshapes": marking(
        """%fixed = tensor.cast %own : !t to tensor<2x2xf32>
        %flat = tensor.collapse_shape %fixed [[0, 1]] : tensor<2x2xf32> into tensor<4xf32>
        %row = tensor.expand_shape %flat [[0, 1]] output_shape [1, 4]
            : tensor<4xf32> into tensor<1x4xf32>
        %new = nsa.fill_diagonal_v2 %row, %mark : (tensor<1x4xf32>, tensor<f32>) -> tensor<1x4xf32>
        %back = tensor.collapse_shape %new [[0, 1]] : tensor<1x4xf32> into tensor<4xf32>
        %square = tensor.expand_shape %back [[0, 1]] output_shape [2, 2]
            : tensor<4xf32> into tensor<2x2xf32>
        %kept = tensor.cast %square : tensor<2x2xf32> to !t
        %alias = arith.select %yes, %own, %x : !t""",
        kept=[[-1, 8], [7, 8]],
    ),
    "equal_after_cse": marking(f"%alias = {LAST_ROW_TWICE}\n%kept = {LAST_ROW_TWICE}"),
    "equal_after_folding": marking(
        """%alias, %kept = scf.if %yes -> (!t, !t) {
          %true = arith.constant true
          %same = arith.select %true, %own, %x : !t
          scf.yield %own, %same : !t, !t
        } else {
          scf.yield %x, %own : !t, !t
        }"""
    ),
}

ON_THE_CPU = {
    # Each trip adds its second tensor, unmarked, to its marked first.
    "for_reads_the_twin_of_what_it_wrote": Case(
        f"""%written, %kept = scf.for %i = %c0 to %two step %c1
            iter_args(%a = %x, %b = %own) -> (!t, !t) {{
          %marked = nsa.fill_diagonal_v2 %a, %mark {FILL}
          %sum = arith.addf %b, %marked : !t
          scf.yield %sum, %sum : !t, !t
        }}""",
        [[5, 28], [28, 6]],
        [[5, 28], [28, 6]],
    ),
    "slice": marking(
        """%part = tensor.extract_slice %own[0, 0] [%two, %two] [1, 1] : !t to tensor<?x?xf32>
        %alias = tensor.cast %part : tensor<?x?xf32> to !t
        %kept = arith.select %yes, %own, %x : !t"""
    ),
    "insert": Case(
        """%alias, %kept = call @new_pair(%x) : (!t) -> (!t, !t)
        %number = tensor.extract %mark[] : tensor<f32>
        %written = tensor.insert %number into %alias[%c0, %c1] : !t""",
        [[7, -1], [7, 8]],
        OWN,
    ),
    "insert_slice": Case(
        """%alias, %kept = call @new_pair(%x) : (!t) -> (!t, !t)
        %column = tensor.extract_slice %kept[0, 0] [2, 1] [1, 1] : !t to tensor<2x1xf32>
        %written = tensor.insert_slice %column into %alias[0, 1] [2, 1] [1, 1]
            : tensor<2x1xf32> into !t""",
        [[7, 7], [7, 7]],
        OWN,
    ),
    "linalg_reads_its_outs": Case(
        """%alias, %kept = call @new_pair(%x) : (!t) -> (!t, !t)
        %written = linalg.transpose ins(%kept : !t) outs(%alias : !t) permutation = [1, 0]""",
        [[7, 7], [8, 8]],
        OWN,
    ),
    "forall_inserts_a_row_that_it_has_replaced": Case(
        f"""%written, %kept = scf.forall (%i) in (%two)
            shared_outs(%a = %x, %b = %own) -> (!t, !t) {{
          %of_a = tensor.extract_slice %a[%i, 0] [1, 2] [1, 1] : !t to {ROW}
          %of_b = tensor.extract_slice %b[%i, 0] [1, 2] [1, 1] : !t to {ROW}
          scf.forall.in_parallel {{
            tensor.parallel_insert_slice %of_b into %a[%i, 0] [1, 2] [1, 1] : {ROW} into !t
            tensor.parallel_insert_slice %of_a into %b[%i, 0] [1, 2] [1, 1] : {ROW} into !t
          }}
        }}""",
        OWN,
        X,
    ),
    "forall_inserts_what_overlaps_its_place": Case(
        """%flat = tensor.collapse_shape %x [[0, 1]] : !t into !flat
        %c3 = arith.addi %two, %c1 : index
        %one = arith.subi %two, %c1 : index
        %moved = scf.forall (%i) in (%one) shared_outs(%a = %flat) -> !flat {
          %front = tensor.extract_slice %a[0] [%c3] [1] : !flat to tensor<?xf32>
          scf.forall.in_parallel {
            tensor.parallel_insert_slice %front into %a[1] [%c3] [1] : tensor<?xf32> into !flat
          }
        }
        %any = tensor.cast %moved : !flat to tensor<4xf32>
        %square = tensor.expand_shape %any [[0, 1]] output_shape [2, 2]
            : tensor<4xf32> into tensor<2x2xf32>
        %written = tensor.cast %square : tensor<2x2xf32> to !t
        %kept = tensor.cast %x : !t to !t""",
        [[5, 5], [6, 7]],
        X,
    ),
    "branch_passes_twice": marking(
        """cf.cond_br %yes, ^join(%own, %own : !t, !t), ^other
        ^other:
          cf.br ^join(%x, %own : !t, !t)
        ^join(%alias: !t, %kept: !t):"""
    ),
}


def module(cases, dynamic):
    """A function for each case, and `@main`, which returns the results of all."""
    text = f"!t = tensor<{'?x?' if dynamic else '2x2'}xf32>\n"
    text += f"!flat = tensor<{'?' if dynamic else 4}xf32>\n{CALLEES}"
    calls, results = "", []
    for name, case in cases.items():
        text += f"func.func private @{name}({PARAMETERS}) -> (!t, !t) {{{PROLOGUE}\n{case.body}\n"
        text += "return %written, %kept : !t, !t\n}\n"
        calls += f"%{name}:2 = call @{name}(%x, %mark, %yes, %two) : ({TYPES}) -> (!t, !t)\n"
        results += [f"%{name}#0", f"%{name}#1"]
    types = ", ".join(["!t"] * len(results))
    body = f"{calls}return {', '.join(results)} : {types}"
    return f"{text}func.func @main({PARAMETERS}) -> ({types}) {{\n{body}\n}}\n"


class ValueSemanticsTest(unittest.TestCase):
    def check(self, cases, dynamic, *flags):
        with self.subTest(cases=list(cases), dynamic=dynamic):
            elements, all_flags = [F32] * 2 * len(cases), [*flags, *["--dynamic"] * dynamic]
            results = iter(nsa_run(module(cases, dynamic), INPUTS, elements, *all_flags))
            for name, case in cases.items():
                found = [next(results).values.tolist() for _ in range(2)]
                with self.subTest(cases=name):
                    self.assertEqual(found, [case.written, case.kept])

    def test_cpu(self):
        # Alone, so that no other caller of a callee makes the compiler careful.
        for dynamic, cases in deal((ON_ALL_TARGETS | ON_THE_CPU).items(), (False, True)):
            for name, case in cases:
                self.check({name: case}, dynamic)

    def test_ascend(self):
        for dynamic in (False, True):
            self.check(ON_ALL_TARGETS, dynamic, "--target=ascend910b")


if __name__ == "__main__":
    unittest.main()
