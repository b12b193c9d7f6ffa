// RUN: nsa-opt %s --nsa-cpu-outline --nsa-cpu-guard --nsa-cpu-fuse=contractions | FileCheck %s

// An activation joins the product before it, also where another product follows.
// CHECK:      nsa_cpu.dot {{.*}} tensor<32x48xf32> -> f32
// CHECK-NOT:  linalg.yield
// CHECK:      math.tanh
func.func @two_layers(%x: tensor<64x32xf32>, %up: tensor<32x48xf32>, %down: tensor<48x16xf32>) -> tensor<64x16xf32> {
  %wide = arith.constant dense<0.0> : tensor<64x48xf32>
  %narrow = arith.constant dense<0.0> : tensor<64x16xf32>
  %0 = linalg.matmul ins(%x, %up : tensor<64x32xf32>, tensor<32x48xf32>) outs(%wide : tensor<64x48xf32>) -> tensor<64x48xf32>
  %1 = math.tanh %0 : tensor<64x48xf32>
  %2 = linalg.matmul ins(%1, %down : tensor<64x48xf32>, tensor<48x16xf32>) outs(%narrow : tensor<64x16xf32>) -> tensor<64x16xf32>
  return %2 : tensor<64x16xf32>
}
