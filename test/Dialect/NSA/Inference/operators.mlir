// RUN: %check_inference

// CHECK-LABEL: @compress_without_lens
// CHECK-SAME: -> (tensor<5x4x64xbf16>, tensor<2x3x4x64xbf16>, tensor<0x4x64xbf16>)
func.func @compress_without_lens(%x: tensor<100x?x64xbf16>, %batch: tensor<2x64x4x64xbf16>, %short: tensor<31x4x64xbf16>, %w: tensor<32x4xbf16>)
    -> (tensor<*xbf16>, tensor<*xbf16>, tensor<*xbf16>) {
  %0 = nsa.compress %x, %w block_size(32) stride(16) : (tensor<100x?x64xbf16>, tensor<32x4xbf16>) -> tensor<*xbf16>
  %1 = nsa.compress %batch, %w block_size(32) stride(16) layout(BSND) : (tensor<2x64x4x64xbf16>, tensor<32x4xbf16>) -> tensor<*xbf16>
  %2 = nsa.compress %short, %w block_size(32) stride(16) : (tensor<31x4x64xbf16>, tensor<32x4xbf16>) -> tensor<*xbf16>
  return %0, %1, %2 : tensor<*xbf16>, tensor<*xbf16>, tensor<*xbf16>
}

// -----

// No window crosses a sequence's end, and a short sequence has none.
// CHECK-LABEL: @compress_with_constant_lens
// CHECK-SAME: -> (tensor<3x2x8xf32>, tensor<3x2x8xf32>, tensor<0x2x8xf32>, tensor<1x2x8xf32>, tensor<3x2x8xf32>)
func.func @compress_with_constant_lens(%x: tensor<?x2x8xf32>, %w: tensor<4x2xf32>)
    -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {
  %two = arith.constant dense<[5, 7]> : tensor<2xi32>
  %gaps = arith.constant dense<[0, 4, 0, 6, 0]> : tensor<5xi64>
  %none = arith.constant dense<0> : tensor<3xi64>
  %short = arith.constant dense<[3, 4, 1]> : tensor<3xi64>
  %ends = arith.constant dense_resource<ends> : tensor<3xi32>
  %0 = nsa.compress %x, %w, %two block_size(4) stride(2) seq_len_type(lengths) : (tensor<?x2x8xf32>, tensor<4x2xf32>, tensor<2xi32>) -> tensor<*xf32>
  %1 = nsa.compress %x, %w, %gaps block_size(4) stride(2) seq_len_type(lengths) : (tensor<?x2x8xf32>, tensor<4x2xf32>, tensor<5xi64>) -> tensor<*xf32>
  %2 = nsa.compress %x, %w, %none block_size(4) stride(2) seq_len_type(lengths) : (tensor<?x2x8xf32>, tensor<4x2xf32>, tensor<3xi64>) -> tensor<*xf32>
  %3 = nsa.compress %x, %w, %short block_size(4) stride(2) seq_len_type(lengths) : (tensor<?x2x8xf32>, tensor<4x2xf32>, tensor<3xi64>) -> tensor<*xf32>
  %4 = nsa.compress %x, %w, %ends block_size(4) stride(2) : (tensor<?x2x8xf32>, tensor<4x2xf32>, tensor<3xi32>) -> tensor<*xf32>
  return %0, %1, %2, %3, %4 : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
}

