# RUN: %python %s
"""One small program for each fault of MLIR 22.1 that our pipelines must avoid.

Numbers are those of issues and pull requests of llvm/llvm-project.
"""

import unittest

import numpy as np
from Inputs.probes import ASCEND, CPU
from nsa_testing import tools
from nsa_testing.tensors import F32, I1, I8, I16, I32, I64, Tensor

# Some of these faults give a loop that never ends.
tools.TIME_LIMIT_SECONDS = 60

LOWEST = -(2**63)
ELEMENTS = {"index": I64} | {element.name: element for element in (I1, I8, I16, I32, I64, F32)}


class UpstreamMiscompilesTest(unittest.TestCase):
    def check(self, body, arguments, result, targets=(CPU, ASCEND)):
        """`body` computes %r from %a, %b and %c. Each value is a type and a number."""
        names = ", ".join(f"%{n}: {t}" for n, (t, _) in zip("abc", arguments, strict=False))
        type_, right = result
        module = f"""func.func @main({names}) -> {type_} {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          {body}
          return %r : {type_}
        }}"""
        inputs = [Tensor.of(ELEMENTS[t], x) for t, x in arguments]
        for flags in targets:
            with self.subTest(flags=flags):
                (found,) = tools.nsa_run(module, inputs, [ELEMENTS[type_]], *flags)
                np.testing.assert_equal(found.values.item(), right)

    def test_while_forwards_the_result_of_an_if_twice(self):
        """WhileMoveIfDown gives the second copy the else value: 219456."""
        body = """
        %r, %unused:2 = scf.while (%i = %c1) : (index) -> (index, index, index) {
          %goes_on = arith.cmpi slt, %i, %a : index
          %next = scf.if %goes_on -> index {
            %more = arith.addi %i, %c1 : index
            scf.yield %more : index
          } else {
            scf.yield %b : index
          }
          scf.condition(%goes_on) %i, %next, %next : index, index, index
        } do {
        ^bb0(%i: index, %first: index, %second: index):
          %product = arith.muli %first, %second : index
          scf.yield %product : index
        }"""
        self.check(body, [("index", 5), ("index", 1000)], ("index", 25))

    def test_while_whose_if_yields_a_carried_value(self):
        """WhileMoveIfDown uses a value of the first region in the second."""
        body = """
        %unused, %r = scf.while (%i = %c0, %x = %c1) : (index, index) -> (index, index) {
          %goes_on = arith.cmpi slt, %i, %a : index
          %y = scf.if %goes_on -> index {
            scf.yield %x : index
          } else {
            scf.yield %i : index
          }
          scf.condition(%goes_on) %i, %y : index, index
        } do {
        ^bb0(%i: index, %y: index):
          %next = arith.addi %i, %y : index
          %twice = arith.addi %y, %y : index
          scf.yield %next, %twice : index, index
        }"""
        self.check(body, [("index", 5)], ("index", 7))

    def test_while_whose_second_region_only_yields(self):
        """EmitC's WhileLowering drops that region, so the carried values never change."""
        body = """
        %r = scf.while (%i = %c0) : (index) -> index {
          %next = arith.addi %i, %c1 : index
          %goes_on = arith.cmpi slt, %next, %a : index
          scf.condition(%goes_on) %next : index
        } do {
        ^bb0(%i: index):
          scf.yield %i : index
        }"""
        self.check(body, [("index", 3)], ("index", 3))

    def test_switch_on_more_than_32_bits(self):
        """IndexSwitchLowering truncates the selector and the cases: 111589."""
        body = """
        %r = scf.index_switch %a -> index
        case 2 { scf.yield %c0 : index }
        case 4294967299 { scf.yield %c1 : index }
        default { scf.yield %a : index }"""
        self.check(body, [("index", 2**32 + 2)], ("index", 2**32 + 2))
        self.check(body, [("index", 3)], ("index", 3), [CPU])

    def test_switch_around_a_write_in_place(self):
        module = """
        !t = tensor<2x2xf32>
        func.func @main(%x: !t, %value: tensor<f32>, %selector: index) -> !t {
          %y = scf.index_switch %selector -> !t
          case 0 {
            %filled = nsa.fill_diagonal_v2 %x, %value : (!t, tensor<f32>) -> !t
            scf.yield %filled : !t
          }
          default { scf.yield %x : !t }
          return %y : !t
        }"""
        x = Tensor.of(F32, [[5, 6], [7, 8]])
        for flags in (CPU, ASCEND):
            inputs = [x, Tensor.of(F32, -1), Tensor.of(I64, 2**40)]
            (y,) = tools.nsa_run(module, inputs, [F32], *flags)
            np.testing.assert_equal(y.values, x.values)

    def count_trips(self, sign, start, stop, step, trips):
        body = f"""
        %start = arith.constant {start} : i8
        %stop = arith.constant {stop} : i8
        %step = arith.constant {step} : i8
        %r = scf.for {sign} %i = %start to %stop step %step iter_args(%n = %c0) -> index : i8 {{
          %more = arith.addi %n, %c1 : index
          scf.yield %more : index
        }}"""
        self.check(body, [], ("index", trips))

    def test_loop_over_more_than_half_of_its_type(self):
        """constantTripCount takes the distance for negative: 179985."""
        self.count_trips("", -100, 100, 1, trips=200)

    def test_unsigned_loop_with_a_large_step(self):
        """constantTripCount takes the step for negative."""
        self.count_trips("unsigned", 0, 100, 200, trips=1)

    def test_remainder_in_a_loop_that_never_runs(self):
        """These ops claim to be pure, so they are hoisted above their check: 188263."""
        for op in ("remsi", "remui", "floordivsi"):
            body = f"""
            %r = scf.for %i = %c0 to %a step %c1 iter_args(%x = %c1) -> index {{
              %rest = arith.{op} %b, %c : index
              %mixed = arith.xori %x, %rest : index
              %y = arith.muli %mixed, %b : index
              scf.yield %y : index
            }}"""
            self.check(body, [("index", 0), ("index", 7), ("index", 0)], ("index", 1), [CPU])

    def test_comparison_of_a_difference_that_wraps(self):
        """index::CmpOp::canonicalize compares the operands instead: 216042."""
        body = "%d = index.sub %a, %b\n%r = index.cmp {}(%d, %c0)"
        self.check(body.format("ugt"), [("index", 1), ("index", 2)], ("i1", True), [CPU])
        self.check(body.format("slt"), [("index", LOWEST), ("index", 2)], ("i1", False), [CPU])

    def test_ceiling_of_the_lowest_index(self):
        """The folder and the lowerings negate the dividend: 215696."""
        for body in (
            "%r = index.ceildivs %a, %b",
            "%r = affine.apply affine_map<(i) -> (i ceildiv 2)>(%a)",
        ):
            self.check(body, [("index", LOWEST), ("index", 2)], ("index", LOWEST // 2), [CPU])

    def test_floor_whose_quotient_is_the_highest_index(self):
        """ConvertIndexFloorDivS also divides for the case that it does not select."""
        body = "%r = index.floordivs %a, %b"
        self.check(body, [("index", LOWEST + 1), ("index", -1)], ("index", -LOWEST - 1), [CPU])

    def test_merged_constants_that_overflow(self):
        """AddIAddConstant and MulIMulIConstant keep `nsw`: 140328."""
        for op, first, second, a, predicate, limit in (
            ("addi", 100, 100, -100, "sgt", "%a"),
            ("muli", 64, 2, -1, "slt", "%zero"),
        ):
            body = f"""
            %zero = arith.constant 0 : i8
            %first = arith.constant {first} : i8
            %second = arith.constant {second} : i8
            %x = arith.{op} %a, %first overflow<nsw> : i8
            %y = arith.{op} %x, %second overflow<nsw> : i8
            %r = arith.cmpi {predicate}, %y, {limit} : i8"""
            self.check(body, [("i8", a)], ("i1", True))

    def test_two_truncations_with_one_flag(self):
        """TruncIOp::fold applies the second flag to both: see the review of 216315."""
        body = """
        %short = arith.trunci %a : i32 to i16
        %byte = arith.trunci %short overflow<nuw> : i16 to i8
        %five = arith.constant 5 : i8
        %r = arith.cmpi eq, %byte, %five : i8"""
        self.check(body, [("i32", 2**16 + 5)], ("i1", True), [CPU])

    def test_truncated_shift_with_a_flag(self):
        """TruncIShrSIToTrunciShrUI keeps `nsw` on what is no longer a signed number."""
        body = """
        %eight = arith.constant 8 : i16
        %high = arith.shrsi %a, %eight : i16
        %byte = arith.trunci %high overflow<nsw> : i16 to i8
        %zero = arith.constant 0 : i8
        %r = arith.cmpi slt, %byte, %zero : i8"""
        self.check(body, [("i16", -256)], ("i1", True), [CPU])

    def test_wide_integer_through_index(self):
        """IndexCastOfIndexCast keeps the bits that index has no room for: 189042."""
        for cast in ("index_cast", "index_castui"):
            body = f"""
            %half = arith.constant 64 : i128
            %low = arith.extui %a : i64 to i128
            %high = arith.shli %low, %half : i128
            %index = arith.{cast} %high : i128 to index
            %back = arith.{cast} %index : index to i128
            %shifted = arith.shrui %back, %half : i128
            %r = arith.trunci %shifted : i128 to i64"""
            self.check(body, [("i64", 300)], ("i64", 0), [CPU])

    def test_extended_ops_on_index(self):
        """MulSIExtendedRHSOne (85973) and AddUIExtendedOpLowering (84986) make invalid ops."""
        body = "%low, %r = arith.mulsi_extended %a, %c1 : index"
        self.check(body, [("index", -5)], ("index", -1), [CPU])
        body = "%sum, %r = arith.addui_extended %a, %a : index, i1"
        self.check(body, [("index", -5)], ("i1", True), [CPU])

    def test_signed_comparison_of_truths(self):
        """EmitC's CmpIOpConversion takes true for 1, not for -1."""
        self.check("%r = arith.cmpi slt, %a, %b : i1", [("i1", 1), ("i1", 0)], ("i1", True))

    def test_update_that_is_broadcast(self):
        """Fusion repeats a producer's update of its destination along the broadcast."""
        body = """
        %start = tensor.splat %a : tensor<2xf32>
        %step = tensor.from_elements %b, %b : tensor<2xf32>
        %sums = linalg.generic {iterator_types = ["parallel"],
            indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]}
            ins(%step : tensor<2xf32>) outs(%start : tensor<2xf32>) {
        ^bb0(%term: f32, %old: f32):
          %sum = arith.addf %old, %term : f32
          linalg.yield %sum : f32
        } -> tensor<2xf32>
        %empty = tensor.empty() : tensor<2x2xf32>
        %rows = linalg.broadcast ins(%sums : tensor<2xf32>) outs(%empty : tensor<2x2xf32>)
            dimensions = [0]
        %r = tensor.extract %rows[%c, %c] : tensor<2x2xf32>"""
        self.check(body, [("f32", 10), ("f32", 1), ("index", 1)], ("f32", 11.0), [CPU])

    def test_clamp(self):
        """The expansion of math.clampf swaps the limits: 175012."""
        body = "%r = math.clampf %a to [%b, %c] : f32"
        for a, right in ((-3, 0.0), (0.5, 0.5), (3, 1.0)):
            self.check(body, [("f32", a), ("f32", 0), ("f32", 1)], ("f32", right), [CPU])

    def test_extrema_of_zeros(self):
        """MaximumMinimumFOpConverter does not order -0 before +0."""
        for op, a in (("maximumf", 0.0), ("minimumf", -0.0)):
            self.check(f"%r = arith.{op} %a, %b : f32", [("f32", a), ("f32", -a)], ("f32", a))

    def test_integer_rounded_twice(self):
        """TruncFSIToFPToSIToFP and its unsigned twin round once instead: 139925."""
        for op, flags in (("sitofp", CPU), ("uitofp", CPU), ("sitofp", ASCEND)):
            body = f"%x = arith.{op} %a : i64 to f64\n%r = arith.truncf %x : f64 to f32"
            self.check(body, [("i64", 2**60 + 2**36 + 1)], ("f32", 2.0**60), [flags])

    def test_integer_rounded_once(self):
        """An integer goes to bf16 by way of f32, and so is rounded twice."""
        body = "%x = arith.sitofp %a : i32 to bf16\n%r = arith.extf %x : bf16 to f32"
        self.check(body, [("i32", 2**30 + 2**22 + 1)], ("f32", 2.0**30 + 2.0**23), [CPU])


if __name__ == "__main__":
    unittest.main()
