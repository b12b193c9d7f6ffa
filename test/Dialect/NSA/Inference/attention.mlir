// RUN: %check_inference

!t = tensor<*xf16>
!lse = tensor<*xf32>
!blocks = tensor<*xi32>

// Sequences of 9 and 11 tokens have 3 and 4 windows.
// CHECK-LABEL: @three_branches
// CHECK-SAME: -> (tensor<20x4x6xf16>, tensor<20x4xf32>, tensor<20x2x3xi32>, tensor<20x4x6xf16>, tensor<20x4xf32>, tensor<7x2x8xf16>, tensor<20x2x6xf16>, tensor<20x4x8xf16>)
func.func @three_branches(%q: tensor<20x4x8xf16>, %k: tensor<20x2x8xf16>, %v: tensor<20x2x6xf16>, %w: tensor<4x2xf16>)
    -> (!t, !lse, !blocks, !t, !lse, !t, !t, !t) {
  %lens = arith.constant dense<[9, 20]> : tensor<2xi64>
  %kc = nsa.compress %k, %w, %lens block_size(4) stride(2) : (tensor<20x2x8xf16>, tensor<4x2xf16>, tensor<2xi64>) -> !t
  %vc = nsa.compress %v, %w, %lens block_size(4) stride(2) : (tensor<20x2x6xf16>, tensor<4x2xf16>, tensor<2xi64>) -> !t
  %o1, %l1, %blocks = nsa.compress_attention %q, %kc, %vc, %lens block_size(4) stride(2) select_size(8) select_count(3)
      : (tensor<20x4x8xf16>, !t, !t, tensor<2xi64>) -> (!t, !lse, !blocks)
  %o2, %l2 = nsa.selected_attention %q, %k, %v, %blocks, %lens select_size(8)
      : (tensor<20x4x8xf16>, tensor<20x2x8xf16>, tensor<20x2x6xf16>, !blocks, tensor<2xi64>) -> (!t, !lse)
  %o3, %l3 = nsa.window_attention %q, %k, %v, %lens window(5)
      : (tensor<20x4x8xf16>, tensor<20x2x8xf16>, tensor<20x2x6xf16>, tensor<2xi64>) -> (!t, !lse)
  %g1:3 = nsa.compress_attention_grad %o1, %q, %kc, %vc, %o1, %l1, %lens block_size(4) stride(2)
      : (!t, tensor<20x4x8xf16>, !t, !t, !t, !lse, tensor<2xi64>) -> (!t, !t, !t)
  %g2:3 = nsa.selected_attention_grad %o2, %q, %k, %v, %o2, %l2, %blocks, %lens select_size(8)
      : (!t, tensor<20x4x8xf16>, tensor<20x2x8xf16>, tensor<20x2x6xf16>, !t, !lse, !blocks, tensor<2xi64>) -> (!t, !t, !t)
  %g3:3 = nsa.window_attention_grad %o3, %q, %k, %v, %o3, %l3, %lens window(5)
      : (!t, tensor<20x4x8xf16>, tensor<20x2x8xf16>, tensor<20x2x6xf16>, !t, !lse, tensor<2xi64>) -> (!t, !t, !t)
  return %o1, %l1, %blocks, %o2, %l3, %g1#1, %g2#2, %g3#0 : !t, !lse, !blocks, !t, !lse, !t, !t, !t
}

// CHECK-LABEL: @nothing_but_ranks
// CHECK-SAME: -> (tensor<?x?x?xf16>, tensor<?x?xf32>, tensor<?x?x3xi32>)
func.func @nothing_but_ranks(%x: !t) -> (!t, !lse, !blocks) {
  %0:3 = nsa.compress_attention %x, %x, %x block_size(4) stride(2) select_size(8) select_count(3)
      : (!t, !t, !t) -> (!t, !lse, !blocks)
  return %0#0, %0#1, %0#2 : !t, !lse, !blocks
}

// A size flows back from a later operand to q.
// CHECK-LABEL: @tokens_of_v
// CHECK-SAME: -> tensor<20x?x6xf16>
func.func @tokens_of_v(%x: !t, %v: tensor<20x2x6xf16>) -> !t {
  %0:2 = nsa.window_attention %x, %x, %v window(5) : (!t, !t, tensor<20x2x6xf16>) -> (!t, !lse)
  return %0#0 : !t
}

// CHECK-LABEL: @tokens_of_blocks
// CHECK-SAME: -> tensor<20x?xf32>
func.func @tokens_of_blocks(%x: !t, %blocks: tensor<20x2x3xi32>) -> !lse {
  %0:2 = nsa.selected_attention %x, %x, %x, %blocks select_size(8) : (!t, !t, !t, tensor<20x2x3xi32>) -> (!t, !lse)
  return %0#1 : !lse
}

// The gradients get what only dy, lse and k know.
// CHECK-LABEL: @backwards
// CHECK-SAME: -> (tensor<20x4x8xf16>, tensor<20x2x8xf16>, tensor<20x2x6xf16>, tensor<9x2x6xf16>)
func.func @backwards(%dy: tensor<?x?x6xf16>, %x: !t, %k: tensor<?x2x8xf16>, %lse: tensor<20x4xf32>) -> (!t, !t, !t, !t) {
  %0:3 = nsa.window_attention_grad %dy, %x, %k, %x, %x, %lse window(5)
      : (tensor<?x?x6xf16>, !t, tensor<?x2x8xf16>, !t, !t, tensor<20x4xf32>) -> (!t, !t, !t)
  %1:3 = nsa.compress_attention_grad %dy, %x, %k, %x, %x, %lse block_size(4) stride(2)
      : (tensor<?x?x6xf16>, !t, tensor<?x2x8xf16>, !t, !t, tensor<20x4xf32>) -> (!t, !t, !t)
  return %0#0, %0#1, %0#2, %1#2 : !t, !t, !t, !t
}

// With `queries`, the keys say nothing about the rows of q.
// CHECK-LABEL: @chunk
// CHECK-SAME: -> tensor<?x?x8xf16>
func.func @chunk(%q: !t, %k: tensor<20x2x8xf16>, %lens: tensor<2xi32>) -> !t {
  %0:2 = nsa.window_attention %q, %k, %k, %lens queries(%lens) window(5)
      : (!t, tensor<20x2x8xf16>, tensor<20x2x8xf16>, tensor<2xi32>, tensor<2xi32>) -> (!t, !lse)
  return %0#0 : !t
}

// CHECK-LABEL: @decode
// CHECK-SAME: -> (tensor<5x4x2x8xf16>, tensor<3x4x8xf16>, tensor<3x2x3xi32>)
func.func @decode(%q: tensor<3x4x8xf16>, %pool: tensor<?x16x2x8xf16>, %w: !t, %cache: tensor<5x4x?x?xf16>, %i: !blocks, %table: !blocks)
    -> (!t, !t, !blocks) {
  %next = nsa.compress_with_cache %pool, %w, %cache, %i, %i pages(%table) block_size(4) stride(2)
      : (tensor<?x16x2x8xf16>, !t, tensor<5x4x?x?xf16>, !blocks, !blocks, !blocks) -> !t
  %0:3 = nsa.compress_attention %q, %next, %next, %i queries(%i) pages(%table) block_size(4) stride(2) select_size(8) select_count(3)
      : (tensor<3x4x8xf16>, !t, !t, !blocks, !blocks, !blocks) -> (!t, !lse, !blocks)
  return %next, %0#0, %0#2 : !t, !t, !blocks
}
