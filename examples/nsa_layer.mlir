// A layer of Native Sparse Attention that trains and decodes. nsa_layer.py runs it.
//
// Every size comes from the arguments: T tokens of width E in B sequences, H query heads, N key
// heads, and head sizes D and Dv. A name stands once; `nsa-translate --report-sizes` finds where
// else it holds. The weights are:
//
//   %wq       [E, H, D]              the projection to queries
//   %wk, %wv  [E, N, D], [E, N, Dv]  to keys and to values, which the branches share
//   %wg       [E, H, 3]              to the logits of the three branches' gates
//   %ck, %cv  [32, N]                the weights of a window's keys and values
//
// The weights are f32. Attention runs in f16 and on multiples of 16, as on an Ascend chip.

!matrix = tensor<?x?xf32>
!heads = tensor<?x?x?xf32>     // [tokens, heads, size], or a projection's weights
!matrix16 = tensor<?x?xf16>
!heads16 = tensor<?x?x?xf16>
!pool = tensor<?x?x?x?xf16>    // [pages, rows of a page, key heads, size]
!blocks = tensor<?x?x4xi32>
!counts = tensor<?xi64>        // one number for each sequence
!table = tensor<?x?xi64>

#each = affine_map<(t, h, d) -> (t, h, d)>
#head = affine_map<(t, h, d) -> (t, h)>
#none = affine_map<(t, h, d) -> ()>
#token = affine_map<(t, h, d, e) -> (t, e)>
#weight = affine_map<(t, h, d, e) -> (e, h, d)>
#projected = affine_map<(t, h, d, e) -> (t, h, d)>

