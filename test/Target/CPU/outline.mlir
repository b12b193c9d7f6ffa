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
