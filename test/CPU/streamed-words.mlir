// Without SSE4A, as on Intel's CPUs, only an integer register can stream a word.
// A cached store among the streamed ones would make the loop five times slower.
// RUN: nsa-run %s --cpu=skylake-avx512 --emit-assembly=- | FileCheck %s
// RUN: nsa-run %s --cpu=haswell --emit-assembly=- | FileCheck %s

// Each row of 67 floats starts and ends with words and half words.
// CHECK-DAG: movntiq
// CHECK-DAG: movntil
// CHECK-DAG: vmovntps
func.func @main(%x: tensor<65536x5x67xf32>, %w: tensor<7x5xf32>) -> tensor<21844x5x67xf32> {
  %y = nsa.compress %x, %w block_size(7) stride(3) : (tensor<65536x5x67xf32>, tensor<7x5xf32>) -> tensor<21844x5x67xf32>
  return %y : tensor<21844x5x67xf32>
}
