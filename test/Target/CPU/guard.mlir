// RUN: nsa-opt %s --nsa-cpu-guard | FileCheck %s --implicit-check-not=cf.assert

// CHECK-LABEL: @index
// CHECK:       nsa.check
// CHECK:       tensor.extract
func.func @index(%x: tensor<?xf32>, %i: index) -> f32 {
  %0 = tensor.extract %x[%i] : tensor<?xf32>
  return %0 : f32
}

// CHECK-LABEL: @division
// CHECK:       nsa.check
// CHECK:       arith.divsi
func.func @division(%a: i32, %b: i32) -> i32 {
  %0 = arith.divsi %a, %b : i32
  return %0 : i32
}

// CHECK-LABEL: @unknown_sizes
// CHECK:       nsa.check
// CHECK:       linalg.generic
func.func @unknown_sizes(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %0 = arith.addf %a, %b : tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @known_sizes
// CHECK-NOT:   nsa.check
// CHECK:       linalg.generic
func.func @known_sizes(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  %0 = arith.addf %a, %b : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @assertion
// CHECK:       nsa.check %arg0, "the gate is shut"
func.func @assertion(%holds: i1) {
  cf.assert %holds, "the gate is shut"
  return
}
