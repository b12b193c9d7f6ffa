// RUN: nsa-opt %s --nsa-cpu-select-kernels=cpu=haswell | FileCheck %s --implicit-check-not='= nsa.'
// RUN: not nsa-opt %s --nsa-cpu-select-kernels=cpu=hazwell 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// UNKNOWN: unknown CPU 'hazwell'

// A polynomial stands for the definition's erfc.
// CHECK-LABEL: @gelu
// CHECK-NOT:   math.erf
// CHECK:       nsa_cpu.mul_add
// CHECK-NOT:   math.erf
func.func @gelu(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = nsa.gelu_grad_v2 %x, %x : (tensor<64xf32>, tensor<64xf32>) -> tensor<64xf32>
  return %0 : tensor<64xf32>
}

!t = tensor<3001x2x32xf32>

// Attention checks its lengths, runs on threads in vectors, and has no queries-by-keys matrix.
// CHECK-LABEL: @attention
// CHECK:       nsa.check {{.*}}'lens'
// CHECK-NOT:   {{3001x([0-9]+x)?3001|linalg.generic.*"reduction"}}
// CHECK:       omp.parallel
// CHECK:       vector<8xf32>
// CHECK-NOT:   {{3001x([0-9]+x)?3001|linalg.generic.*"reduction"}}
func.func @attention(%x: !t, %lens: tensor<2xi32>) -> !t {
  %0:2 = nsa.window_attention %x, %x, %x, %lens window(512) : (!t, !t, !t, tensor<2xi32>) -> (!t, tensor<3001x2xf32>)
  return %0#0 : !t
}
