// RUN: nsa-opt %s --nsa-cpu-lower-tosa | FileCheck %s --implicit-check-not=tosa.

// CHECK-LABEL: @layer
// CHECK:       linalg.batch_matmul
// CHECK:       math.tanh
// CHECK:       linalg.reduce
// CHECK:       return {{.*}} : tensor<1x?x1xf32>
func.func @layer(%x: tensor<1x?x8xf32>, %w: tensor<1x8x4xf32>) -> tensor<1x?x1xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %0 = tosa.matmul %x, %w, %zero, %zero : (tensor<1x?x8xf32>, tensor<1x8x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x?x4xf32>
  %1 = tosa.tanh %0 : (tensor<1x?x4xf32>) -> tensor<1x?x4xf32>
  %2 = tosa.reduce_sum %1 {axis = 2 : i32} : (tensor<1x?x4xf32>) -> tensor<1x?x1xf32>
  return %2 : tensor<1x?x1xf32>
}