// The offsets 0, 5 and 12.
{-# dialect_resources: { builtin: { ends: "0x0400000000000000050000000C000000" } } #-}

// -----

// CHECK-LABEL: @compress_of_unranked
// CHECK-SAME: -> tensor<?x4x?xf16>
func.func @compress_of_unranked(%x: tensor<*xf16>, %w: tensor<?x4xf16>, %lens: tensor<*xi64>) -> tensor<*xf16> {
  %0 = nsa.compress %x, %w, %lens block_size(32) stride(16) : (tensor<*xf16>, tensor<?x4xf16>, tensor<*xi64>) -> tensor<*xf16>
  return %0 : tensor<*xf16>
}

// -----

// CHECK-LABEL: @every_result_position
// CHECK-SAME: -> (tensor<100x4x64xf32>, tensor<32x4xf32>, f32, tensor<100x4x64xf32>)
// CHECK-NOT: tensor.cast
func.func @every_result_position(%dy: tensor<?x4x64xf32>, %x: tensor<100x?x?xf32>, %w: tensor<*xf32>, %scalar: f32)
    -> (tensor<*xf32>, tensor<*xf32>, f32, tensor<*xf32>) {
  %dx, %dw = nsa.compress_grad %dy, %x, %w block_size(32) stride(16)
      : (tensor<?x4x64xf32>, tensor<100x?x?xf32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  return %dx, %dw, %scalar, %dx : tensor<*xf32>, tensor<*xf32>, f32, tensor<*xf32>
}

// -----

// CHECK-LABEL: @gelu_broadcasts
// CHECK-SAME: -> (tensor<0x3xf32>, tensor<0xf32>, tensor<?x3xf32>, tensor<0x3xf32>, tensor<*xf32>)
func.func @gelu_broadcasts(%no_rows: tensor<0x3xf32>, %row: tensor<1x3xf32>, %empty: tensor<0xf32>, %scalar: tensor<f32>, %any: tensor<?x?xf32>, %unranked: tensor<*xf32>)
    -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {
  %0 = nsa.gelu_grad_v2 %no_rows, %row : (tensor<0x3xf32>, tensor<1x3xf32>) -> tensor<*xf32>
  %1 = nsa.gelu_grad_v2 %empty, %scalar : (tensor<0xf32>, tensor<f32>) -> tensor<*xf32>
  %2 = nsa.gelu_grad_v2 %any, %row : (tensor<?x?xf32>, tensor<1x3xf32>) -> tensor<*xf32>
  %3 = nsa.gelu_grad_v2 %any, %no_rows : (tensor<?x?xf32>, tensor<0x3xf32>) -> tensor<*xf32>
  %4 = nsa.gelu_grad_v2 %unranked, %row : (tensor<*xf32>, tensor<1x3xf32>) -> tensor<*xf32>
  return %0, %1, %2, %3, %4 : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
}

// -----

module attributes {nsa.target = "ascend910b"} {
  // CHECK-LABEL: @gelu_has_the_shape_of_x
  // CHECK-SAME: -> (tensor<1x3xf32>, tensor<1x3xf32>)
  func.func @gelu_has_the_shape_of_x(%any: tensor<?x?xf32>, %unranked: tensor<*xf32>, %x: tensor<1x3xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
    %0 = nsa.gelu_grad_v2 %any, %x : (tensor<?x?xf32>, tensor<1x3xf32>) -> tensor<*xf32>
    %1 = nsa.gelu_grad_v2 %unranked, %x : (tensor<*xf32>, tensor<1x3xf32>) -> tensor<*xf32>
    return %0, %1 : tensor<*xf32>, tensor<*xf32>
  }

  module attributes {nsa.target = "ascend950"} {
    // CHECK-LABEL: @nearest_chip_counts
    // CHECK-SAME: -> tensor<8x3xf32>
    func.func @nearest_chip_counts(%dy: tensor<8x3xf32>, %x: tensor<1x3xf32>) -> tensor<*xf32> {
      %0 = nsa.gelu_grad_v2 %dy, %x : (tensor<8x3xf32>, tensor<1x3xf32>) -> tensor<*xf32>
      return %0 : tensor<*xf32>
    }
  }
}

// -----

// CHECK-LABEL: @fill_diagonal
// CHECK-SAME: -> (tensor<5x5x5xi8>, tensor<?x3xi8>)
func.func @fill_diagonal(%cube: tensor<?x5x?xi8>, %matrix: tensor<?x3xi8>, %value: tensor<i8>) -> (tensor<*xi8>, tensor<*xi8>) {
  %0 = nsa.fill_diagonal_v2 %cube, %value : (tensor<?x5x?xi8>, tensor<i8>) -> tensor<*xi8>
  %1 = nsa.fill_diagonal_v2 %matrix, %value wrap : (tensor<?x3xi8>, tensor<i8>) -> tensor<*xi8>
  return %0, %1 : tensor<*xi8>, tensor<*xi8>
}

// -----

// CHECK-LABEL: @feeds_repeat
// CHECK-SAME: -> (tensor<15x5xf32>, tensor<*xf32>)
func.func @feeds_repeat(%feeds: tensor<?x5xf32>, %unranked: tensor<*xf32>, %times: tensor<?xi32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %0 = nsa.feeds_repeat %feeds, %times output_size(15) : (tensor<?x5xf32>, tensor<?xi32>) -> tensor<*xf32>
  %1 = nsa.feeds_repeat %unranked, %times output_size(15) : (tensor<*xf32>, tensor<?xi32>) -> tensor<*xf32>
  return %0, %1 : tensor<*xf32>, tensor<*xf32>
}

// -----

// CHECK-LABEL: @declared_sizes_count_too
// CHECK-SAME: -> (tensor<7x3xf32>, tensor<5x5x5xf32>)
func.func @declared_sizes_count_too(%x: tensor<?x3xf32>, %cube: tensor<?x?x?xf32>, %value: tensor<f32>) -> (tensor<7x?xf32>, tensor<?x5x?xf32>) {
  %0 = nsa.gelu_grad_v2 %x, %x : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<7x?xf32>
  %1 = nsa.fill_diagonal_v2 %cube, %value : (tensor<?x?x?xf32>, tensor<f32>) -> tensor<?x5x?xf32>
  return %0, %1 : tensor<7x?xf32>, tensor<?x5x?xf32>
}

// -----

// CHECK-LABEL: @encodings
// CHECK-SAME: -> (tensor<4x4xf32, "tiled">, tensor<4x4xf32, "packed">, tensor<4x4xf32>)
func.func @encodings(%x: tensor<4x4xf32, "tiled">, %value: tensor<f32>) -> (tensor<*xf32>, tensor<?x?xf32, "packed">, tensor<?x?xf32>) {
  %0 = nsa.fill_diagonal_v2 %x, %value : (tensor<4x4xf32, "tiled">, tensor<f32>) -> tensor<*xf32>
  %1 = nsa.gelu_grad_v2 %0, %0 : (tensor<*xf32>, tensor<*xf32>) -> tensor<?x?xf32, "packed">
  // CHECK: tensor.cast %{{.*}} : tensor<4x4xf32, "packed"> to tensor<4x4xf32>
  %2 = tensor.cast %1 : tensor<?x?xf32, "packed"> to tensor<?x?xf32>
  return %0, %1, %2 : tensor<*xf32>, tensor<?x?xf32, "packed">, tensor<?x?xf32>
}
