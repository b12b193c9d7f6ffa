// RUN: nsa-opt %s --canonicalize | FileCheck %s

!x = tensor<9x2x8xf32>
!none = tensor<0x2x8xf32>
!t = tensor<?x?x?xf32>
!lse = tensor<?x?xf32>

// CHECK-LABEL: @casts_are_absorbed
// CHECK-NEXT: nsa.window_attention %arg0, %arg0, %arg0, %arg1 window(4)
// CHECK-SAME:   tensor<2xi32>) -> (tensor<9x2x8xf32>, tensor<9x2xf32>)
// CHECK-NEXT: return
func.func @casts_are_absorbed(%x: !x, %lens: tensor<2xi32>) -> (!x, tensor<9x2xf32>) {
  %t = tensor.cast %x : !x to !t
  %list = tensor.cast %lens : tensor<2xi32> to tensor<?xi32>
  %out, %lse = nsa.window_attention %t, %t, %t, %list window(4) : (!t, !t, !t, tensor<?xi32>) -> (!t, !lse)
  %0 = tensor.cast %out : !t to !x
  %1 = tensor.cast %lse : !lse to tensor<9x2xf32>
  return %0, %1 : !x, tensor<9x2xf32>
}

// Without the cast, the op would not verify.
// CHECK-LABEL: @conflicting_cast_stays
// CHECK-NEXT: tensor.cast
// CHECK-NEXT: nsa.selected_attention
func.func @conflicting_cast_stays(%x: !x, %blocks: tensor<8x2x3xi32>) -> !t {
  %cast = tensor.cast %blocks : tensor<8x2x3xi32> to tensor<?x?x?xi32>
  %0:2 = nsa.selected_attention %x, %x, %x, %cast select_size(4) : (!x, !x, !x, tensor<?x?x?xi32>) -> (!t, !lse)
  return %0#0 : !t
}

// CHECK-LABEL: @no_tokens
// CHECK-NOT: nsa.
// CHECK-DAG: arith.constant dense<> : tensor<0x2x8xf32>
// CHECK-DAG: arith.constant dense<> : tensor<0x2xf32>
// CHECK-DAG: arith.constant dense<> : tensor<0x2x3xi32>
// CHECK-NOT: nsa.
// CHECK: return
func.func @no_tokens(%x: !none) -> (!none, tensor<0x2x3xi32>, tensor<0x2xf32>, !none) {
  %out, %lse, %blocks = nsa.compress_attention %x, %x, %x block_size(4) stride(2) select_size(8) select_count(3)
      : (!none, !none, !none) -> (!none, tensor<0x2xf32>, tensor<0x2x3xi32>)
  %0:3 = nsa.window_attention_grad %x, %x, %x, %x, %out, %lse window(4)
      : (!none, !none, !none, !none, !none, tensor<0x2xf32>) -> (!none, !none, !none)
  return %out, %blocks, %lse, %0#1 : !none, tensor<0x2x3xi32>, tensor<0x2xf32>, !none
}

// The lengths may be wrong, and that must be reported.
// CHECK-LABEL: @no_tokens_but_a_check
// CHECK-NEXT: nsa.window_attention
func.func @no_tokens_but_a_check(%x: !none, %lens: tensor<2xi32>) -> !none {
  %0:2 = nsa.window_attention %x, %x, %x, %lens window(4) : (!none, !none, !none, tensor<2xi32>) -> (!none, !lse)
  return %0#0 : !none
}

// CHECK-LABEL: @unused
// CHECK-NEXT: return
func.func @unused(%x: !x, %pool: tensor<3x4x2x8xf32>, %w: tensor<4x2xf32>, %list: tensor<2xi32>, %table: tensor<2x2xi32>) {
  %0:2 = nsa.window_attention %x, %x, %x window(4) : (!x, !x, !x) -> (!t, !lse)
  %1 = nsa.compress_with_cache %pool, %w, %x, %list, %list pages(%table) block_size(4) stride(2)
      : (tensor<3x4x2x8xf32>, tensor<4x2xf32>, !x, tensor<2xi32>, tensor<2xi32>, tensor<2x2xi32>) -> !x
  return
}
