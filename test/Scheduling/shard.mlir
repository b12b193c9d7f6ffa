// DEFINE: %{passes} = sharding-propagation{traversal=forward-backward},shard-partition
// DEFINE: %{flags} = %s --pass-pipeline='builtin.module(func.func(%{passes}))'
// RUN: nsa-opt %{flags} -o %t
// RUN: FileCheck %s --implicit-check-not=shard.all_ < %t
// RUN: %if !sanitizers %{ mlir-opt --load-dialect-plugin=%nsa_binary_dir/lib/NSAPlugin.so \
// RUN:   %{flags} | diff - %t %}

shard.grid @grid(shape = 2)

#rows = affine_map<(r, n, d, e) -> (r, n, d)>
#weights = affine_map<(r, n, d, e) -> (n, d, e)>
#sums = affine_map<(r, n, d, e) -> (r, e)>

// CHECK-LABEL: func @contract_the_heads
// CHECK: nsa.compress {{.*}} : (tensor<100x2x64xf32>, tensor<32x2xf32>) -> tensor<5x2x64xf32>
// CHECK: shard.all_reduce {{.*}} : tensor<5x8xf32> -> tensor<5x8xf32>
func.func @contract_the_heads(%x: tensor<100x4x64xf32>, %w: tensor<32x4xf32>,
                              %p: tensor<4x64x8xf32>, %bias: tensor<5x8xf32>) -> tensor<5x8xf32> {
  %heads = shard.sharding @grid split_axes = [[], [0]] : !shard.sharding
  %own = shard.shard %x to %heads : tensor<100x4x64xf32>
  %y = nsa.compress %own, %w block_size(32) stride(16)
      : (tensor<100x4x64xf32>, tensor<32x4xf32>) -> tensor<5x4x64xf32>
  %z = linalg.contract indexing_maps = [#rows, #weights, #sums]
      ins(%y, %p : tensor<5x4x64xf32>, tensor<4x64x8xf32>) outs(%bias : tensor<5x8xf32>)
      -> tensor<5x8xf32>
  return %z : tensor<5x8xf32>
}

!q = tensor<64x8x16xf32>
!k = tensor<64x2x16xf32>
!windows = tensor<?x2x16xf32>
!lse = tensor<64x8xf32>
!blocks = tensor<64x2x4xi32>
!lens = tensor<2xi64>

// CHECK-LABEL: func @attend_by_heads
// CHECK-SAME: -> (tensor<64x4x16xf32>, tensor<64x1x16xf32>)
func.func @attend_by_heads(%q: !q, %k: !k, %w: tensor<4x2xf32>, %lens: !lens) -> (!q, !k) {
  %heads = shard.sharding @grid split_axes = [[], [0]] : !shard.sharding
  %own = shard.shard %k to %heads : !k
  %kc = nsa.compress %own, %w, %lens block_size(4) stride(2)
      : (!k, tensor<4x2xf32>, !lens) -> !windows
  %coarse:2, %blocks = nsa.compress_attention %q, %kc, %kc, %lens
      block_size(4) stride(2) select_size(4) select_count(4)
      : (!q, !windows, !windows, !lens) -> (!q, !lse, !blocks)
  %out, %lse = nsa.selected_attention %q, %own, %own, %blocks, %lens select_size(4)
      : (!q, !k, !k, !blocks, !lens) -> (!q, !lse)
  %dq, %dk, %dv = nsa.selected_attention_grad %out, %q, %own, %own, %out, %lse, %blocks, %lens
      select_size(4) : (!q, !q, !k, !k, !q, !lse, !blocks, !lens) -> (!q, !k, !k)
  return %dq, %dk : !q, !k
}

!x = tensor<2x64x4x8xbf16>
!w = tensor<32x4xbf16>

// The parts of a sum are not rounded.
// CHECK-LABEL: func @split_the_sequences
// CHECK-SAME: -> (tensor<1x64x4x8xbf16>, tensor<32x4xbf16>)
// CHECK: %[[SUM:.*]] = shard.all_reduce %dw {{.*}} -> tensor<32x4xf32>
// CHECK: arith.truncf %[[SUM]]
func.func @split_the_sequences(%dy: tensor<2x3x4x8xbf16>, %x: !x, %w: !w) -> (!x, !w) {
  %sequences = shard.sharding @grid split_axes = [[0]] : !shard.sharding
  %own = shard.shard %x to %sequences : !x
  %dx, %dw = nsa.compress_grad %dy, %own, %w block_size(32) stride(16) layout(BSND)
      : (tensor<2x3x4x8xbf16>, !x, !w) -> (!x, !w)
  return %dx, %dw : !x, !w
}

!lone = tensor<64x1x16xf32>

// CHECK-LABEL: func @share_one_key_head
// CHECK-SAME: -> (tensor<64x4x16xf32>, tensor<64x1x16xf32>)
// CHECK: shard.all_reduce %dk
func.func @share_one_key_head(%q: !q {nsa.sizes = "T, 8, _"}, %k: !lone) -> (!q, !lone) {
  %heads = shard.sharding @grid split_axes = [[], [0]] : !shard.sharding
  %own = shard.shard %q to %heads : !q
  %out, %lse = nsa.window_attention %own, %k, %k window(4) : (!q, !lone, !lone) -> (!q, !lse)
  %dq, %dk, %dv = nsa.window_attention_grad %out, %own, %k, %k, %out, %lse window(4)
      : (!q, !q, !lone, !lone, !q, !lse) -> (!q, !lone, !lone)
  return %dq, %dk : !q, !lone
}

// CHECK-LABEL: func @gather_the_tokens
// CHECK: shard.all_gather {{.*}} -> tensor<64x2x16xf32>
// CHECK: nsa.compress {{.*}} -> tensor<31x2x16xf32>
func.func @gather_the_tokens(%k: !k, %w: tensor<4x2xf32>) -> tensor<31x2x16xf32> {
  %tokens = shard.sharding @grid split_axes = [[0]] : !shard.sharding
  %own = shard.shard %k to %tokens : !k
  %kc = nsa.compress %own, %w block_size(4) stride(2)
      : (!k, tensor<4x2xf32>) -> tensor<31x2x16xf32>
  return %kc : tensor<31x2x16xf32>
}