// The layer's output for the tokens %x, of sequences of the lengths %lens.
func.func @forward(%x: !matrix {nsa.sizes = "T, E"}, %lens: !counts {nsa.sizes = "B"},
                   %wq: !heads {nsa.sizes = "_, H, D"}, %wk: !heads {nsa.sizes = "_, N, _"},
                   %wv: !heads {nsa.sizes = "_, _, Dv"}, %wg: !heads {nsa.sizes = "_, _, 3"},
                   %ck: !matrix, %cv: !matrix) -> !heads {
  %q, %k, %v, %gates = call @project_all(%x, %wq, %wk, %wv, %wg)
      : (!matrix, !heads, !heads, !heads, !heads) -> (!heads16, !heads16, !heads16, !heads)
  %ck16 = arith.truncf %ck : !matrix to !matrix16
  %cv16 = arith.truncf %cv : !matrix to !matrix16
  %out:3, %saved:6 = call @attend(%q, %k, %v, %ck16, %cv16, %lens)
      : (!heads16, !heads16, !heads16, !matrix16, !matrix16, !counts)
      -> (!heads16, !heads16, !heads16, !matrix, !matrix, !matrix, !heads16, !heads16, !blocks)
  %y = call @mix(%gates, %out#0, %out#1, %out#2) : (!heads, !heads16, !heads16, !heads16) -> !heads
  return %y : !heads
}

// The mean squared error against %target, and the weights after one step of gradient descent.
func.func @train_step(%x: !matrix {nsa.sizes = "T, E"}, %lens: !counts {nsa.sizes = "B"},
                      %target: !heads, %rate: f32,
                      %wq: !heads {nsa.sizes = "_, H, D"}, %wk: !heads {nsa.sizes = "_, N, _"},
                      %wv: !heads {nsa.sizes = "_, _, Dv"}, %wg: !heads {nsa.sizes = "_, _, 3"},
                      %ck: !matrix, %cv: !matrix)
    -> (tensor<f32>, !heads, !heads, !heads, !heads, !matrix, !matrix) {
  %q, %k, %v, %gates = call @project_all(%x, %wq, %wk, %wv, %wg)
      : (!matrix, !heads, !heads, !heads, !heads) -> (!heads16, !heads16, !heads16, !heads)
  %ck16 = arith.truncf %ck : !matrix to !matrix16
  %cv16 = arith.truncf %cv : !matrix to !matrix16
  %out:3, %lse:3, %kc, %vc, %blocks = call @attend(%q, %k, %v, %ck16, %cv16, %lens)
      : (!heads16, !heads16, !heads16, !matrix16, !matrix16, !counts)
      -> (!heads16, !heads16, !heads16, !matrix, !matrix, !matrix, !heads16, !heads16, !blocks)
  %y = call @mix(%gates, %out#0, %out#1, %out#2) : (!heads, !heads16, !heads16, !heads16) -> !heads

  // %dy holds the factor -rate, so each gradient below is a step to add.
  %loss, %dy = call @loss_and_descent(%y, %target, %rate)
      : (!heads, !heads, f32) -> (tensor<f32>, !heads)

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %dout0, %dg0 = call @gate_grad(%dy, %out#0, %gates, %c0)
      : (!heads, !heads16, !heads, index) -> (!heads16, !heads)
  %dout1, %dg1 = call @gate_grad(%dy, %out#1, %gates, %c1)
      : (!heads, !heads16, !heads, index) -> (!heads16, !heads)
  %dout2, %dg2 = call @gate_grad(%dy, %out#2, %gates, %c2)
      : (!heads, !heads16, !heads, index) -> (!heads16, !heads)
  %dg = tensor.concat dim(2) %dg0, %dg1, %dg2 : (!heads, !heads, !heads) -> !heads

  %dq0, %dkc, %dvc = nsa.compress_attention_grad %dout0, %q, %kc, %vc, %out#0, %lse#0, %lens
      block_size(32) stride(16) seq_len_type(lengths)
      : (!heads16, !heads16, !heads16, !heads16, !heads16, !matrix, !counts)
      -> (!heads16, !heads16, !heads16)
  %dq1, %dk1, %dv1 = nsa.selected_attention_grad %dout1, %q, %k, %v, %out#1, %lse#1, %blocks, %lens
      select_size(32) seq_len_type(lengths)
      : (!heads16, !heads16, !heads16, !heads16, !heads16, !matrix, !blocks, !counts)
      -> (!heads16, !heads16, !heads16)
  %dq2, %dk2, %dv2 = nsa.window_attention_grad %dout2, %q, %k, %v, %out#2, %lse#2, %lens
      window(48) seq_len_type(lengths)
      : (!heads16, !heads16, !heads16, !heads16, !heads16, !matrix, !counts)
      -> (!heads16, !heads16, !heads16)
  %dk0, %dck16 = nsa.compress_grad %dkc, %k, %ck16, %lens
      block_size(32) stride(16) seq_len_type(lengths)
      : (!heads16, !heads16, !matrix16, !counts) -> (!heads16, !matrix16)
  %dv0, %dcv16 = nsa.compress_grad %dvc, %v, %cv16, %lens
      block_size(32) stride(16) seq_len_type(lengths)
      : (!heads16, !heads16, !matrix16, !counts) -> (!heads16, !matrix16)
  %dq = call @sum(%dq0, %dq1, %dq2) : (!heads16, !heads16, !heads16) -> !heads
  %dk = call @sum(%dk0, %dk1, %dk2) : (!heads16, !heads16, !heads16) -> !heads
  %dv = call @sum(%dv0, %dv1, %dv2) : (!heads16, !heads16, !heads16) -> !heads

  %wq1 = call @update(%wq, %x, %dq) : (!heads, !matrix, !heads) -> !heads
  %wk1 = call @update(%wk, %x, %dk) : (!heads, !matrix, !heads) -> !heads
  %wv1 = call @update(%wv, %x, %dv) : (!heads, !matrix, !heads) -> !heads
  %wg1 = call @update(%wg, %x, %dg) : (!heads, !matrix, !heads) -> !heads
  %dck = arith.extf %dck16 : !matrix16 to !matrix
  %dcv = arith.extf %dcv16 : !matrix16 to !matrix
  %ck1 = arith.addf %ck, %dck : !matrix
  %cv1 = arith.addf %cv, %dcv : !matrix
  return %loss, %wq1, %wk1, %wv1, %wg1, %ck1, %cv1
      : tensor<f32>, !heads, !heads, !heads, !heads, !matrix, !matrix
}

// The output for one new token of each sequence, and the four caches with that token in them.
// %lens counts the new tokens too. All caches use one page table. %slots says where, in the
// compressed caches, each sequence's newest window belongs. The caches are donated, so they are
// updated in place.
func.func @decode_step(%x: !matrix {nsa.sizes = "T, E"}, %lens: !counts {nsa.sizes = "B"},
                       %table: !table, %slots: !counts,
                       %k0: !pool {nsa.donated}, %v0: !pool {nsa.donated},
                       %kc0: !pool {nsa.donated}, %vc0: !pool {nsa.donated},
                       %wq: !heads {nsa.sizes = "_, H, D"}, %wk: !heads {nsa.sizes = "_, N, _"},
                       %wv: !heads {nsa.sizes = "_, _, Dv"}, %wg: !heads {nsa.sizes = "_, _, 3"},
                       %ck: !matrix, %cv: !matrix) -> (!heads, !pool, !pool, !pool, !pool) {
  %q, %key, %value, %gates = call @project_all(%x, %wq, %wk, %wv, %wg)
      : (!matrix, !heads, !heads, !heads, !heads) -> (!heads16, !heads16, !heads16, !heads)
  %ck16 = arith.truncf %ck : !matrix to !matrix16
  %cv16 = arith.truncf %cv : !matrix to !matrix16
  %k = call @append(%k0, %key, %lens, %table) : (!pool, !heads16, !counts, !table) -> !pool
  %v = call @append(%v0, %value, %lens, %table) : (!pool, !heads16, !counts, !table) -> !pool
  %kc = nsa.compress_with_cache %k, %ck16, %kc0, %slots, %lens pages(%table)
      block_size(32) stride(16) seq_len_type(lengths)
      : (!pool, !matrix16, !pool, !counts, !counts, !table) -> !pool
  %vc = nsa.compress_with_cache %v, %cv16, %vc0, %slots, %lens pages(%table)
      block_size(32) stride(16) seq_len_type(lengths)
      : (!pool, !matrix16, !pool, !counts, !counts, !table) -> !pool

  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i64
  %sequences = tensor.dim %lens, %c0 : !counts
  %new = tensor.splat %one[%sequences] : !counts
  %out0, %lse0, %blocks = nsa.compress_attention %q, %kc, %vc, %lens queries(%new) pages(%table)
      block_size(32) stride(16) select_size(32) select_count(4) seq_len_type(lengths)
      : (!heads16, !pool, !pool, !counts, !counts, !table) -> (!heads16, !matrix, !blocks)
  %out1, %lse1 = nsa.selected_attention %q, %k, %v, %blocks, %lens queries(%new) pages(%table)
      select_size(32) seq_len_type(lengths)
      : (!heads16, !pool, !pool, !blocks, !counts, !counts, !table) -> (!heads16, !matrix)
  %out2, %lse2 = nsa.window_attention %q, %k, %v, %lens queries(%new) pages(%table)
      window(48) seq_len_type(lengths)
      : (!heads16, !pool, !pool, !counts, !counts, !table) -> (!heads16, !matrix)
  %y = call @mix(%gates, %out0, %out1, %out2) : (!heads, !heads16, !heads16, !heads16) -> !heads
  return %y, %k, %v, %kc, %vc : !heads, !pool, !pool, !pool, !pool
}

// The three branches, and what their gradients need.
func.func private @attend(%q: !heads16, %k: !heads16, %v: !heads16, %ck: !matrix16,
                          %cv: !matrix16, %lens: !counts)
    -> (!heads16, !heads16, !heads16, !matrix, !matrix, !matrix, !heads16, !heads16, !blocks) {
  %kc = nsa.compress %k, %ck, %lens block_size(32) stride(16) seq_len_type(lengths)
      : (!heads16, !matrix16, !counts) -> !heads16
  %vc = nsa.compress %v, %cv, %lens block_size(32) stride(16) seq_len_type(lengths)
      : (!heads16, !matrix16, !counts) -> !heads16
  %out0, %lse0, %blocks = nsa.compress_attention %q, %kc, %vc, %lens
      block_size(32) stride(16) select_size(32) select_count(4) seq_len_type(lengths)
      : (!heads16, !heads16, !heads16, !counts) -> (!heads16, !matrix, !blocks)
  %out1, %lse1 = nsa.selected_attention %q, %k, %v, %blocks, %lens
      select_size(32) seq_len_type(lengths)
      : (!heads16, !heads16, !heads16, !blocks, !counts) -> (!heads16, !matrix)
  %out2, %lse2 = nsa.window_attention %q, %k, %v, %lens window(48) seq_len_type(lengths)
      : (!heads16, !heads16, !heads16, !counts) -> (!heads16, !matrix)
  return %out0, %out1, %out2, %lse0, %lse1, %lse2, %kc, %vc, %blocks
      : !heads16, !heads16, !heads16, !matrix, !matrix, !matrix, !heads16, !heads16, !blocks
}

// Queries, keys, values and gates.
func.func private @project_all(%x: !matrix, %wq: !heads, %wk: !heads, %wv: !heads, %wg: !heads)
    -> (!heads16, !heads16, !heads16, !heads) {
  %q = call @project(%x, %wq) : (!matrix, !heads) -> !heads
  %k = call @project(%x, %wk) : (!matrix, !heads) -> !heads
  %v = call @project(%x, %wv) : (!matrix, !heads) -> !heads
  %logits = call @project(%x, %wg) : (!matrix, !heads) -> !heads
  %one = arith.constant 1.0 : f32
  %gates = linalg.map ins(%logits : !heads) outs(%logits : !heads) (%logit: f32, %_: f32) {
    %negated = arith.negf %logit : f32
    %exp = math.exp %negated : f32
    %denominator = arith.addf %exp, %one : f32
    %sigmoid = arith.divf %one, %denominator : f32
    linalg.yield %sigmoid : f32
  }
  %q16 = arith.truncf %q : !heads to !heads16
  %k16 = arith.truncf %k : !heads to !heads16
  %v16 = arith.truncf %v : !heads to !heads16
  return %q16, %k16, %v16, %gates : !heads16, !heads16, !heads16, !heads
}

func.func private @project(%x: !matrix, %w: !heads) -> !heads {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %tokens = tensor.dim %x, %c0 : !matrix
  %width, %heads, %size = call @sizes(%w) : (!heads) -> (index, index, index)
  %zeros = tensor.splat %zero[%tokens, %heads, %size] : !heads
  %y = linalg.contract indexing_maps = [#token, #weight, #projected]
      ins(%x, %w : !matrix, !heads) outs(%zeros : !heads) -> !heads
  return %y : !heads
}

// Adds to %w its gradient in @project.
func.func private @update(%w: !heads, %x: !matrix, %dy: !heads) -> !heads {
  %updated = linalg.contract indexing_maps = [#token, #projected, #weight]
      ins(%x, %dy : !matrix, !heads) outs(%w : !heads) -> !heads
  return %updated : !heads
}

// The sum of the branches, each times its gate.
func.func private @mix(%gates: !heads, %out0: !heads16, %out1: !heads16, %out2: !heads16)
    -> !heads {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %wide0 = arith.extf %out0 : !heads16 to !heads
  %wide1 = arith.extf %out1 : !heads16 to !heads
  %wide2 = arith.extf %out2 : !heads16 to !heads
  %y0 = call @gate(%wide0, %gates, %c0) : (!heads, !heads, index) -> !heads
  %y1 = call @gate(%wide1, %gates, %c1) : (!heads, !heads, index) -> !heads
  %y2 = call @gate(%wide2, %gates, %c2) : (!heads, !heads, index) -> !heads
  %y01 = arith.addf %y0, %y1 : !heads
  %y = arith.addf %y01, %y2 : !heads
  return %y : !heads
}

func.func private @gate(%out: !heads, %gates: !heads, %branch: index) -> !heads {
  %gate = call @gates_of(%gates, %branch) : (!heads, index) -> !matrix
  %spread = linalg.broadcast ins(%gate : !matrix) outs(%out : !heads) dimensions = [2]
  %y = arith.mulf %out, %spread : !heads
  return %y : !heads
}

// The gradients of @gate for %out, and for the gate's logit as [tokens, heads, 1].
func.func private @gate_grad(%dy: !heads, %out: !heads16, %gates: !heads, %branch: index)
    -> (!heads16, !heads) {
  %gated = call @gate(%dy, %gates, %branch) : (!heads, !heads, index) -> !heads
  %dout = arith.truncf %gated : !heads to !heads16
  %gate = call @gates_of(%gates, %branch) : (!heads, index) -> !matrix
  %zero = arith.constant 0.0 : f32
  %zeros = linalg.fill ins(%zero : f32) outs(%gate : !matrix) -> !matrix
  %dgate = linalg.contract indexing_maps = [#each, #each, #head]
      ins(%dy, %out : !heads, !heads16) outs(%zeros : !matrix) -> !matrix
  %squared = arith.mulf %gate, %gate : !matrix
  %slope = arith.subf %gate, %squared : !matrix
  %dlogit = arith.mulf %dgate, %slope : !matrix
  %c1 = arith.constant 1 : index
  %tokens, %heads, %size = call @sizes(%dy) : (!heads) -> (index, index, index)
  %column = tensor.empty(%tokens, %heads, %c1) : !heads
  %dlogits = linalg.broadcast ins(%dlogit : !matrix) outs(%column : !heads) dimensions = [2]
  return %dout, %dlogits : !heads16, !heads
}

func.func private @gates_of(%gates: !heads, %branch: index) -> !matrix {
  %tokens, %heads, %branches = call @sizes(%gates) : (!heads) -> (index, index, index)
  %gate = tensor.extract_slice %gates[0, 0, %branch] [%tokens, %heads, 1] [1, 1, 1]
      : !heads to !matrix
  return %gate : !matrix
}

// The mean squared error, and its gradient for %y times -%rate.
func.func private @loss_and_descent(%y: !heads, %target: !heads, %rate: f32)
    -> (tensor<f32>, !heads) {
  %error = arith.subf %target, %y : !heads
  %zero = arith.constant dense<0.0> : tensor<f32>
  %squares = linalg.contract indexing_maps = [#each, #each, #none]
      ins(%error, %error : !heads, !heads) outs(%zero : tensor<f32>) -> tensor<f32>

  %tokens, %heads, %size = call @sizes(%y) : (!heads) -> (index, index, index)
  %rows = arith.muli %tokens, %heads : index
  %elements = arith.muli %rows, %size : index
  %integer = arith.index_cast %elements : index to i64
  %count = arith.sitofp %integer : i64 to f32
  %counts = tensor.splat %count : tensor<f32>
  %loss = arith.divf %squares, %counts : tensor<f32>

  %twice = arith.addf %rate, %rate : f32
  %factor = arith.divf %twice, %count : f32
  %factors = tensor.splat %factor[%tokens, %heads, %size] : !heads
  %descent = arith.mulf %error, %factors : !heads
  return %loss, %descent : tensor<f32>, !heads
}

// Writes row b of %rows to %pool, as the last token of sequence b.
func.func private @append(%pool: !pool, %rows: !heads16, %lens: !counts, %table: !table) -> !pool {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %page_size = tensor.dim %pool, %c1 : !pool
  %sequences = tensor.dim %rows, %c0 : !heads16
  %heads = tensor.dim %rows, %c1 : !heads16
  %size = tensor.dim %rows, %c2 : !heads16
  %result = scf.for %b = %c0 to %sequences step %c1 iter_args(%before = %pool) -> !pool {
    %length = tensor.extract %lens[%b] : !counts
    %tokens = arith.index_cast %length : i64 to index
    %position = arith.subi %tokens, %c1 : index
    %column = arith.divui %position, %page_size : index
    %offset = arith.remui %position, %page_size : index
    %entry = tensor.extract %table[%b, %column] : !table
    %page = arith.index_cast %entry : i64 to index
    %row = tensor.extract_slice %rows[%b, 0, 0] [1, %heads, %size] [1, 1, 1]
        : !heads16 to !matrix16
    %after = tensor.insert_slice %row into %before[%page, %offset, 0, 0] [1, 1, %heads, %size]
        [1, 1, 1, 1] : !matrix16 into !pool
    scf.yield %after : !pool
  }
  return %result : !pool
}

func.func private @sum(%a: !heads16, %b: !heads16, %c: !heads16) -> !heads {
  %ab = arith.addf %a, %b : !heads16
  %abc = arith.addf %ab, %c : !heads16
  %wide = arith.extf %abc : !heads16 to !heads
  return %wide : !heads
}

func.func private @sizes(%x: !heads) -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %size0 = tensor.dim %x, %c0 : !heads
  %size1 = tensor.dim %x, %c1 : !heads
  %size2 = tensor.dim %x, %c2 : !heads
  return %size0, %size1, %size2 : index, index, index
}
