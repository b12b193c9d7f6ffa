// RUN: nsa-opt %s --nsa-cpu-guard --nsa-cpu-select-kernels --nsa-cpu-fuse | FileCheck %s

// CHECK-LABEL: @gelu_between_elementwise_ops
// CHECK:       linalg.generic
// CHECK:         arith.addf %in
// CHECK:         nsa_cpu.mul_add
// CHECK:         arith.negf
// CHECK-NOT:   linalg.generic
// CHECK:       return
func.func @gelu_between_elementwise_ops(%a: tensor<8x64xf32>, %x: tensor<8x64xf32>) -> tensor<8x64xf32> {
  %dy = arith.addf %a, %x : tensor<8x64xf32>
  %dx = nsa.gelu_grad_v2 %dy, %x : (tensor<8x64xf32>, tensor<8x64xf32>) -> tensor<8x64xf32>
  %y = arith.negf %dx : tensor<8x64xf32>
  return %y : tensor<8x64xf32>
}

// Either operand may broadcast at run time, so the gradient extracts its inputs.
// CHECK-LABEL: @gelu_of_unknown_sizes
// CHECK:       linalg.generic
// CHECK-DAG:     math.sqrt
// CHECK-DAG:     nsa_cpu.mul_add
// CHECK:         arith.negf
// CHECK-NOT:   linalg.generic
// CHECK:       return
func.func @gelu_of_unknown_sizes(%a: tensor<?xf32>, %x: tensor<?xf32>) -> tensor<?xf32> {
  %dy = math.sqrt %a : tensor<?xf32>
  %dx = nsa.gelu_grad_v2 %dy, %x : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %y = arith.negf %dx : tensor<?xf32>
  return %y : tensor<?xf32>
}

// The sums live in a loop's argument, not in a tensor.
// CHECK-LABEL: @compress
// CHECK-NOT:   xf64>
// CHECK:       linalg.generic {{.*}}["parallel", "parallel", "parallel"]
// CHECK:         scf.for {{.*}} -> (f64)
// CHECK:         arith.truncf {{.*}} to bf16
// CHECK-NOT:   linalg.generic
// CHECK:       return
func.func @compress(%x: tensor<96x4x64xbf16>, %w: tensor<32x4xbf16>) -> tensor<5x4x64xbf16> {
  %y = nsa.compress %x, %w block_size(32) stride(16) : (tensor<96x4x64xbf16>, tensor<32x4xbf16>) -> tensor<5x4x64xbf16>
  return %y : tensor<5x4x64xbf16>
}

// 511 * 32 * 4 * 64 terms hold 15 parts of 2^18.
// CHECK-LABEL: @weight_gradient
// CHECK:       scf.forall ({{.*}}) in (15) {{.*}} -> (tensor<15x32x4xf64>)
// CHECK:       linalg.generic {{.*}} outs({{.*}} : tensor<32x4xf32>)
func.func @weight_gradient(%dy: tensor<511x4x64xf32>, %x: tensor<8192x4x64xf32>, %w: tensor<32x4xf32>) -> tensor<32x4xf32> {
  %dx, %dw = nsa.compress_grad %dy, %x, %w block_size(32) stride(16)
      : (tensor<511x4x64xf32>, tensor<8192x4x64xf32>, tensor<32x4xf32>) -> (tensor<8192x4x64xf32>, tensor<32x4xf32>)
  return %dw : tensor<32x4xf32>
}
