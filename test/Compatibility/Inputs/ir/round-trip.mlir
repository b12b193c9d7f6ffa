// RUN: nsa-opt %s | nsa-opt | FileCheck %s
// RUN: nsa-opt %s --mlir-print-op-generic | nsa-opt | FileCheck %s
// RUN: nsa-opt %s --emit-bytecode | nsa-opt | FileCheck %s

// CHECK: module attributes {nsa.target = "ascend910b"}
module attributes {nsa.target = "ascend910b"} {
  // CHECK-LABEL: @compress
  func.func @compress(%x: tensor<100x4x64xbf16>, %batch: tensor<2x64x4x64xbf16>, %w: tensor<32x4xbf16>, %lens: tensor<2xi64>) {
    // CHECK-NEXT: nsa.compress %arg0, %arg2, %arg3 block_size(32) stride(16) : (tensor<100x4x64xbf16>, tensor<32x4xbf16>, tensor<2xi64>) -> tensor<?x4x64xbf16>
    %y = nsa.compress %x, %w, %lens block_size(32) stride(16) : (tensor<100x4x64xbf16>, tensor<32x4xbf16>, tensor<2xi64>) -> tensor<?x4x64xbf16>
    // CHECK-NEXT: nsa.compress %arg1, %arg2 block_size(32) stride(16) layout(BSND) : (
    %b = nsa.compress %batch, %w block_size(32) stride(16) layout(BSND) : (tensor<2x64x4x64xbf16>, tensor<32x4xbf16>) -> tensor<2x3x4x64xbf16>
    // Defaults are not printed, and the optional clauses come in any order.
    // CHECK-NEXT: nsa.compress %arg0, %arg2 block_size(32) stride(64) {host.note} : (
    %d = nsa.compress %x, %w block_size(32) stride(64) layout(TND) seq_len_type(cumsum) {host.note} : (tensor<100x4x64xbf16>, tensor<32x4xbf16>) -> tensor<*xbf16>
    // CHECK-NEXT: nsa.compress_grad %0, %arg0, %arg2, %arg3 block_size(32) stride(16) seq_len_type(lengths) : ({{.*}}) -> (tensor<100x4x64xbf16>, tensor<32x4xbf16>)
    %dx, %dw = nsa.compress_grad %y, %x, %w, %lens block_size(32) stride(16) seq_len_type(lengths)
        : (tensor<?x4x64xbf16>, tensor<100x4x64xbf16>, tensor<32x4xbf16>, tensor<2xi64>) -> (tensor<100x4x64xbf16>, tensor<32x4xbf16>)
    // CHECK-NEXT: nsa.compress_grad %1, %arg1, %arg2 block_size(32) stride(16) layout(BSND) : (
    %db:2 = nsa.compress_grad %b, %batch, %w block_size(32) stride(16) layout(BSND)
        : (tensor<2x3x4x64xbf16>, tensor<2x64x4x64xbf16>, tensor<32x4xbf16>) -> (tensor<*xbf16>, tensor<?x?xbf16>)
    return
  }

  // CHECK-LABEL: @gelu_grad
  func.func @gelu_grad(%dy: tensor<1x16xf32>, %x: tensor<8x16xf32>) {
    // CHECK-NEXT: nsa.gelu_grad_v2 %arg0, %arg1 approximate(tanh) : (tensor<1x16xf32>, tensor<8x16xf32>) -> tensor<8x16xf32>
    %0 = nsa.gelu_grad_v2 %dy, %x approximate(tanh) : (tensor<1x16xf32>, tensor<8x16xf32>) -> tensor<8x16xf32>
    // The verifier does not apply the chip's rule.
    // CHECK-NEXT: nsa.gelu_grad_v2 %arg1, %arg0 : (
    %1 = nsa.gelu_grad_v2 %x, %dy approximate(none) : (tensor<8x16xf32>, tensor<1x16xf32>) -> tensor<8x16xf32>
    return
  }

  // CHECK-LABEL: @fill_diagonal
  func.func @fill_diagonal(%x: tensor<8x3xi32>, %one: tensor<i32>, %bytes: tensor<*xui8>, %byte: tensor<1x1xui8>) {
    // CHECK-NEXT: nsa.fill_diagonal_v2 %arg0, %arg1 wrap : (tensor<8x3xi32>, tensor<i32>) -> tensor<8x3xi32>
    %0 = nsa.fill_diagonal_v2 %x, %one wrap : (tensor<8x3xi32>, tensor<i32>) -> tensor<8x3xi32>
    // CHECK-NEXT: nsa.fill_diagonal_v2 %arg2, %arg3 : (tensor<*xui8>, tensor<1x1xui8>) -> tensor<0x0x0xui8>
    %1 = nsa.fill_diagonal_v2 %bytes, %byte : (tensor<*xui8>, tensor<1x1xui8>) -> tensor<0x0x0xui8>
    return
  }

  // The verifier never reads a constant.
  // CHECK-LABEL: @feeds_repeat
  func.func @feeds_repeat(%feeds: tensor<4x5xf32>) {
    %times = arith.constant dense<-1> : tensor<4xi32>
    // CHECK: nsa.feeds_repeat %arg0, %{{.*}} output_size(15) : (tensor<4x5xf32>, tensor<4xi32>) -> tensor<15x5xf32>
    %0 = nsa.feeds_repeat %feeds, %times output_size(15) : (tensor<4x5xf32>, tensor<4xi32>) -> tensor<15x5xf32>
    return
  }

  // CHECK-LABEL: @check
  func.func @check(%fits: i1, %rows: index) {
    // CHECK-NEXT: nsa.check %arg0, "found {} rows"(%arg1)
    nsa.check %fits, "found {} rows"(%rows)
    // CHECK-NEXT: nsa.check %arg0, "too many rows"{{$}}
    nsa.check %fits, "too many rows"
    return
  }
}
