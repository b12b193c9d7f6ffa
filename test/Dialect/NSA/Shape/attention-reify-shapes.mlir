// RUN: nsa-opt %s --resolve-ranked-shaped-type-result-dims --canonicalize --cse \
// RUN:   | FileCheck %s --implicit-check-not=nsa.

!t = tensor<?x?x?xf32>
!pool = tensor<?x?x?x?xf32>
!lse = tensor<?x?xf32>
!blocks = tensor<?x?x?xi32>
!list = tensor<?xi32>
!table = tensor<?x?xi32>

// CHECK-LABEL: @paged
// CHECK-DAG: %[[TOKENS:.*]] = tensor.dim %arg0, %c0
// CHECK-DAG: %[[HEADS:.*]] = tensor.dim %arg0, %c1
// CHECK-DAG: %[[SIZE:.*]] = tensor.dim %arg2, %c3
// CHECK-DAG: %[[KEY_HEADS:.*]] = tensor.dim %arg{{1|2}}, %c2
// CHECK: return %[[TOKENS]], %[[SIZE]], %[[HEADS]], %[[KEY_HEADS]], %c5
func.func @paged(%q: !t, %k: !pool, %v: !pool, %lens: !list, %table: !table) -> (index, index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %out, %lse, %blocks = nsa.compress_attention %q, %k, %v, %lens queries(%lens) pages(%table)
      block_size(4) stride(2) select_size(8) select_count(5) : (!t, !pool, !pool, !list, !list, !table) -> (!t, !lse, !blocks)
  %0 = tensor.dim %out, %c0 : !t
  %1 = tensor.dim %out, %c2 : !t
  %2 = tensor.dim %lse, %c1 : !lse
  %3 = tensor.dim %blocks, %c1 : !blocks
  %4 = tensor.dim %blocks, %c2 : !blocks
  return %0, %1, %2, %3, %4 : index, index, index, index, index
}

// CHECK-LABEL: @sizes_of_other_operands
// CHECK: return %c20, %c6
func.func @sizes_of_other_operands(%x: !t, %v: tensor<?x?x6xf32>, %blocks: tensor<20x?x?xi32>) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %selected:2 = nsa.selected_attention %x, %x, %x, %blocks select_size(8) : (!t, !t, !t, tensor<20x?x?xi32>) -> (!t, !lse)
  %window:2 = nsa.window_attention %x, %x, %v window(4) : (!t, !t, tensor<?x?x6xf32>) -> (!t, !lse)
  %0 = tensor.dim %selected#1, %c0 : !lse
  %1 = tensor.dim %window#0, %c2 : !t
  return %0, %1 : index, index
}

// 20 tokens have 9 windows. In a chunk, dk has the rows of k and not those of q.
// CHECK-LABEL: @gradients
// CHECK: %[[ROWS:.*]] = tensor.dim %arg1, %c0
// CHECK: return %c9, %[[ROWS]], %c20
func.func @gradients(%q: tensor<20x?x?xf32>, %k: !t, %o: !t, %lse: !lse, %blocks: !blocks, %lens: !list) -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %compress:3 = nsa.compress_attention_grad %o, %q, %k, %k, %o, %lse block_size(4) stride(2)
      : (!t, tensor<20x?x?xf32>, !t, !t, !t, !lse) -> (!t, !t, !t)
  %selected:3 = nsa.selected_attention_grad %o, %q, %k, %k, %o, %lse, %blocks, %lens queries(%lens) select_size(8)
      : (!t, tensor<20x?x?xf32>, !t, !t, !t, !lse, !blocks, !list, !list) -> (!t, !t, !t)
  %window:3 = nsa.window_attention_grad %o, %q, %k, %k, %o, %lse window(4)
      : (!t, tensor<20x?x?xf32>, !t, !t, !t, !lse) -> (!t, !t, !t)
  %0 = tensor.dim %compress#1, %c0 : !t
  %1 = tensor.dim %selected#1, %c0 : !t
  %2 = tensor.dim %window#2, %c0 : !t
  return %0, %1, %2 : index, index, index
}

// CHECK-LABEL: @cache
// CHECK: %[[ROWS:.*]] = tensor.dim %arg2, %c0
// CHECK: return %[[ROWS]], %c2
func.func @cache(%x: !pool, %w: tensor<4x2xf32>, %cache: !t, %list: !list, %table: !table) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %next = nsa.compress_with_cache %x, %w, %cache, %list, %list pages(%table) block_size(4) stride(2)
      : (!pool, tensor<4x2xf32>, !t, !list, !list, !table) -> !t
  %0 = tensor.dim %next, %c0 : !t
  %1 = tensor.dim %next, %c1 : !t
  return %0, %1 : index, index
}
