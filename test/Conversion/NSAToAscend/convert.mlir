// RUN: nsa-opt %s --nsa-to-ascend-pipeline=soc=Ascend910B3 -o %t.mlir
// RUN: FileCheck %s < %t.mlir --implicit-check-not="ascend.aclnn.{{[^c]}}" --implicit-check-not=ascend.synchronize
// A second conversion changes nothing.
// RUN: nsa-opt %t.mlir --convert-nsa-to-ascend | diff %t.mlir -
// RUN: nsa-translate --ascend-to-cpp %t.mlir | %cxx -std=c++17 -fsyntax-only -Wall -Wextra -Werror -I %nsa_source_dir/lib/Target/Ascend/StandIn/include -x c++ -

// CHECK: func.func private @never_called(tensor<?xf32>) -> vector<2xf32>
func.func private @never_called(tensor<?xf32>) -> vector<2xf32>

// CHECK-LABEL: @stays_on_the_device
//  CHECK-SAME: (%[[S:.*]]: !ascend.stream, %[[X:.*]]: !ascend.tensor<8x3xf32>, %[[V:.*]]: !ascend.tensor<f32>)
//   CHECK-DAG: %[[C0:.*]] = arith.constant 0
//   CHECK-DAG: %[[C4:.*]] = arith.constant 4
//       CHECK: %[[G:.*]] = ascend.alloc %[[S]] : !ascend.tensor<8x3xf32>
//  CHECK-NEXT: ascend.aclnn.gelu_backward_v2(%[[S]], %[[X]], %[[X]], %[[G]]) {tanh}
//  CHECK-NEXT: %[[Y:.*]] = ascend.writable %[[S]], %[[G]]
//  CHECK-NEXT: %[[D:.*]] = ascend.strided_view %[[Y]][%[[C0]]] strides(%[[C4]]) : {{.*}} to !ascend.tensor<6xf32>
//  CHECK-NEXT: ascend.aclnn.call "InplaceCopy"(%[[S]], %[[D]], %[[V]])
//  CHECK-NEXT: return %[[Y]]
func.func @stays_on_the_device(%x: tensor<8x3xf32>, %v: tensor<f32>) -> tensor<*xf32> {
  %g = nsa.gelu_grad_v2 %x, %x approximate(tanh) : (tensor<8x3xf32>, tensor<8x3xf32>) -> tensor<*xf32>
  %y = nsa.fill_diagonal_v2 %g, %v wrap : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// CHECK-LABEL: @lengths_come_down_once
//       CHECK: ascend.synchronize
//  CHECK-NEXT: ascend.download
//   CHECK-NOT: ascend.download
//       CHECK: nsa.check {{.*}} on ascend910b, expected the bytes that a core needs
//       CHECK: ascend.aclnn.nsa_compress(
//   CHECK-NOT: ascend.download
//       CHECK: nsa.check {{.*}} on ascend910b, expected the head size to be a multiple of 16, but found {}
// CHECK-COUNT-4: ascend.aclnn.nsa_compress_grad(
func.func @lengths_come_down_once(%x: tensor<?x?x?xf16>, %w: tensor<?x?xf16>, %lens: tensor<?xi32>) -> tensor<?x?xf16> {
  %y = nsa.compress %x, %w, %lens block_size(32) stride(16)
      : (tensor<?x?x?xf16>, tensor<?x?xf16>, tensor<?xi32>) -> tensor<?x?x?xf16>
  %dx, %dw = nsa.compress_grad %y, %x, %w, %lens block_size(32) stride(16)
      : (tensor<?x?x?xf16>, tensor<?x?x?xf16>, tensor<?x?xf16>, tensor<?xi32>) -> (tensor<?x?x?xf16>, tensor<?x?xf16>)
  return %dw : tensor<?x?xf16>
}

// CHECK-LABEL: @constant_lengths
//   CHECK-NOT: ascend.constant
//       CHECK: ascend.int_array [32, 80]
//       CHECK: ascend.alloc {{.*}} : !ascend.tensor<3x1x16xbf16>
//       CHECK: ascend.aclnn.nsa_compress(
func.func @constant_lengths(%x: tensor<99x1x16xbf16>, %w: tensor<32x1xbf16>) -> tensor<?x1x16xbf16> {
  %lens = arith.constant dense<[32, 80]> : tensor<2xi32>
  %y = nsa.compress %x, %w, %lens block_size(32) stride(16)
      : (tensor<99x1x16xbf16>, tensor<32x1xbf16>, tensor<2xi32>) -> tensor<?x1x16xbf16>
  return %y : tensor<?x1x16xbf16>
}

// CHECK-LABEL: @nothing_to_launch
// CHECK-COUNT-2: ascend.zero
//   CHECK-NOT: ascend.zero
//       CHECK: return
func.func @nothing_to_launch(%e: tensor<0x4xf32>, %x: tensor<31x1x16xf16>, %w: tensor<32x1xf16>)
    -> (tensor<*xf32>, tensor<*xf16>, tensor<*xf32>) {
  %g = nsa.gelu_grad_v2 %e, %e : (tensor<0x4xf32>, tensor<0x4xf32>) -> tensor<*xf32>
  %y = nsa.compress %x, %w block_size(32) stride(16) : (tensor<31x1x16xf16>, tensor<32x1xf16>) -> tensor<*xf16>
  %dx, %dw = nsa.compress_grad %y, %x, %w block_size(32) stride(16)
      : (tensor<*xf16>, tensor<31x1x16xf16>, tensor<32x1xf16>) -> (tensor<*xf16>, tensor<*xf16>)
  %none = arith.constant dense<> : tensor<0xi64>
  %r = nsa.feeds_repeat %e, %none output_size(3) : (tensor<0x4xf32>, tensor<0xi64>) -> tensor<*xf32>
  return %g, %dw, %r : tensor<*xf32>, tensor<*xf16>, tensor<*xf32>
}

// CHECK-LABEL: @over_two_to_the_31_elements
//       CHECK: ascend.synchronize
//       CHECK: ascend.aclnn.nsa_compress(
func.func @over_two_to_the_31_elements(%x: tensor<2097168x8x128xf16>, %w: tensor<32x8xf16>, %lens: tensor<2xi32>) -> tensor<*xf16> {
  %y = nsa.compress %x, %w, %lens block_size(32) stride(16)
      : (tensor<2097168x8x128xf16>, tensor<32x8xf16>, tensor<2xi32>) -> tensor<*xf16>
  return %y : tensor<*xf16>
}

// CHECK-LABEL: @vast_splats
//       CHECK: ascend.constant {{.*}} -> !ascend.tensor<f32>
//       CHECK: ascend.aclnn.call "InplaceCopy"
//       CHECK: ascend.zero
func.func @vast_splats() -> (tensor<2147483648x2147483648xf32>, tensor<9223372036854775807xi1>) {
  %0 = arith.constant dense<-0.0> : tensor<2147483648x2147483648xf32>
  %1 = arith.constant dense<false> : tensor<9223372036854775807xi1>
  return %0, %1 : tensor<2147483648x2147483648xf32>, tensor<9223372036854775807xi1>
}

// Nothing is filled for a sum that starts at 0, and a transposed operand is not copied.
// CHECK-LABEL: @linear
//   CHECK-NOT: ascend.zero
//       CHECK: %[[W:.*]] = ascend.strided_view %arg2
//   CHECK-NOT: ascend.copy
//       CHECK: ascend.aclnn.call "Matmul"(%arg0, %arg1, %[[W]], %
func.func @linear(%x: tensor<5x8xf16>, %w: tensor<3x8xf16>) -> tensor<5x3xf16> {
  %zeros = arith.constant dense<0.0> : tensor<5x3xf16>
  %y = linalg.matmul indexing_maps = [affine_map<(i, j, k) -> (i, k)>,
      affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]
      ins(%x, %w : tensor<5x8xf16>, tensor<3x8xf16>) outs(%zeros : tensor<5x3xf16>) -> tensor<5x3xf16>
  return %y : tensor<5x3xf16>
}

// An unused lse is not put together.
// CHECK-LABEL: @window
//       CHECK: ascend.causal_mask
//       CHECK: ascend.aclnn.call "FlashAttentionVarLenScore"
//   CHECK-NOT: ascend.aclnn.call
func.func @window(%x: tensor<64x1x16xf16>) -> tensor<64x1x16xf16> {
  %out, %lse = nsa.window_attention %x, %x, %x window(8)
      : (tensor<64x1x16xf16>, tensor<64x1x16xf16>, tensor<64x1x16xf16>)
      -> (tensor<64x1x16xf16>, tensor<64x1xf32>)
  return %out : tensor<64x1x16xf16>
}
