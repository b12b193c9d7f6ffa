// RUN: nsa-opt %s | nsa-opt | FileCheck %s
// RUN: nsa-opt %s --mlir-print-op-generic | nsa-opt | FileCheck %s
// RUN: nsa-opt %s --emit-bytecode | nsa-opt | FileCheck %s

!t = tensor<*xf16>
!lse = tensor<*xf32>
!i32 = tensor<*xi32>
!i64 = tensor<*xi64>

// CHECK-LABEL: @optional_operands
// CHECK-SAME: (%[[X:[^:]*]]: {{[^%]*}}%[[LENS:[^:]*]]: {{[^%]*}}%[[NEW:[^:]*]]: {{[^%]*}}%[[TABLE:[^:]*]]:
func.func @optional_operands(%x: !t, %lens: !i64, %new: !i32, %table: !i64) {
  // CHECK: nsa.window_attention %[[X]], %[[X]], %[[X]] window(4) :
  %0:2 = nsa.window_attention %x, %x, %x window(4) : (!t, !t, !t) -> (!t, !lse)
  // CHECK: %[[X]], %[[LENS]] window(4) :
  %1:2 = nsa.window_attention %x, %x, %x, %lens window(4) : (!t, !t, !t, !i64) -> (!t, !lse)
  // CHECK: %[[X]], %[[LENS]] queries(%[[NEW]]) window(4) :
  %2:2 = nsa.window_attention %x, %x, %x, %lens queries(%new) window(4) : (!t, !t, !t, !i64, !i32) -> (!t, !lse)
  // CHECK: %[[X]], %[[LENS]] queries(%[[NEW]]) pages(%[[TABLE]]) window(4) :
  %3:2 = nsa.window_attention %x, %x, %x, %lens queries(%new) pages(%table) window(4)
      : (!t, !t, !t, !i64, !i32, !i64) -> (!t, !lse)
  return
}

// CHECK-LABEL: @clauses_in_any_order
func.func @clauses_in_any_order(%x: !t, %lse: !lse, %i: !i64) {
  // CHECK: nsa.compress_attention {{.*}} block_size(4) stride(2) select_size(8) select_count(3) keep_first(0) keep_last(3) scale(0.5) scores(shifted) seq_len_type(lengths) :
  %0:3 = nsa.compress_attention %x, %x, %x, %i seq_len_type(lengths) scores(shifted) scale(0.5) keep_last(3)
      keep_first(0) select_count(3) select_size(8) stride(2) block_size(4) : (!t, !t, !t, !i64) -> (!t, !lse, !i32)
  // CHECK: nsa.selected_attention {{.*}} select_size(8) scale(0.5) seq_len_type(lengths) :
  %1:2 = nsa.selected_attention %x, %x, %x, %i, %i scale(0.5) seq_len_type(lengths) select_size(8)
      : (!t, !t, !t, !i64, !i64) -> (!t, !lse)
  // CHECK: nsa.compress_attention_grad {{.*}} block_size(4) stride(2) scale(0.5) :
  %2:3 = nsa.compress_attention_grad %x, %x, %x, %x, %x, %lse stride(2) scale(0.5) block_size(4)
      : (!t, !t, !t, !t, !t, !lse) -> (!t, !t, !t)
  // CHECK: nsa.selected_attention_grad {{.*}} select_size(8) scale(0.5) :
  %3:3 = nsa.selected_attention_grad %x, %x, %x, %x, %x, %lse, %i scale(0.5) select_size(8)
      : (!t, !t, !t, !t, !t, !lse, !i64) -> (!t, !t, !t)
  // CHECK: nsa.window_attention_grad {{.*}} window(4) seq_len_type(lengths) {user.tag} :
  %4:3 = nsa.window_attention_grad %x, %x, %x, %x, %x, %lse, %i seq_len_type(lengths) window(4) {user.tag}
      : (!t, !t, !t, !t, !t, !lse, !i64) -> (!t, !t, !t)
  // CHECK: nsa.compress_with_cache {{.*}} block_size(4) stride(2) seq_len_type(lengths) :
  %5 = nsa.compress_with_cache %x, %x, %x, %i, %i pages(%i) seq_len_type(lengths) stride(2) block_size(4)
      : (!t, !t, !t, !i64, !i64, !i64) -> !t
  return
}

// CHECK-LABEL: @defaults_are_left_out
// CHECK: select_count(3) :
func.func @defaults_are_left_out(%x: !t) {
  %0:3 = nsa.compress_attention %x, %x, %x block_size(4) stride(2) select_size(8) select_count(3)
      keep_first(1) keep_last(2) scores(overlap) seq_len_type(cumsum) : (!t, !t, !t) -> (!t, !lse, !i32)
  return
}

// A scale keeps every bit, in the fewest digits.
// CHECK-LABEL: @scales
func.func @scales(%x: !t) {
  // CHECK: scale(1.0)
  %0:2 = nsa.window_attention %x, %x, %x window(4) scale(1) : (!t, !t, !t) -> (!t, !lse)
  // CHECK: scale(-3.0)
  %1:2 = nsa.window_attention %x, %x, %x window(4) scale(-3) : (!t, !t, !t) -> (!t, !lse)
  // CHECK: scale(0.07216878364870323)
  %2:2 = nsa.window_attention %x, %x, %x window(4) scale(0.07216878364870323) : (!t, !t, !t) -> (!t, !lse)
  // CHECK: scale(1.0e-30)
  %3:2 = nsa.window_attention %x, %x, %x window(4) scale(1.0e-30) : (!t, !t, !t) -> (!t, !lse)
  // CHECK: scale(0.0)
  %4:2 = nsa.window_attention %x, %x, %x window(4) scale(0.0) : (!t, !t, !t) -> (!t, !lse)
  return
}
