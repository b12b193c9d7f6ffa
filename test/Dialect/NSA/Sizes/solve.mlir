// RUN: nsa-opt %s --nsa-solve-sizes -o %t && FileCheck %s < %t
// RUN: nsa-opt %t --nsa-solve-sizes -o %t.again && diff %t %t.again
// RUN: nsa-opt %s --nsa-solve-sizes=keep-signatures | FileCheck %s --check-prefix=KEPT
// RUN: nsa-opt %t --emit-bytecode | nsa-opt | diff %t -

!any = tensor<*xf32>
!m = tensor<?x?xf32>
!c = tensor<?x?x?xf32>

// CHECK-LABEL: @backwards(%arg0: tensor<?x4x8xf32>, %arg1: tensor<32x4xf32>) -> tensor<?x4x8xf32>
// CHECK-NEXT: call @compress(%arg0, %arg1)
// KEPT-LABEL: @backwards(%arg0: tensor<?x4x8xf32>, %arg1: tensor<*xf32>) -> tensor<*xf32>
// KEPT-NEXT: nsa.expect_sizes(%arg1) ["32, 4"]
// KEPT-NEXT: tensor.cast %arg1 : tensor<*xf32> to tensor<32x4xf32>
func.func @backwards(%x: tensor<?x4x8xf32>, %w: !any) -> !any {
  %y = call @compress(%x, %w) : (tensor<?x4x8xf32>, !any) -> !any
  return %y : !any
}
func.func private @compress(%x: tensor<?x4x8xf32>, %w: !any) -> !any {
  %y = nsa.compress %x, %w block_size(32) stride(16) : (tensor<?x4x8xf32>, !any) -> !any
  return %y : !any
}

// CHECK-LABEL: @declared(%arg0: tensor<?x3xf32> {{.*}}, %arg1: tensor<6xf32> {{.*}}) -> (i1, i1, i1)
// CHECK-NOT: nsa.expect_sizes
// CHECK: %[[OPEN:.*]] = arith.cmpi
// CHECK: return %true, %false, %[[OPEN]]
func.func @declared(%x: !any {nsa.sizes = "T, N"}, %y: !any {nsa.sizes = "2 * N"}) -> (i1, i1, i1)
    attributes {nsa.assume = ["N == 3", "T % 64 == 0", "T <= 8192"]} {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %limit = arith.constant 9000 : index
  %t = tensor.dim %x, %c0 : !any
  %rest = arith.remui %t, %c16 : index
  %divides = arith.cmpi eq, %rest, %c0 : index
  %exceeds = arith.cmpi sgt, %t, %limit : index
  %open = arith.cmpi sgt, %t, %c16 : index
  return %divides, %exceeds, %open : i1, i1, i1
}

// The product is unused, so a later pass erases it.
// CHECK-LABEL: @stays_checked
// CHECK-NOT: arith.cmpi
// CHECK: nsa.expect_sizes(%arg0, %arg1) ["_, lhs", "rhs, _"] assume ["lhs == rhs"]
// CHECK: return %true
func.func @stays_checked(%a: !m, %b: !m, %c: !m) -> i1 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %columns = tensor.dim %a, %c1 : !m
  %rows = tensor.dim %b, %c0 : !m
  %equal = arith.cmpi eq, %columns, %rows : index
  %unused = linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m) -> !m
  return %equal : i1
}

// CHECK-LABEL: @ragged
// CHECK-NOT: nsa.expect_sizes
// CHECK: %[[OTHER:.*]] = arith.cmpi
// CHECK: return {{.*}}%true, %[[OTHER]]
func.func @ragged(%k: !c, %v: !c, %w: tensor<4x?xf32>, %lens: tensor<?xi64>) -> (i1, i1) {
  %c0 = arith.constant 0 : index
  %kc = nsa.compress %k, %w, %lens block_size(4) stride(2) : (!c, tensor<4x?xf32>, tensor<?xi64>) -> !c
  %vc = nsa.compress %v, %w, %lens block_size(4) stride(2) : (!c, tensor<4x?xf32>, tensor<?xi64>) -> !c
  %far = nsa.compress %v, %w, %lens block_size(4) stride(3) : (!c, tensor<4x?xf32>, tensor<?xi64>) -> !c
  %keys = tensor.dim %kc, %c0 : !c
  %values = tensor.dim %vc, %c0 : !c
  %fewer = tensor.dim %far, %c0 : !c
  %same = arith.cmpi eq, %keys, %values : index
  %other = arith.cmpi eq, %keys, %fewer : index
  return %same, %other : i1, i1
}

