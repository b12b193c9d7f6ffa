// A layer of Native Sparse Attention, split by heads over any number of ranks that divides its
// key heads. The ranks exchange nothing but the one sum after the output projection.
//
//   mpirun -n 2 nsa-run examples/tensor_parallel_layer.mlir --input 600x64xf32=random \
//     --input 2xi64=200,400 --input 64x8x24xf32=random --input 64x2x24xf32=random \
//     --input 64x2x16xf32=random --input 3x64x8xf32=random --input 32x2xf32=0.03 \
//     --input 32x2xf32=0.03 --input 8x16x64xf32=random
//
// Every size comes from the arguments:
//
//   %x        [tokens, width]             in sequences of the lengths %lens
//   %wq       [width, heads, D]           the projection to queries
//   %wk, %wv  [width, key heads, D or Dv] to keys and to values
//   %wg       [3, width, heads]           to the logits of the three branches' gates
//   %ck, %cv  [32, key heads]             the weights of a window's keys and values
//   %wo       [heads, Dv, width]          the output projection

!matrix = tensor<?x?xf32>
!heads = tensor<?x?x?xf32>
!blocks = tensor<?x?x16xi32>
!counts = tensor<?xi64>

#each = affine_map<(t, h, d) -> (t, h, d)>
#head = affine_map<(t, h, d) -> (t, h)>
#token = affine_map<(t, h, d, e) -> (t, e)>
#inward = affine_map<(t, h, d, e) -> (e, h, d)>
#outward = affine_map<(t, h, d, e) -> (h, d, e)>
#projected = affine_map<(t, h, d, e) -> (t, h, d)>

shard.grid @ranks(shape = ?)

func.func @main(%x: !matrix, %lens: !counts, %wq: !heads, %wk: !heads, %wv: !heads, %wg: !heads,
                %ck: !matrix, %cv: !matrix, %wo: !heads) -> !matrix {
  // These three annotations are all. The other splits follow from them.
  %by_head = shard.sharding @ranks split_axes = [[], [0]] : !shard.sharding
  %own_wq = shard.shard %wq to %by_head : !heads
  %own_wk = shard.shard %wk to %by_head : !heads
  %own_wv = shard.shard %wv to %by_head : !heads

  %q = call @project(%x, %own_wq) : (!matrix, !heads) -> !heads
  %k = call @project(%x, %own_wk) : (!matrix, !heads) -> !heads
  %v = call @project(%x, %own_wv) : (!matrix, !heads) -> !heads
  %kc = nsa.compress %k, %ck, %lens block_size(32) stride(16) seq_len_type(lengths)
      : (!heads, !matrix, !counts) -> !heads
  %vc = nsa.compress %v, %cv, %lens block_size(32) stride(16) seq_len_type(lengths)
      : (!heads, !matrix, !counts) -> !heads
  %out0, %lse0, %blocks = nsa.compress_attention %q, %kc, %vc, %lens
      block_size(32) stride(16) select_size(64) select_count(16) seq_len_type(lengths)
      : (!heads, !heads, !heads, !counts) -> (!heads, !matrix, !blocks)
  %out1, %lse1 = nsa.selected_attention %q, %k, %v, %blocks, %lens
      select_size(64) seq_len_type(lengths)
      : (!heads, !heads, !heads, !blocks, !counts) -> (!heads, !matrix)
  %out2, %lse2 = nsa.window_attention %q, %k, %v, %lens window(512) seq_len_type(lengths)
      : (!heads, !heads, !heads, !counts) -> (!heads, !matrix)

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %gate0 = call @gate(%x, %wg, %c0) : (!matrix, !heads, index) -> !matrix
  %gate1 = call @gate(%x, %wg, %c1) : (!matrix, !heads, index) -> !matrix
  %gate2 = call @gate(%x, %wg, %c2) : (!matrix, !heads, index) -> !matrix
  %mixed = linalg.generic {indexing_maps = [#head, #head, #head, #each, #each, #each],
                           iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%gate0, %gate1, %gate2, %out1, %out2 : !matrix, !matrix, !matrix, !heads, !heads)
      outs(%out0 : !heads) {
  ^bb0(%g0: f32, %g1: f32, %g2: f32, %o1: f32, %o2: f32, %o0: f32):
    %term0 = arith.mulf %g0, %o0 : f32
    %term1 = arith.mulf %g1, %o1 : f32
    %term2 = arith.mulf %g2, %o2 : f32
    %partial = arith.addf %term0, %term1 : f32
    %sum = arith.addf %partial, %term2 : f32
    linalg.yield %sum : f32
  } -> !heads

  // This sums over the heads, so each rank has a part of the sum.
  %tokens = tensor.dim %x, %c0 : !matrix
  %width = tensor.dim %wo, %c2 : !heads
  %zeros = call @zeros(%tokens, %width) : (index, index) -> !matrix
  %y = linalg.contract indexing_maps = [#projected, #outward, #token]
      ins(%mixed, %wo : !heads, !heads) outs(%zeros : !matrix) -> !matrix
  return %y : !matrix
}

func.func private @project(%x: !matrix, %w: !heads) -> !heads {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %tokens = tensor.dim %x, %c0 : !matrix
  %heads = tensor.dim %w, %c1 : !heads
  %size = tensor.dim %w, %c2 : !heads
  %empty = tensor.empty(%tokens, %heads, %size) : !heads
  %zero = arith.constant 0.0 : f32
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !heads) -> !heads
  %y = linalg.contract indexing_maps = [#token, #inward, #projected]
      ins(%x, %w : !matrix, !heads) outs(%zeros : !heads) -> !heads
  return %y : !heads
}

// One branch's gate for each token and head.
func.func private @gate(%x: !matrix, %wg: !heads, %branch: index) -> !matrix {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %tokens = tensor.dim %x, %c0 : !matrix
  %width = tensor.dim %wg, %c1 : !heads
  %heads = tensor.dim %wg, %c2 : !heads
  %w = tensor.extract_slice %wg[%branch, 0, 0] [1, %width, %heads] [1, 1, 1] : !heads to !matrix
  %zeros = call @zeros(%tokens, %heads) : (index, index) -> !matrix
  %logits = linalg.matmul ins(%x, %w : !matrix, !matrix) outs(%zeros : !matrix) -> !matrix
  %one = arith.constant 1.0 : f32
  %gate = linalg.map ins(%logits : !matrix) outs(%logits : !matrix) (%logit: f32, %_: f32) {
    %negated = arith.negf %logit : f32
    %exp = math.exp %negated : f32
    %denominator = arith.addf %exp, %one : f32
    %sigmoid = arith.divf %one, %denominator : f32
    linalg.yield %sigmoid : f32
  }
  return %gate : !matrix
}

func.func private @zeros(%rows: index, %columns: index) -> !matrix {
  %empty = tensor.empty(%rows, %columns) : !matrix
  %zero = arith.constant 0.0 : f32
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !matrix) -> !matrix
  return %zeros : !matrix
}
