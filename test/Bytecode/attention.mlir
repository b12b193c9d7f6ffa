// The attention ops with every operand and attribute. Inputs/attention.mlirbc was
// written from this text by the first build that had them: neither may ever change.

// RUN: nsa-opt %s -o %t.text
// RUN: nsa-opt %S/Inputs/attention.mlirbc -o %t.stored
// RUN: diff %t.text %t.stored
// RUN: nsa-opt %s --emit-bytecode | nsa-opt -o %t.fresh
// RUN: diff %t.text %t.fresh
// RUN: FileCheck %s < %t.stored

!q = tensor<?x4x8xbf16>
!k = tensor<?x2x8xbf16>
!v = tensor<?x2x6xbf16>
!k_pool = tensor<?x16x2x8xbf16>
!v_pool = tensor<?x16x2x6xbf16>
!out = tensor<?x4x6xbf16>
!lse = tensor<?x4xf32>
!blocks = tensor<?x2x5xi32>
!lens = tensor<3xi64>
!queries = tensor<3xi32>
!pages = tensor<3x?xi32>

// CHECK-LABEL: @plain
// CHECK: nsa.compress_attention %arg0, %arg1, %arg2 block_size(32) stride(16) select_size(64) select_count(5) :
// CHECK: nsa.selected_attention %arg0, %arg1, %arg2, %{{.*}} select_size(64) :
// CHECK: nsa.window_attention %arg0, %arg1, %arg2 window(512) :
func.func @plain(%q: !q, %k: !k, %v: !v, %dy: !out) {
  %o1, %l1, %blocks = nsa.compress_attention %q, %k, %v
      block_size(32) stride(16) select_size(64) select_count(5) : (!q, !k, !v) -> (!out, !lse, !blocks)
  %o2, %l2 = nsa.selected_attention %q, %k, %v, %blocks select_size(64) : (!q, !k, !v, !blocks) -> (!out, !lse)
  %o3, %l3 = nsa.window_attention %q, %k, %v window(512) : (!q, !k, !v) -> (!out, !lse)
  %g1:3 = nsa.compress_attention_grad %dy, %q, %k, %v, %o1, %l1 block_size(32) stride(16)
      : (!out, !q, !k, !v, !out, !lse) -> (!q, !k, !v)
  %g2:3 = nsa.selected_attention_grad %dy, %q, %k, %v, %o2, %l2, %blocks select_size(64)
      : (!out, !q, !k, !v, !out, !lse, !blocks) -> (!q, !k, !v)
  %g3:3 = nsa.window_attention_grad %dy, %q, %k, %v, %o3, %l3 window(512)
      : (!out, !q, !k, !v, !out, !lse) -> (!q, !k, !v)
  return
}

// CHECK-LABEL: @ragged
// CHECK: nsa.window_attention %arg0, %arg1, %arg2, %arg3 window(512) :
func.func @ragged(%q: !q, %k: !k, %v: !v, %lens: !lens) {
  %o:2 = nsa.window_attention %q, %k, %v, %lens window(512) : (!q, !k, !v, !lens) -> (!out, !lse)
  return
}

// CHECK-LABEL: @paged
// CHECK: %arg3 queries(%arg4) pages(%arg5) {{.*}} keep_first(2) keep_last(3) scale(0.125) scores(shifted) seq_len_type(lengths)
// CHECK: %arg3 queries(%arg4) pages(%arg5) select_size(64) scale(0.1) seq_len_type(lengths)
// CHECK: %arg3 queries(%arg4) pages(%arg5) window(512) scale(-2.0) seq_len_type(lengths)
func.func @paged(%q: !q, %k: !k_pool, %v: !v_pool, %lens: !lens, %new: !queries, %table: !pages) {
  %o1, %l1, %blocks = nsa.compress_attention %q, %k, %v, %lens queries(%new) pages(%table)
      block_size(32) stride(16) select_size(64) select_count(5) keep_first(2) keep_last(3)
      scale(0.125) scores(shifted) seq_len_type(lengths)
      : (!q, !k_pool, !v_pool, !lens, !queries, !pages) -> (!out, !lse, !blocks)
  %o2:2 = nsa.selected_attention %q, %k, %v, %blocks, %lens queries(%new) pages(%table)
      select_size(64) scale(0.1) seq_len_type(lengths)
      : (!q, !k_pool, !v_pool, !blocks, !lens, !queries, !pages) -> (!out, !lse)
  %o3:2 = nsa.window_attention %q, %k, %v, %lens queries(%new) pages(%table)
      window(512) scale(-2.0) seq_len_type(lengths)
      : (!q, !k_pool, !v_pool, !lens, !queries, !pages) -> (!out, !lse)
  return
}

// CHECK-LABEL: @chunk_gradients
// CHECK: %arg6 queries(%arg7) block_size(32) stride(16) scale(0.125) seq_len_type(lengths)
// CHECK: %arg5, %arg6 queries(%arg7) select_size(64) scale(0.125) seq_len_type(lengths)
// CHECK: %arg6 queries(%arg7) window(512) scale(0.125) seq_len_type(lengths)
func.func @chunk_gradients(%q: !q, %k: !k, %v: !v, %o: !out, %l: !lse, %blocks: !blocks,
                           %lens: !lens, %new: !queries, %dy: !out) {
  %g1:3 = nsa.compress_attention_grad %dy, %q, %k, %v, %o, %l, %lens queries(%new)
      block_size(32) stride(16) scale(0.125) seq_len_type(lengths)
      : (!out, !q, !k, !v, !out, !lse, !lens, !queries) -> (!q, !k, !v)
  %g2:3 = nsa.selected_attention_grad %dy, %q, %k, %v, %o, %l, %blocks, %lens queries(%new)
      select_size(64) scale(0.125) seq_len_type(lengths)
      : (!out, !q, !k, !v, !out, !lse, !blocks, !lens, !queries) -> (!q, !k, !v)
  %g3:3 = nsa.window_attention_grad %dy, %q, %k, %v, %o, %l, %lens queries(%new)
      window(512) scale(0.125) seq_len_type(lengths)
      : (!out, !q, !k, !v, !out, !lse, !lens, !queries) -> (!q, !k, !v)
  return
}

// CHECK-LABEL: @cache
// CHECK: %arg4, %arg5 pages(%arg6) block_size(32) stride(16) :
// CHECK: %arg4, %arg5 pages(%arg6) block_size(32) stride(16) seq_len_type(lengths) :
func.func @cache(%x: !k_pool, %w: tensor<32x2xbf16>, %flat: !k, %paged: !k_pool,
                 %slots: tensor<3xi32>, %lens: !lens, %table: !pages) {
  %0 = nsa.compress_with_cache %x, %w, %flat, %slots, %lens pages(%table) block_size(32) stride(16)
      : (!k_pool, tensor<32x2xbf16>, !k, tensor<3xi32>, !lens, !pages) -> !k
  %1 = nsa.compress_with_cache %x, %w, %paged, %slots, %lens pages(%table)
      block_size(32) stride(16) seq_len_type(lengths)
      : (!k_pool, tensor<32x2xbf16>, !k_pool, tensor<3xi32>, !lens, !pages) -> !k_pool
  return
}

// CHECK: test.scores = [#nsa.scores<overlap>, #nsa.scores<shifted>]
func.func private @attributes() attributes {test.scores = [#nsa.scores<overlap>, #nsa.scores<shifted>]}
