// RUN: nsa-test-opt %s --allow-unregistered-dialect --test-reify-shapes --verify-diagnostics | FileCheck %s
// RUN: nsa-opt %s --resolve-ranked-shaped-type-result-dims --canonicalize | FileCheck %s --check-prefix=RESOLVE

// CHECK-LABEL: @windows
// CHECK: %[[TOKENS:.*]] = tensor.dim %arg0
// CHECK: %[[REST:.*]] = arith.subi %[[TOKENS]], %c4
// CHECK: arith.divsi %[[REST]], %c2
// CHECK: %[[ROWS:.*]] = arith.select
// CHECK: "test.sizes"(%[[ROWS]]) {shape = tensor<?x2x8xindex>}
// RESOLVE-LABEL: @windows
// RESOLVE-NOT: nsa.
// RESOLVE: %[[ROWS:.*]] = arith.select
// RESOLVE-NEXT: return %[[ROWS]]
func.func @windows(%x: tensor<?x2x8xf32>, %w: tensor<4x2xf32>) -> index {
  %y = nsa.compress %x, %w block_size(4) stride(2) : (tensor<?x2x8xf32>, tensor<4x2xf32>) -> tensor<?x2x8xf32>
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %y, %c0 : tensor<?x2x8xf32>
  return %rows : index
}

// CHECK-LABEL: @ragged_windows
// CHECK: %[[SCAN:.*]]:2 = scf.for
// CHECK: tensor.extract %arg2
// CHECK-NOT: nsa.check
// CHECK: "test.sizes"(%[[SCAN]]#1) {shape = tensor<?x2x8xindex>}
// RESOLVE-LABEL: @ragged_windows
// RESOLVE-NOT: nsa.
func.func @ragged_windows(%x: tensor<12x2x8xf32>, %w: tensor<4x2xf32>, %lens: tensor<?xi32>) -> index {
  %y = nsa.compress %x, %w, %lens block_size(4) stride(2) : (tensor<12x2x8xf32>, tensor<4x2xf32>, tensor<?xi32>) -> tensor<?x2x8xf32>
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %y, %c0 : tensor<?x2x8xf32>
  return %rows : index
}

// RESOLVE-LABEL: @known_sizes
// RESOLVE-DAG: %[[ROWS:.*]] = arith.constant 3 : index
// RESOLVE-DAG: %[[SIZE:.*]] = arith.constant 15 : index
// RESOLVE-NEXT: return %[[ROWS]], %[[SIZE]]
func.func @known_sizes(%x: tensor<?x2x8xf32>, %w: tensor<4x2xf32>, %times: tensor<?xi32>) -> (index, index) {
  %lens = arith.constant dense<[5, 12]> : tensor<2xi32>
  %y = nsa.compress %x, %w, %lens block_size(4) stride(2) : (tensor<?x2x8xf32>, tensor<4x2xf32>, tensor<2xi32>) -> tensor<?x2x8xf32>
  %r = nsa.feeds_repeat %x, %times output_size(15) : (tensor<?x2x8xf32>, tensor<?xi32>) -> tensor<?x2x8xf32>
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %y, %c0 : tensor<?x2x8xf32>
  %size = tensor.dim %r, %c0 : tensor<?x2x8xf32>
  return %rows, %size : index, index
}

// CHECK-LABEL: @gradients
// CHECK: %[[TOKENS:.*]] = tensor.dim %arg1
// CHECK: "test.sizes"(%[[TOKENS]]) {shape = tensor<?x2x8xindex>}
// CHECK: "test.sizes"() {shape = tensor<4x2xindex>}
func.func @gradients(%dy: tensor<?x2x8xf32>, %x: tensor<?x2x8xf32>, %w: tensor<4x2xf32>) {
  %dx, %dw = nsa.compress_grad %dy, %x, %w block_size(4) stride(2) : (tensor<?x2x8xf32>, tensor<?x2x8xf32>, tensor<4x2xf32>) -> (tensor<?x2x8xf32>, tensor<4x2xf32>)
  return
}

// A test for 1, since the larger of 0 and 1 would be wrong.
// CHECK-LABEL: @broadcast
// CHECK: %[[DY:.*]] = tensor.dim %arg0
// CHECK: %[[X:.*]] = tensor.dim %arg1
// CHECK: %[[SIZE:.*]] = arith.select %{{.*}}, %[[DY]], %[[X]]
// CHECK: "test.sizes"(%[[SIZE]]) {shape = tensor<?xindex>}
func.func @broadcast(%dy: tensor<?xf32>, %x: tensor<?xf32>) {
  %0 = nsa.gelu_grad_v2 %dy, %x : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return
}

// CHECK-LABEL: @unranked
// CHECK-NEXT: nsa.fill_diagonal_v2
// CHECK-NEXT: nsa.fill_diagonal_v2
// CHECK-NEXT: nsa.feeds_repeat
func.func @unranked(%x: tensor<*xf32>, %matrix: tensor<?x?xf32>, %value: tensor<f32>, %times: tensor<?xi32>) {
  // expected-remark @+1 {{cannot be reified}}
  %0 = nsa.fill_diagonal_v2 %x, %value : (tensor<*xf32>, tensor<f32>) -> tensor<?x?xf32>
  // expected-remark @+1 {{cannot be reified}}
  %1 = nsa.fill_diagonal_v2 %matrix, %value : (tensor<?x?xf32>, tensor<f32>) -> tensor<*xf32>
  // expected-remark @+1 {{cannot be reified}}
  %2 = nsa.feeds_repeat %x, %times output_size(4) : (tensor<*xf32>, tensor<?xi32>) -> tensor<?x?xf32>
  return
}
