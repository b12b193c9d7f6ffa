// RUN: nsa-opt %s --convert-nsa-to-linalg --mlir-print-local-scope | mlir-opt --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not='{{memref|call|vector|scf.forall|fastmath|xi8>}}'

// The structure that lets upstream passes tile and fuse each op. A stock mlir-opt reads it.

// CHECK-LABEL: func @compress(
// CHECK-NOT:   tensor.extract
// CHECK:       linalg.generic {{.*}}(d0 * 2 + d3, d1, d2){{.*}}"reduction"
// CHECK:         arith.mulf {{.*}} : f64
// CHECK:       arith.truncf {{.*}} to bf16
// CHECK-NOT:   arith.truncf
// CHECK:       return {{.*}} : tensor<5x2x8xbf16>
func.func @compress(%x: tensor<12x2x8xbf16>, %w: tensor<4x2xbf16>) -> tensor<5x2x8xbf16> {
  %y = nsa.compress %x, %w block_size(4) stride(2)
      : (tensor<12x2x8xbf16>, tensor<4x2xbf16>) -> tensor<5x2x8xbf16>
  return %y : tensor<5x2x8xbf16>
}

// Both gradients are there, whoever uses them.
// CHECK-LABEL: func @only_dw(
// CHECK:       scf.for {{.*}} -> (tensor<12x2x8xf64>)
// CHECK:       linalg.generic {{.*}}"reduction"{{.*}} outs({{.*}}tensor<4x2xf64>
// CHECK:       return
func.func @only_dw(%dy: tensor<5x2x8xf32>, %x: tensor<12x2x8xf32>, %w: tensor<4x2xf32>)
    -> tensor<4x2xf32> {
  %dx, %dw = nsa.compress_grad %dy, %x, %w block_size(4) stride(2)
      : (tensor<5x2x8xf32>, tensor<12x2x8xf32>, tensor<4x2xf32>)
      -> (tensor<12x2x8xf32>, tensor<4x2xf32>)
  return %dw : tensor<4x2xf32>
}

// A static broadcast is an indexing map, and the op is one elementwise generic.
// CHECK-LABEL: func @gelu(
// CHECK:       linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (0, d1)>,
// CHECK-SAME:    iterator_types = ["parallel", "parallel"]
// CHECK-NOT:   linalg.generic
// CHECK:         math.erfc
// CHECK:         arith.truncf {{.*}} : f32 to f16
// CHECK-NOT:   linalg.generic
// CHECK:       return
func.func @gelu(%dy: tensor<1x8xf16>, %x: tensor<4x8xf16>) -> tensor<4x8xf16> {
  %dx = nsa.gelu_grad_v2 %dy, %x : (tensor<1x8xf16>, tensor<4x8xf16>) -> tensor<4x8xf16>
  return %dx : tensor<4x8xf16>
}

// CHECK-LABEL: func @fill_diagonal(
// CHECK:       linalg.generic {{.*}} ins(%arg0 : tensor<8x3xi32>)
// CHECK:         arith.select
// CHECK:       return
func.func @fill_diagonal(%x: tensor<8x3xi32>, %value: tensor<i32>) -> tensor<8x3xi32> {
  %y = nsa.fill_diagonal_v2 %x, %value wrap : (tensor<8x3xi32>, tensor<i32>) -> tensor<8x3xi32>
  return %y : tensor<8x3xi32>
}

// The counts are checked before the result exists, and no arithmetic touches the rows.
// CHECK-LABEL: func @feeds_repeat(
// CHECK:       cf.assert {{.*}} the sum of 'times' to be at most 15
// CHECK:       tensor.empty() : tensor<15x5xf16>
// CHECK-NOT:   arith.{{extf|mulf|addf}}
// CHECK:       return
func.func @feeds_repeat(%feeds: tensor<4x5xf16>, %times: tensor<4xi32>) -> tensor<15x5xf16> {
  %y = nsa.feeds_repeat %feeds, %times output_size(15)
      : (tensor<4x5xf16>, tensor<4xi32>) -> tensor<15x5xf16>
  return %y : tensor<15x5xf16>
}

// CHECK-LABEL: func @empty_result(
// CHECK-NEXT:  %[[EMPTY:.*]] = tensor.empty() : tensor<0x3xf32>
// CHECK-NEXT:  %[[CAST:.*]] = tensor.cast %[[EMPTY]]
// CHECK-NEXT:  return %[[CAST]] : tensor<*xf32>
func.func @empty_result(%dy: tensor<0x3xf32>, %x: tensor<1x3xf32>) -> tensor<*xf32> {
  %dx = nsa.gelu_grad_v2 %dy, %x : (tensor<0x3xf32>, tensor<1x3xf32>) -> tensor<*xf32>
  return %dx : tensor<*xf32>
}
