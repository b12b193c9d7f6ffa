// Every op and attribute of the dialect's version 1. Inputs/version-1.mlirbc was
// written from this text by release 0.1: neither may ever change.

// RUN: nsa-opt %s -o %t.text
// RUN: nsa-opt %S/Inputs/version-1.mlirbc -o %t.stored
// RUN: diff %t.text %t.stored
// RUN: nsa-opt %s --emit-bytecode | nsa-opt -o %t.fresh
// RUN: diff %t.text %t.fresh
// RUN: FileCheck %s < %t.stored

// CHECK: nsa.target = "ascend950"
// CHECK: block_size(32) stride(16) seq_len_type(lengths)
// CHECK: layout(BSND)
// CHECK: approximate(tanh)
// CHECK: wrap
// CHECK: output_size(15)
module attributes {nsa.target = "ascend950"} {
  func.func @compress(%x: tensor<100x4x64xbf16>, %w: tensor<32x4xbf16>,
                      %ends: tensor<2xi64>, %lengths: tensor<?xi32>,
                      %batch: tensor<2x64x4x64xbf16>) {
    %y = nsa.compress %x, %w, %ends block_size(32) stride(16)
        : (tensor<100x4x64xbf16>, tensor<32x4xbf16>, tensor<2xi64>) -> tensor<?x4x64xbf16>
    %dx, %dw = nsa.compress_grad %y, %x, %w, %lengths
        block_size(32) stride(16) seq_len_type(lengths)
        : (tensor<?x4x64xbf16>, tensor<100x4x64xbf16>, tensor<32x4xbf16>, tensor<?xi32>)
        -> (tensor<100x4x64xbf16>, tensor<32x4xbf16>)
    %b = nsa.compress %batch, %w block_size(32) stride(16) layout(BSND)
        : (tensor<2x64x4x64xbf16>, tensor<32x4xbf16>) -> tensor<2x3x4x64xbf16>
    return
  }

  func.func @gelu_grad_v2(%dy: tensor<1x16xf32>, %x: tensor<*xf32>) {
    %exact = nsa.gelu_grad_v2 %dy, %x : (tensor<1x16xf32>, tensor<*xf32>) -> tensor<*xf32>
    %tanh = nsa.gelu_grad_v2 %dy, %x approximate(tanh)
        : (tensor<1x16xf32>, tensor<*xf32>) -> tensor<*xf32>
    return
  }

  func.func @fill_diagonal_v2(%x: tensor<8x3xi32>, %one: tensor<i32>) {
    %once = nsa.fill_diagonal_v2 %x, %one : (tensor<8x3xi32>, tensor<i32>) -> tensor<8x3xi32>
    %wrapped = nsa.fill_diagonal_v2 %x, %one wrap
        : (tensor<8x3xi32>, tensor<i32>) -> tensor<8x3xi32>
    return
  }

  func.func @feeds_repeat(%feeds: tensor<4x5xf16>, %times: tensor<4xi32>) {
    %y = nsa.feeds_repeat %feeds, %times output_size(15)
        : (tensor<4x5xf16>, tensor<4xi32>) -> tensor<15x5xf16>
    return
  }

  func.func @check(%holds: i1, %size: index) {
    nsa.check %holds, "the size is {}"(%size)
    return
  }

  func.func private @attributes() attributes {
    test.approximate = [#nsa.approximate<none>, #nsa.approximate<tanh>],
    test.layout = [#nsa.layout<TND>, #nsa.layout<BSND>],
    test.seq_len_type = [#nsa.seq_len_type<cumsum>, #nsa.seq_len_type<lengths>]
  }
}