// CHECK-LABEL: @guarded(%arg0: tensor<?x?x?xf32>, %arg1: tensor<?x?xf32>
// CHECK: scf.if
// CHECK: scf.yield %c32
// CHECK: scf.for
// CHECK: scf.yield %c16
// CHECK: %[[OUTSIDE:.*]] = tensor.dim %arg1
// CHECK: return {{.*}}, %[[OUTSIDE]] :
func.func @guarded(%x: !c, %w: !m, %flag: i1, %trips: index) -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %in_branch = scf.if %flag -> index {
    %y = nsa.compress %x, %w block_size(32) stride(16) : (!c, !m) -> !c
    %rows = tensor.dim %w, %c0 : !m
    scf.yield %rows : index
  } else {
    scf.yield %c0 : index
  }
  %in_loop = scf.for %i = %c0 to %trips step %c1 iter_args(%last = %c0) -> index {
    %y = nsa.compress %x, %w block_size(16) stride(16) : (!c, !m) -> !c
    %rows = tensor.dim %w, %c0 : !m
    scf.yield %rows : index
  }
  %outside = tensor.dim %w, %c0 : !m
  return %in_branch, %in_loop, %outside : index, index, index
}

// CHECK-LABEL: @broadcast(%arg0: tensor<?xf32>, %arg1: tensor<4xf32>)
func.func @broadcast(%dy: tensor<?xf32>, %x: tensor<4xf32>) -> tensor<4xf32> {
  %dx = nsa.gelu_grad_v2 %dy, %x : (tensor<?xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %dx : tensor<4xf32>
}

// An empty matrix may have 2^63 - 1 rows. A vector lies in memory.
// CHECK-LABEL: @wraps
// CHECK: %[[OPEN:.*]] = arith.cmpi
// CHECK: return %[[OPEN]], %true
func.func @wraps(%matrix: !m, %vector: tensor<?xf32>) -> (i1, i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %matrix, %c0 : !m
  %more_rows = arith.addi %rows, %c1 : index
  %open = arith.cmpi sgt, %more_rows, %rows : index
  %length = tensor.dim %vector, %c0 : tensor<?xf32>
  %longer = arith.addi %length, %c1 : index
  %proven = arith.cmpi sgt, %longer, %length : index
  return %open, %proven : i1, i1
}

// CHECK-LABEL: @carried
// CHECK: %[[GROWS:.*]] = arith.cmpi
// CHECK: return %true, %[[GROWS]]
func.func @carried(%x: !m, %trips: index) -> (i1, i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %i = %c0 to %trips step %c1 iter_args(%last = %x) -> !m {
    %next = tensor.concat dim(1) %last, %x : (!m, !m) -> !m
    scf.yield %next : !m
  }
  %x0 = tensor.dim %x, %c0 : !m
  %y0 = tensor.dim %y, %c0 : !m
  %x1 = tensor.dim %x, %c1 : !m
  %y1 = tensor.dim %y, %c1 : !m
  %rows = arith.cmpi eq, %x0, %y0 : index
  %columns = arith.cmpi eq, %x1, %y1 : index
  return %rows, %columns : i1, i1
}

// A counter and a flag that both go from 0 to 1 are of different kinds.
// CHECK-LABEL: @counter_and_flag
// CHECK: scf.if
func.func @counter_and_flag(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %false = arith.constant false
  %true = arith.constant true
  %count, %has_run = scf.for %i = %c0 to %n step %c1 iter_args(%a = %c0, %b = %false) -> (index, i1) {
    scf.yield %c1, %true : index, i1
  }
  %chosen = scf.if %has_run -> index {
    scf.yield %n : index
  } else {
    scf.yield %count : index
  }
  return %chosen : index
}

// CHECK-LABEL: @vast_rank(%arg0: tensor<*xf32>)
func.func @vast_rank(%x: !any) {
  %rank = tensor.rank %x : !any
  nsa.expect_sizes(%rank) ["1000000000000"] : index
  return
}

// No argument could have the result's elements, so its type is left to the run-time checks.
// CHECK-LABEL: @too_many_elements
// CHECK-SAME:    (%arg0: tensor<?x?xf32>,
func.func @too_many_elements(%x: !m, %value: tensor<f32>) -> tensor<4611686018427387904x9xf32> {
  %y = nsa.fill_diagonal_v2 %x, %value : (!m, tensor<f32>) -> tensor<4611686018427387904x9xf32>
  return %y : tensor<4611686018427387904x9xf32>
}
