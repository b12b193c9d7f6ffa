// RUN: nsa-opt %s --convert-nsa-to-linalg --mlir-print-local-scope | mlir-opt --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not='{{memref|call|vector|scf.forall|fastmath|xi8>}}'
// RUN: nsa-opt %s --convert-nsa-to-linalg=runtime-checks=false | not grep -E 'cf.assert|nsa\.'

// Each op checks its lists, then is structured ops on slices. A stock mlir-opt reads it.

!q = tensor<20x4x8xbf16>
!k = tensor<20x2x8xbf16>
!windows = tensor<9x2x8xbf16>
!pool = tensor<5x4x2x8xbf16>
!lse = tensor<20x4xf32>
!blocks = tensor<20x2x3xi32>
!list = tensor<2xi32>
!table = tensor<2x3xi32>

// Scores, their maximum, the denominator and the weighted sum, for each sequence and key head.
// CHECK-LABEL: func @window(
// CHECK:       cf.assert {{.*}} at most the 20 tokens of 'q'
// CHECK:       scf.for
// CHECK:         scf.for
// CHECK:           tensor.extract_slice %arg0
// CHECK:           linalg.generic {{.*}}"reduction"
// CHECK:             arith.mulf {{.*}} : f64
// CHECK:           linalg.generic {{.*}}"reduction"
// CHECK:             arith.maximumf
// CHECK:           math.exp
// CHECK:           linalg.generic {{.*}}"reduction"
// CHECK:           math.log
// CHECK:           linalg.generic {{.*}}"reduction"
// CHECK:           arith.truncf {{.*}} to bf16
// CHECK-NOT:   cf.assert
// CHECK:       return
func.func @window(%q: !q, %k: !k, %lens: !list) -> (!q, !lse) {
  %0:2 = nsa.window_attention %q, %k, %k, %lens window(5) : (!q, !k, !k, !list) -> (!q, !lse)
  return %0#0, %0#1 : !q, !lse
}

// CHECK-LABEL: func @selected_over_pages(
// CHECK:       cf.assert {{.*}} of 'pages' to be one of the pool's 5 pages
// CHECK:       cf.assert {{.*}} of 'blocks' to be at least -1
// CHECK:       linalg.generic
// CHECK-NOT:   cf.assert
// CHECK:       return
func.func @selected_over_pages(%q: !q, %k: !pool, %blocks: !blocks, %lens: !list, %table: !table) -> !q {
  %0:2 = nsa.selected_attention %q, %k, %k, %blocks, %lens queries(%lens) pages(%table) select_size(8)
      : (!q, !pool, !pool, !blocks, !list, !list, !table) -> (!q, !lse)
  return %0#0 : !q
}

// Static sizes leave nothing to check. The blocks are chosen, whoever uses them.
// CHECK-LABEL: func @compress(
// CHECK-NOT:   cf.assert
// CHECK:       math.exp
// CHECK:       tensor.insert_slice {{.*}} into tensor<20x2x3xi32>
// CHECK:       return
func.func @compress(%q: !q, %k: !windows) -> !q {
  %0:3 = nsa.compress_attention %q, %k, %k block_size(4) stride(2) select_size(8) select_count(3)
      : (!q, !windows, !windows) -> (!q, !lse, !blocks)
  return %0#0 : !q
}

// The probabilities come from lse.
// CHECK-LABEL: func @gradients(
// CHECK:       tensor.extract_slice %arg3
// CHECK:       math.exp
// CHECK:       return
func.func @gradients(%q: !q, %k: !k, %windows: !windows, %lse: !lse, %blocks: !blocks) -> (!q, !k, !windows) {
  %0:3 = nsa.window_attention_grad %q, %q, %k, %k, %q, %lse window(5) : (!q, !q, !k, !k, !q, !lse) -> (!q, !k, !k)
  %1:3 = nsa.selected_attention_grad %q, %q, %k, %k, %q, %lse, %blocks select_size(8)
      : (!q, !q, !k, !k, !q, !lse, !blocks) -> (!q, !k, !k)
  %2:3 = nsa.compress_attention_grad %q, %q, %windows, %windows, %q, %lse block_size(4) stride(2)
      : (!q, !q, !windows, !windows, !q, !lse) -> (!q, !windows, !windows)
  return %0#0, %1#1, %2#2 : !q, !k, !windows
}

// The cache is the loop's destination, so bufferization can update it in place.
// CHECK-LABEL: func @cache(
// A table finds repeated slots, with no search.
// CHECK:       %[[FIRST:.*]] = scf.for {{.*}} -> (tensor<?xindex>)
// CHECK:       scf.for
// CHECK-NOT:     scf.for
// CHECK:         tensor.extract %[[FIRST]]
// CHECK:         cf.assert {{.*}} each written row of 'slots' once
// CHECK:       scf.for {{.*}} iter_args(%[[CACHE:[^ ]*]] = %arg2
// CHECK:         scf.if
// CHECK:           scf.for
// CHECK:             tensor.extract_slice %arg0
// CHECK:             linalg.generic {{.*}} ["parallel", "parallel"]
// CHECK:           tensor.insert_slice {{.*}} into %[[CACHE]]
// CHECK:       return
func.func @cache(%x: !pool, %w: tensor<4x2xbf16>, %cache: !windows, %slots: !list, %lens: !list, %table: !table) -> !windows {
  %0 = nsa.compress_with_cache %x, %w, %cache, %slots, %lens pages(%table) block_size(4) stride(2)
      : (!pool, tensor<4x2xbf16>, !windows, !list, !list, !table) -> !windows
  return %0 : !windows
}
