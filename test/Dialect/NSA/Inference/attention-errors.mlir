// RUN: nsa-opt %s --nsa-infer-shapes --verify-diagnostics=only-expected

// What the verifier cannot see: constant lists, and sizes behind a cast.

!x = tensor<9x2x8xf32>
!pool = tensor<3x4x2x8xf32>
!t = tensor<*xf32>
!list = tensor<2xi32>
!table = tensor<2x2xi32>

func.func @other_stride(%x: !x, %w: tensor<4x2xf32>) {
  %kc = nsa.compress %x, %w block_size(4) stride(4) : (!x, tensor<4x2xf32>) -> !t
  // expected-error @+1 {{expected dimension 0 of 'k' to be 3 (the number of windows), but found 2}}
  %0:3 = nsa.compress_attention %x, %kc, %kc block_size(4) stride(2) select_size(8) select_count(3)
      : (!x, !t, !t) -> (!t, !t, tensor<*xi32>)
  return
}

func.func @too_many_tokens(%x: !x) {
  %lens = arith.constant dense<[4, 10]> : !list
  // expected-error @+1 {{expected the sequences of 'lens' to hold at most the 9 tokens of 'q', but found a total of 10}}
  %0:2 = nsa.window_attention %x, %x, %x, %lens window(4) : (!x, !x, !x, !list) -> (!t, !t)
  return
}

func.func @too_few_keys(%x: !x) {
  %lens = arith.constant dense<[4, 10]> : !list
  %new = arith.constant dense<[1, 2]> : !list
  // expected-error @+1 {{expected the sequences of 'lens' to hold at most the 9 tokens of 'k', but found a total of 10}}
  %0:2 = nsa.window_attention %x, %x, %x, %lens queries(%new) window(4) : (!x, !x, !x, !list, !list) -> (!t, !t)
  return
}

func.func @more_queries_than_tokens(%x: !x) {
  %lens = arith.constant dense<[4, 2]> : !list
  %new = arith.constant dense<[1, 3]> : !list
  // expected-error @+1 {{expected 'queries' to give sequence 1 at most its 2 tokens, but found 3}}
  %0:2 = nsa.window_attention %x, %x, %x, %lens queries(%new) window(4) seq_len_type(lengths)
      : (!x, !x, !x, !list, !list) -> (!t, !t)
  return
}

func.func @block_below_minus_one(%x: !x) {
  %blocks = arith.constant dense<-2> : tensor<9x2x1xi32>
  // expected-error @+1 {{expected entry [0, 0, 0] of 'blocks' to be at least -1, but found -2}}
  %0:2 = nsa.selected_attention %x, %x, %x, %blocks select_size(4) : (!x, !x, !x, tensor<9x2x1xi32>) -> (!t, !t)
  return
}

func.func @row_past_the_table(%q: !x, %pool: !pool, %new: !list) {
  %lens = arith.constant dense<[4, 13]> : !list
  %table = arith.constant dense<0> : !table
  // expected-error @+1 {{expected the 9 rows of sequence 1 to fit into the 2 columns of 'pages', with 4 rows to a page}}
  %0:2 = nsa.window_attention %q, %pool, %pool, %lens queries(%new) pages(%table) window(4)
      : (!x, !pool, !pool, !list, !list, !table) -> (!t, !t)
  return
}

// No row needs entry [0, 1].
func.func @page_outside_the_pool(%q: !x, %pool: !pool, %new: !list) {
  %lens = arith.constant dense<[4, 9]> : !list
  %table = arith.constant dense<[[0, -7], [1, 3]]> : !table
  // expected-error @+1 {{expected entry [1, 1] of 'pages' to be one of the pool's 3 pages, but found 3}}
  %0:2 = nsa.window_attention %q, %pool, %pool, %lens queries(%new) pages(%table) window(4)
      : (!x, !pool, !pool, !list, !list, !table) -> (!t, !t)
  return
}

func.func @bad_slots(%pool: !pool, %w: tensor<4x2xf32>, %cache: !x, %table: !table) {
  %lens = arith.constant dense<[4, 10]> : !list
  %outside = arith.constant dense<[-1, 9]> : !list
  // expected-error @+1 {{expected entry 1 of 'slots' to be -1 or one of the 9 rows of 'cache', but found 9}}
  %0 = nsa.compress_with_cache %pool, %w, %cache, %outside, %lens pages(%table) block_size(4) stride(2)
      : (!pool, tensor<4x2xf32>, !x, !list, !list, !table) -> !t
  %twice = arith.constant dense<5> : !list
  // expected-error @+1 {{expected each written row of 'slots' once, but entries 0 and 1 are both 5}}
  %1 = nsa.compress_with_cache %pool, %w, %cache, %twice, %lens pages(%table) block_size(4) stride(2)
      : (!pool, tensor<4x2xf32>, !x, !list, !list, !table) -> !t
  return
}
