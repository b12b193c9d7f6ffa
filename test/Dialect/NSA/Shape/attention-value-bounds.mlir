// RUN: nsa-test-opt %s --allow-unregistered-dialect --test-value-bounds --verify-diagnostics

!t = tensor<?x?x?xf32>
!lse = tensor<?x?xf32>
!blocks = tensor<?x?x?xi32>
!list = tensor<?xi32>

func.func @bounded_tokens(%wanted: index, %k: !t, %lens: !list) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %tokens = affine.min affine_map<(n) -> (n, 64)>(%wanted)
  %empty = tensor.empty(%tokens) : tensor<?x2x8xf32>
  %q = tensor.cast %empty : tensor<?x2x8xf32> to !t
  %o1, %l1, %blocks = nsa.compress_attention %q, %k, %k, %lens block_size(4) stride(2) select_size(8) select_count(5)
      : (!t, !t, !t, !list) -> (!t, !lse, !blocks)
  %o2, %l2 = nsa.selected_attention %o1, %k, %k, %blocks, %lens queries(%lens) select_size(8)
      : (!t, !t, !t, !blocks, !list, !list) -> (!t, !lse)
  %o3, %l3 = nsa.window_attention %o2, %k, %k window(4) : (!t, !t, !t) -> (!t, !lse)
  %rows = tensor.dim %l3, %c0 : !lse
  // expected-remark @+1 {{[0, 64]}}
  "test.bound"(%rows) : (index) -> ()
  %count = tensor.dim %blocks, %c2 : !blocks
  %c5 = arith.constant 5 : index
  // expected-remark @+1 {{equal}}
  "test.equal"(%count, %c5) : (index, index) -> ()
  return
}

func.func @gradients_are_like_their_operands(%q: !t, %k: !t, %v: !t, %o: !t, %lse: !lse, %blocks: !blocks, %lens: !list) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %compress:3 = nsa.compress_attention_grad %o, %q, %k, %v, %o, %lse, %lens block_size(4) stride(2)
      : (!t, !t, !t, !t, !t, !lse, !list) -> (!t, !t, !t)
  %tokens = tensor.dim %q, %c0 : !t
  %0 = tensor.dim %compress#0, %c0 : !t
  // expected-remark @+1 {{equal}}
  "test.equal"(%0, %tokens) : (index, index) -> ()

  %selected:3 = nsa.selected_attention_grad %o, %q, %k, %v, %o, %lse, %blocks, %lens queries(%lens) select_size(8)
      : (!t, !t, !t, !t, !t, !lse, !blocks, !list, !list) -> (!t, !t, !t)
  %rows = tensor.dim %k, %c0 : !t
  %1 = tensor.dim %selected#1, %c0 : !t
  // expected-remark @+1 {{equal}}
  "test.equal"(%1, %rows) : (index, index) -> ()

  %window:3 = nsa.window_attention_grad %o, %q, %k, %v, %o, %lse window(4) : (!t, !t, !t, !t, !t, !lse) -> (!t, !t, !t)
  %size = tensor.dim %v, %c2 : !t
  %2 = tensor.dim %window#2, %c2 : !t
  // expected-remark @+1 {{equal}}
  "test.equal"(%2, %size) : (index, index) -> ()
  return
}

func.func @cache_keeps_its_rows(%x: tensor<?x?x?x?xf32>, %w: tensor<4x2xf32>, %cache: !t, %list: !list, %table: tensor<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %next = nsa.compress_with_cache %x, %w, %cache, %list, %list pages(%table) block_size(4) stride(2)
      : (tensor<?x?x?x?xf32>, tensor<4x2xf32>, !t, !list, !list, tensor<?x?xi32>) -> !t
  %before = tensor.dim %cache, %c0 : !t
  %after = tensor.dim %next, %c0 : !t
  // expected-remark @+1 {{equal}}
  "test.equal"(%after, %before) : (index, index) -> ()
  return
}
