// A layer of Native Sparse Attention that trains and decodes. nsa_layer.py runs it.
//
// Every size comes from the arguments. The weights are:
//
//   %wq       [width, heads, D]       the projection to queries
//   %wk, %wv  [width, key heads, D]   to keys and to values, which the branches share
//   %wg       [width, heads, 3]       to the logits of the three branches' gates
//   %ck, %cv  [4, key heads]          the weights of a window's keys and values

!matrix = tensor<?x?xf32>
!heads = tensor<?x?x?xf32>     // [tokens, heads, size], or a projection's weights
!pool = tensor<?x?x?x?xf32>    // [pages, rows of a page, key heads, size]
!blocks = tensor<?x?x4xi32>
!counts = tensor<?xi64>        // one number for each sequence
!table = tensor<?x?xi64>

#each = affine_map<(t, h, d) -> (t, h, d)>
#head = affine_map<(t, h, d) -> (t, h)>
#none = affine_map<(t, h, d) -> ()>
#token = affine_map<(t, h, d, e) -> (t, e)>
#weight = affine_map<(t, h, d, e) -> (e, h, d)>
#projected = affine_map<(t, h, d, e) -> (t, h, d)>

// The layer's output for the tokens %x, [tokens, width], of sequences of the lengths %lens.
func.func @forward(%x: !matrix, %lens: !counts, %wq: !heads, %wk: !heads, %wv: !heads,
                   %wg: !heads, %ck: !matrix, %cv: !matrix) -> !heads {
  %q, %k, %v, %gates = call @project_all(%x, %wq, %wk, %wv, %wg)
      : (!matrix, !heads, !heads, !heads, !heads) -> (!heads, !heads, !heads, !heads)
  %out:3, %saved:6 = call @attend(%q, %k, %v, %ck, %cv, %lens)
      : (!heads, !heads, !heads, !matrix, !matrix, !counts)
      -> (!heads, !heads, !heads, !matrix, !matrix, !matrix, !heads, !heads, !blocks)
  %y = call @mix(%gates, %out#0, %out#1, %out#2) : (!heads, !heads, !heads, !heads) -> !heads
  return %y : !heads
}

// The mean squared error against %target, and the weights after one step of gradient descent.
func.func @train_step(%x: !matrix, %lens: !counts, %target: !heads, %rate: f32,
                      %wq: !heads, %wk: !heads, %wv: !heads, %wg: !heads,
                      %ck: !matrix, %cv: !matrix)
    -> (f32, !heads, !heads, !heads, !heads, !matrix, !matrix) {
  %q, %k, %v, %gates = call @project_all(%x, %wq, %wk, %wv, %wg)
      : (!matrix, !heads, !heads, !heads, !heads) -> (!heads, !heads, !heads, !heads)
  %out:3, %lse:3, %kc, %vc, %blocks = call @attend(%q, %k, %v, %ck, %cv, %lens)
      : (!heads, !heads, !heads, !matrix, !matrix, !counts)
      -> (!heads, !heads, !heads, !matrix, !matrix, !matrix, !heads, !heads, !blocks)
  %y = call @mix(%gates, %out#0, %out#1, %out#2) : (!heads, !heads, !heads, !heads) -> !heads

  // %dy holds the factor -rate, so each gradient below is a step to add.
  %loss, %dy = call @loss_and_descent(%y, %target, %rate) : (!heads, !heads, f32) -> (f32, !heads)

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %dout0, %dg0 = call @gate_grad(%dy, %out#0, %gates, %c0)
      : (!heads, !heads, !heads, index) -> (!heads, !heads)
  %dout1, %dg1 = call @gate_grad(%dy, %out#1, %gates, %c1)
      : (!heads, !heads, !heads, index) -> (!heads, !heads)
  %dout2, %dg2 = call @gate_grad(%dy, %out#2, %gates, %c2)
      : (!heads, !heads, !heads, index) -> (!heads, !heads)
  %dg = tensor.concat dim(2) %dg0, %dg1, %dg2 : (!heads, !heads, !heads) -> !heads

  %dq0, %dkc, %dvc = nsa.compress_attention_grad %dout0, %q, %kc, %vc, %out#0, %lse#0, %lens
      block_size(4) stride(2) seq_len_type(lengths)
      : (!heads, !heads, !heads, !heads, !heads, !matrix, !counts) -> (!heads, !heads, !heads)
  %dq1, %dk1, %dv1 = nsa.selected_attention_grad %dout1, %q, %k, %v, %out#1, %lse#1, %blocks, %lens
      select_size(4) seq_len_type(lengths)
      : (!heads, !heads, !heads, !heads, !heads, !matrix, !blocks, !counts)
      -> (!heads, !heads, !heads)
  %dq2, %dk2, %dv2 = nsa.window_attention_grad %dout2, %q, %k, %v, %out#2, %lse#2, %lens
      window(8) seq_len_type(lengths)
      : (!heads, !heads, !heads, !heads, !heads, !matrix, !counts) -> (!heads, !heads, !heads)
  %dk0, %dck = nsa.compress_grad %dkc, %k, %ck, %lens block_size(4) stride(2) seq_len_type(lengths)
      : (!heads, !heads, !matrix, !counts) -> (!heads, !matrix)
  %dv0, %dcv = nsa.compress_grad %dvc, %v, %cv, %lens block_size(4) stride(2) seq_len_type(lengths)
      : (!heads, !heads, !matrix, !counts) -> (!heads, !matrix)
  %dq = call @sum(%dq0, %dq1, %dq2) : (!heads, !heads, !heads) -> !heads
  %dk = call @sum(%dk0, %dk1, %dk2) : (!heads, !heads, !heads) -> !heads
  %dv = call @sum(%dv0, %dv1, %dv2) : (!heads, !heads, !heads) -> !heads

  %wq1 = call @update(%wq, %x, %dq) : (!heads, !matrix, !heads) -> !heads
  %wk1 = call @update(%wk, %x, %dk) : (!heads, !matrix, !heads) -> !heads
  %wv1 = call @update(%wv, %x, %dv) : (!heads, !matrix, !heads) -> !heads
  %wg1 = call @update(%wg, %x, %dg) : (!heads, !matrix, !heads) -> !heads
  %ck1 = arith.addf %ck, %dck : !matrix
  %cv1 = arith.addf %cv, %dcv : !matrix
  return %loss, %wq1, %wk1, %wv1, %wg1, %ck1, %cv1
      : f32, !heads, !heads, !heads, !heads, !matrix, !matrix
}

// The output for one new token of each sequence, and the four caches with that token in them.
// %lens counts the new tokens too. All caches use one page table. %slots says where, in the
// compressed caches, each sequence's newest window belongs. The caches are donated, so they are
// updated in place.
func.func @decode_step(%x: !matrix, %lens: !counts, %table: !table, %slots: !counts,
                       %k0: !pool {nsa.donated}, %v0: !pool {nsa.donated},
                       %kc0: !pool {nsa.donated}, %vc0: !pool {nsa.donated},
                       %wq: !heads, %wk: !heads, %wv: !heads, %wg: !heads,
                       %ck: !matrix, %cv: !matrix) -> (!heads, !pool, !pool, !pool, !pool) {
  %q, %key, %value, %gates = call @project_all(%x, %wq, %wk, %wv, %wg)
      : (!matrix, !heads, !heads, !heads, !heads) -> (!heads, !heads, !heads, !heads)
  %k = call @append(%k0, %key, %lens, %table) : (!pool, !heads, !counts, !table) -> !pool
  %v = call @append(%v0, %value, %lens, %table) : (!pool, !heads, !counts, !table) -> !pool
  %kc = nsa.compress_with_cache %k, %ck, %kc0, %slots, %lens pages(%table)
      block_size(4) stride(2) seq_len_type(lengths)
      : (!pool, !matrix, !pool, !counts, !counts, !table) -> !pool
  %vc = nsa.compress_with_cache %v, %cv, %vc0, %slots, %lens pages(%table)
      block_size(4) stride(2) seq_len_type(lengths)
      : (!pool, !matrix, !pool, !counts, !counts, !table) -> !pool

  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i64
  %sequences = tensor.dim %lens, %c0 : !counts
  %new = tensor.splat %one[%sequences] : !counts
  %out0, %lse0, %blocks = nsa.compress_attention %q, %kc, %vc, %lens queries(%new) pages(%table)
      block_size(4) stride(2) select_size(4) select_count(4) seq_len_type(lengths)
      : (!heads, !pool, !pool, !counts, !counts, !table) -> (!heads, !matrix, !blocks)
  %out1, %lse1 = nsa.selected_attention %q, %k, %v, %blocks, %lens queries(%new) pages(%table)
      select_size(4) seq_len_type(lengths)
      : (!heads, !pool, !pool, !blocks, !counts, !counts, !table) -> (!heads, !matrix)
  %out2, %lse2 = nsa.window_attention %q, %k, %v, %lens queries(%new) pages(%table)
      window(8) seq_len_type(lengths)
      : (!heads, !pool, !pool, !counts, !counts, !table) -> (!heads, !matrix)
  %y = call @mix(%gates, %out0, %out1, %out2) : (!heads, !heads, !heads, !heads) -> !heads
  return %y, %k, %v, %kc, %vc : !heads, !pool, !pool, !pool, !pool
}

// The three branches, and what their gradients need.
func.func private @attend(%q: !heads, %k: !heads, %v: !heads, %ck: !matrix, %cv: !matrix,
                          %lens: !counts)
    -> (!heads, !heads, !heads, !matrix, !matrix, !matrix, !heads, !heads, !blocks) {
  %kc = nsa.compress %k, %ck, %lens block_size(4) stride(2) seq_len_type(lengths)
      : (!heads, !matrix, !counts) -> !heads
  %vc = nsa.compress %v, %cv, %lens block_size(4) stride(2) seq_len_type(lengths)
      : (!heads, !matrix, !counts) -> !heads
  %out0, %lse0, %blocks = nsa.compress_attention %q, %kc, %vc, %lens
      block_size(4) stride(2) select_size(4) select_count(4) seq_len_type(lengths)
      : (!heads, !heads, !heads, !counts) -> (!heads, !matrix, !blocks)
  %out1, %lse1 = nsa.selected_attention %q, %k, %v, %blocks, %lens
      select_size(4) seq_len_type(lengths)
      : (!heads, !heads, !heads, !blocks, !counts) -> (!heads, !matrix)
  %out2, %lse2 = nsa.window_attention %q, %k, %v, %lens window(8) seq_len_type(lengths)
      : (!heads, !heads, !heads, !counts) -> (!heads, !matrix)
  return %out0, %out1, %out2, %lse0, %lse1, %lse2, %kc, %vc, %blocks
      : !heads, !heads, !heads, !matrix, !matrix, !matrix, !heads, !heads, !blocks
}

// Queries, keys, values and gates.
func.func private @project_all(%x: !matrix, %wq: !heads, %wk: !heads, %wv: !heads, %wg: !heads)
    -> (!heads, !heads, !heads, !heads) {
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
  return %q, %k, %v, %gates : !heads, !heads, !heads, !heads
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
func.func private @mix(%gates: !heads, %out0: !heads, %out1: !heads, %out2: !heads) -> !heads {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %y0 = call @gate(%out0, %gates, %c0) : (!heads, !heads, index) -> !heads
  %y1 = call @gate(%out1, %gates, %c1) : (!heads, !heads, index) -> !heads
  %y2 = call @gate(%out2, %gates, %c2) : (!heads, !heads, index) -> !heads
  %y = call @sum(%y0, %y1, %y2) : (!heads, !heads, !heads) -> !heads
  return %y : !heads
}

func.func private @gate(%out: !heads, %gates: !heads, %branch: index) -> !heads {
  %gate = call @gates_of(%gates, %branch) : (!heads, index) -> !matrix
  %spread = linalg.broadcast ins(%gate : !matrix) outs(%out : !heads) dimensions = [2]
  %y = arith.mulf %out, %spread : !heads
  return %y : !heads
}

// The gradients of @gate for %out, and for the gate's logit as [tokens, heads, 1].
func.func private @gate_grad(%dy: !heads, %out: !heads, %gates: !heads, %branch: index)
    -> (!heads, !heads) {
  %dout = call @gate(%dy, %gates, %branch) : (!heads, !heads, index) -> !heads
  %gate = call @gates_of(%gates, %branch) : (!heads, index) -> !matrix
  %zero = arith.constant 0.0 : f32
  %zeros = linalg.fill ins(%zero : f32) outs(%gate : !matrix) -> !matrix
  %dgate = linalg.contract indexing_maps = [#each, #each, #head]
      ins(%dy, %out : !heads, !heads) outs(%zeros : !matrix) -> !matrix
  %squared = arith.mulf %gate, %gate : !matrix
  %slope = arith.subf %gate, %squared : !matrix
  %dlogit = arith.mulf %dgate, %slope : !matrix
  %c1 = arith.constant 1 : index
  %tokens, %heads, %size = call @sizes(%dy) : (!heads) -> (index, index, index)
  %column = tensor.empty(%tokens, %heads, %c1) : !heads
  %dlogits = linalg.broadcast ins(%dlogit : !matrix) outs(%column : !heads) dimensions = [2]
  return %dout, %dlogits : !heads, !heads
}

func.func private @gates_of(%gates: !heads, %branch: index) -> !matrix {
  %tokens, %heads, %branches = call @sizes(%gates) : (!heads) -> (index, index, index)
  %gate = tensor.extract_slice %gates[0, 0, %branch] [%tokens, %heads, 1] [1, 1, 1]
      : !heads to !matrix
  return %gate : !matrix
}

// The mean squared error, and its gradient for %y times -%rate.
func.func private @loss_and_descent(%y: !heads, %target: !heads, %rate: f32) -> (f32, !heads) {
  %error = arith.subf %target, %y : !heads
  %zero = arith.constant dense<0.0> : tensor<f32>
  %squares = linalg.contract indexing_maps = [#each, #each, #none]
      ins(%error, %error : !heads, !heads) outs(%zero : tensor<f32>) -> tensor<f32>
  %total = tensor.extract %squares[] : tensor<f32>

  %tokens, %heads, %size = call @sizes(%y) : (!heads) -> (index, index, index)
  %rows = arith.muli %tokens, %heads : index
  %elements = arith.muli %rows, %size : index
  %integer = arith.index_cast %elements : index to i64
  %count = arith.sitofp %integer : i64 to f32
  %loss = arith.divf %total, %count : f32

  %twice = arith.addf %rate, %rate : f32
  %factor = arith.divf %twice, %count : f32
  %factors = tensor.splat %factor[%tokens, %heads, %size] : !heads
  %descent = arith.mulf %error, %factors : !heads
  return %loss, %descent : f32, !heads
}

// Writes row b of %rows to %pool, as the last token of sequence b.
func.func private @append(%pool: !pool, %rows: !heads, %lens: !counts, %table: !table) -> !pool {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %page_size = tensor.dim %pool, %c1 : !pool
  %sequences, %heads, %size = call @sizes(%rows) : (!heads) -> (index, index, index)
  %result = scf.for %b = %c0 to %sequences step %c1 iter_args(%before = %pool) -> !pool {
    %length = tensor.extract %lens[%b] : !counts
    %tokens = arith.index_cast %length : i64 to index
    %position = arith.subi %tokens, %c1 : index
    %column = arith.divui %position, %page_size : index
    %offset = arith.remui %position, %page_size : index
    %entry = tensor.extract %table[%b, %column] : !table
    %page = arith.index_cast %entry : i64 to index
    %row = tensor.extract_slice %rows[%b, 0, 0] [1, %heads, %size] [1, 1, 1] : !heads to !matrix
    %after = tensor.insert_slice %row into %before[%page, %offset, 0, 0] [1, 1, %heads, %size]
        [1, 1, 1, 1] : !matrix into !pool
    scf.yield %after : !pool
  }
  return %result : !pool
}

func.func private @sum(%a: !heads, %b: !heads, %c: !heads) -> !heads {
  %ab = arith.addf %a, %b : !heads
  %abc = arith.addf %ab, %c : !heads
  return %abc : !heads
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
