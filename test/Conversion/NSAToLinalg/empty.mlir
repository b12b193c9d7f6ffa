// RUN: nsa-opt %s --convert-nsa-to-linalg --canonicalize | FileCheck %s --implicit-check-not=nsa.
// RUN: nsa-run %s --function vast_pool --input 2x1x4xf32=3 --input 1x1x4xf32=1 \
// RUN:   --expect 2x1x4xf32=3 --expect 1x1xf32=-inf

// The definitions slice tensors that have a static size of 0.
// CHECK-LABEL: func @no_sequences
func.func @no_sequences(%dy: tensor<0x2x?x?xf32>, %x: tensor<?x?x?x?xf32>, %w: tensor<4x?xf32>) -> tensor<*xf32> {
  %dx, %dw = nsa.compress_grad %dy, %x, %w block_size(4) stride(3) layout(BSND)
      : (tensor<0x2x?x?xf32>, tensor<?x?x?x?xf32>, tensor<4x?xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  return %dx : tensor<*xf32>
}

// CHECK-LABEL: func @no_channels
func.func @no_channels(%q: tensor<3x2x0xf32>, %v: tensor<3x2x4xf32>) -> tensor<*xf32> {
  %out, %lse = nsa.window_attention %q, %q, %v window(2)
      : (tensor<3x2x0xf32>, tensor<3x2x0xf32>, tensor<3x2x4xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  return %out : tensor<*xf32>
}

!pool = tensor<0x4611686018427387904x1x4xf32>
!cache = tensor<2x1x4xf32>
!q = tensor<1x1x4xf32>
!list = tensor<1xi64>
!table = tensor<1x1xi64>

// The pool is empty, although its other sizes overflow.
// CHECK-LABEL: func @vast_pool
func.func @vast_pool(%cache: !cache, %q: !q) -> (!cache, tensor<1x1xf32>) {
  %pool = tensor.empty() : !pool
  %w = arith.constant dense<1.0> : tensor<4x1xf32>
  %none = arith.constant dense<0> : !list
  %table = arith.constant dense<0> : !table
  %same = nsa.compress_with_cache %pool, %w, %cache, %none, %none pages(%table) block_size(4) stride(2)
      : (!pool, tensor<4x1xf32>, !cache, !list, !list, !table) -> !cache
  %out, %lse = nsa.window_attention %q, %pool, %pool, %none queries(%none) pages(%table) window(3)
      : (!q, !pool, !pool, !list, !list, !table) -> (!q, tensor<1x1xf32>)
  return %same, %lse : !cache, tensor<1x1xf32>
}
