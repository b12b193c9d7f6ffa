// RUN: nsa-opt %s --nsa-cpu-outline --split-input-file | FileCheck %s

!t = tensor<8x8xf32>

// Ops that are alike share a kernel, and each call says where its op stood.
// CHECK:       func.func private @[[KERNEL:[^(]*]](
// CHECK-NEXT:    nsa.fill_diagonal_v2
// CHECK-NOT:   func.func private
// CHECK:       func.func @twice
// CHECK-NEXT:    call @[[KERNEL]](%arg0, %arg2) {nsa_cpu.sites
// CHECK-NEXT:    call @[[KERNEL]](%arg1, %arg2) {nsa_cpu.sites
// CHECK-NEXT:    return
func.func @twice(%a: !t, %b: !t, %value: tensor<f32>) -> (!t, !t) {
  %0 = nsa.fill_diagonal_v2 %a, %value : (!t, tensor<f32>) -> !t
  %1 = nsa.fill_diagonal_v2 %b, %value : (!t, tensor<f32>) -> !t
  return %0, %1 : !t, !t
}

// -----

!t = tensor<8x8xf32>

// Another attribute makes another kernel.
// CHECK-COUNT-2: func.func private @unlike
// CHECK:         func.func @unlike
func.func @unlike(%a: !t, %value: tensor<f32>) -> (!t, !t) {
  %0 = nsa.fill_diagonal_v2 %a, %value : (!t, tensor<f32>) -> !t
  %1 = nsa.fill_diagonal_v2 %a, %value wrap : (!t, tensor<f32>) -> !t
  return %0, %1 : !t, !t
}

// -----

!t = tensor<8x8xf32>

// A producer goes with its only consumer.
// CHECK:       func.func private @chain
// CHECK-NEXT:    arith.negf
// CHECK-NEXT:    nsa.gelu_grad_v2
// CHECK:       func.func @chain
// CHECK-NEXT:    call
// CHECK-NEXT:    return
func.func @chain(%x: !t) -> !t {
  %0 = arith.negf %x : !t
  %1 = nsa.gelu_grad_v2 %0, %x : (!t, !t) -> !t
  return %1 : !t
}

// -----

!t = tensor<?xf32>

// Sizes are read where they come from, so that neither they nor a splat keep ops apart.
// CHECK:       func.func private @sizes
// CHECK-DAG:     arith.negf
// CHECK-DAG:     tensor.splat
// CHECK:         arith.mulf
// CHECK-NOT:   func.func private
// CHECK:       func.func @sizes
// CHECK:         %[[SIZE:.*]] = tensor.dim %arg0
// CHECK:         return %{{.*}}, %[[SIZE]]
func.func @sizes(%a: !t, %factor: f32) -> (!t, index) {
  %c0 = arith.constant 0 : index
  %negated = arith.negf %a : !t
  %size = tensor.dim %negated, %c0 : !t
  %factors = tensor.splat %factor[%size] : !t
  %again = tensor.dim %factors, %c0 : !t
  %product = arith.mulf %negated, %factors : !t
  return %product, %again : !t, index
}

// -----

!t = tensor<?xf32>

// A choice between whole tensors has the size of either.
// CHECK:       func.func @choice
// CHECK-NEXT:    arith.constant
// CHECK-NEXT:    %[[CHOSEN:.*]] = arith.select
// CHECK-NEXT:    tensor.dim %[[CHOSEN]]
func.func @choice(%first: i1, %a: !t, %b: !t) -> index {
  %c0 = arith.constant 0 : index
  %chosen = arith.select %first, %a, %b : !t
  %size = tensor.dim %chosen, %c0 : !t
  return %size : index
}
