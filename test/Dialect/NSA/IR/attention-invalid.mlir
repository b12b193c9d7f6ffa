// RUN: nsa-opt %s --split-input-file --verify-diagnostics

func.func @no_window(%q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf32>, %v: tensor<9x2x6xf32>) {
  // expected-error @+1 {{requires attribute 'window'}}
  %0:2 = nsa.window_attention %q, %k, %v scale(1.0)
      : (tensor<9x4x8xf32>, tensor<9x2x8xf32>, tensor<9x2x6xf32>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @empty_window(%q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf32>, %v: tensor<9x2x6xf32>) {
  // expected-error @+1 {{expected 'window' to be at least 1, but found 0}}
  %0:2 = nsa.window_attention %q, %k, %v window(0)
      : (tensor<9x4x8xf32>, tensor<9x2x8xf32>, tensor<9x2x6xf32>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @clause_twice(%q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf32>, %v: tensor<9x2x6xf32>) {
  // expected-error @+1 {{`window` clause can appear at most once}}
  %0:2 = nsa.window_attention %q, %k, %v window(4) window(5)
      : (tensor<9x4x8xf32>, tensor<9x2x8xf32>, tensor<9x2x6xf32>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @infinite_scale(%q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf32>, %v: tensor<9x2x6xf32>) {
  // expected-error @+1 {{expected 'scale' to be finite}}
  %0:2 = nsa.window_attention %q, %k, %v window(4) scale(0x7FF0000000000000 : f64)
      : (tensor<9x4x8xf32>, tensor<9x2x8xf32>, tensor<9x2x6xf32>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @scale_is_no_number(%q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf32>, %v: tensor<9x2x6xf32>) {
  // expected-error @+1 {{expected a number, but found "half"}}
  %0:2 = nsa.window_attention %q, %k, %v window(4) scale("half")
      : (tensor<9x4x8xf32>, tensor<9x2x8xf32>, tensor<9x2x6xf32>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @queries_without_lens(%q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf32>, %v: tensor<9x2x6xf32>,
    %queries: tensor<2xi32>) {
  // expected-error @+1 {{expected 'lens' with 'queries', but found none}}
  %0:2 = nsa.window_attention %q, %k, %v queries(%queries) window(4)
      : (tensor<9x4x8xf32>, tensor<9x2x8xf32>, tensor<9x2x6xf32>, tensor<2xi32>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @pages_without_queries(%q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf32>, %v: tensor<9x2x6xf32>,
    %lens: tensor<2xi32>, %pages: tensor<2x3xi32>) {
  // expected-error @+1 {{expected 'queries' with 'pages', but found none}}
  %0:2 = nsa.window_attention %q, %k, %v, %lens pages(%pages) window(4)
      : (tensor<9x4x8xf32>, tensor<9x2x8xf32>, tensor<9x2x6xf32>, tensor<2xi32>, tensor<2x3xi32>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @key_type(%q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf16>, %v: tensor<9x2x6xf32>) {
  // expected-error @+1 {{expected 'k' to have the element type of 'q'}}
  %0:2 = nsa.window_attention %q, %k, %v window(4)
      : (tensor<9x4x8xf32>, tensor<9x2x8xf16>, tensor<9x2x6xf32>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @value_type(%q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf32>, %v: tensor<9x2x6xbf16>) {
  // expected-error @+1 {{expected 'v' to have the element type of 'q'}}
  %0:2 = nsa.window_attention %q, %k, %v window(4)
      : (tensor<9x4x8xf32>, tensor<9x2x8xf32>, tensor<9x2x6xbf16>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @query_rank(%q: tensor<9x32xf32>, %k: tensor<9x2x8xf32>, %v: tensor<9x2x6xf32>) {
  // expected-error @+1 {{expected 'q' to have rank 3, but found rank 2}}
  %0:2 = nsa.window_attention %q, %k, %v window(4)
      : (tensor<9x32xf32>, tensor<9x2x8xf32>, tensor<9x2x6xf32>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @pool_without_pages(%q: tensor<9x4x8xf32>, %k: tensor<3x3x2x8xf32>, %v: tensor<9x2x6xf32>) {
  // expected-error @+1 {{expected 'k' to have rank 3, but found rank 4}}
  %0:2 = nsa.window_attention %q, %k, %v window(4)
      : (tensor<9x4x8xf32>, tensor<3x3x2x8xf32>, tensor<9x2x6xf32>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @pages_without_pool(%q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf32>, %v: tensor<9x2x6xf32>,
    %lens: tensor<2xi32>, %queries: tensor<2xi32>, %pages: tensor<2x3xi32>) {
  // expected-error @+1 {{expected 'k' to have rank 4, but found rank 3}}
  %0:2 = nsa.window_attention %q, %k, %v, %lens queries(%queries) pages(%pages) window(4)
      : (tensor<9x4x8xf32>, tensor<9x2x8xf32>, tensor<9x2x6xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2x3xi32>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @head_size(%q: tensor<9x4x8xf32>, %k: tensor<9x2x7xf32>, %v: tensor<9x2x6xf32>) {
  // expected-error @+1 {{expected dimension 2 of 'k' to be 8 (the head size of 'q'), but found 7}}
  %0:2 = nsa.window_attention %q, %k, %v window(4)
      : (tensor<9x4x8xf32>, tensor<9x2x7xf32>, tensor<9x2x6xf32>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @value_rows(%q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf32>, %v: tensor<8x2x6xf32>) {
  // expected-error @+1 {{expected dimension 0 of 'v' to be 9 (as in 'k'), but found 8}}
  %0:2 = nsa.window_attention %q, %k, %v window(4)
      : (tensor<9x4x8xf32>, tensor<9x2x8xf32>, tensor<8x2x6xf32>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @value_heads(%q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf32>, %v: tensor<9x1x6xf32>) {
  // expected-error @+1 {{expected dimension 1 of 'v' to be 2 (the heads of 'k'), but found 1}}
  %0:2 = nsa.window_attention %q, %k, %v window(4)
      : (tensor<9x4x8xf32>, tensor<9x2x8xf32>, tensor<9x1x6xf32>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @key_rows(%q: tensor<9x4x8xf32>, %k: tensor<10x2x8xf32>, %v: tensor<10x2x6xf32>) {
  // expected-error @+1 {{expected dimension 0 of 'k' to be 9 (the tokens of 'q'), but found 10}}
  %0:2 = nsa.window_attention %q, %k, %v window(4)
      : (tensor<9x4x8xf32>, tensor<10x2x8xf32>, tensor<10x2x6xf32>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @groups(%q: tensor<9x4x8xf32>, %k: tensor<9x3x8xf32>, %v: tensor<9x3x6xf32>) {
  // expected-error @+1 {{expected the heads of 'q' to be a multiple of the 3 heads of 'k', but found 4}}
  %0:2 = nsa.window_attention %q, %k, %v window(4)
      : (tensor<9x4x8xf32>, tensor<9x3x8xf32>, tensor<9x3x6xf32>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @no_key_heads(%q: tensor<9x4x8xf32>, %k: tensor<9x0x8xf32>, %v: tensor<9x0x6xf32>) {
  // expected-error @+1 {{expected the heads of 'q' to be a multiple of the 0 heads of 'k', but found 4}}
  %0:2 = nsa.window_attention %q, %k, %v window(4)
      : (tensor<9x4x8xf32>, tensor<9x0x8xf32>, tensor<9x0x6xf32>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @page_size(%q: tensor<9x4x8xf32>, %k: tensor<3x4x2x8xf32>, %v: tensor<3x5x2x6xf32>,
    %lens: tensor<2xi32>, %queries: tensor<2xi32>, %pages: tensor<2x3xi32>) {
  // expected-error @+1 {{expected dimension 1 of 'v' to be 4 (as in 'k'), but found 5}}
  %0:2 = nsa.window_attention %q, %k, %v, %lens queries(%queries) pages(%pages) window(4)
      : (tensor<9x4x8xf32>, tensor<3x4x2x8xf32>, tensor<3x5x2x6xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2x3xi32>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @query_entries(%q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf32>, %v: tensor<9x2x6xf32>,
    %lens: tensor<2xi32>, %queries: tensor<3xi32>) {
  // expected-error @+1 {{expected dimension 0 of 'queries' to be 2 (the entries of 'lens'), but found 3}}
  %0:2 = nsa.window_attention %q, %k, %v, %lens queries(%queries) window(4)
      : (tensor<9x4x8xf32>, tensor<9x2x8xf32>, tensor<9x2x6xf32>, tensor<2xi32>, tensor<3xi32>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @table_rows(%q: tensor<9x4x8xf32>, %k: tensor<3x4x2x8xf32>, %v: tensor<3x4x2x6xf32>,
    %lens: tensor<2xi32>, %queries: tensor<2xi32>, %pages: tensor<1x3xi32>) {
  // expected-error @+1 {{expected dimension 0 of 'pages' to be 2 (the entries of 'lens'), but found 1}}
  %0:2 = nsa.window_attention %q, %k, %v, %lens queries(%queries) pages(%pages) window(4)
      : (tensor<9x4x8xf32>, tensor<3x4x2x8xf32>, tensor<3x4x2x6xf32>, tensor<2xi32>, tensor<2xi32>, tensor<1x3xi32>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @result_shape(%q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf32>, %v: tensor<9x2x6xf32>) {
  // expected-error @+1 {{result #0}}
  %0:2 = nsa.window_attention %q, %k, %v window(4)
      : (tensor<9x4x8xf32>, tensor<9x2x8xf32>, tensor<9x2x6xf32>)
      -> (tensor<9x4x8xf32>, tensor<9x4xf32>)
  return
}

// -----

func.func @result_type(%q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf32>, %v: tensor<9x2x6xf32>) {
  // expected-error @+1 {{expected result #0 to have element type}}
  %0:2 = nsa.window_attention %q, %k, %v window(4)
      : (tensor<9x4x8xf32>, tensor<9x2x8xf32>, tensor<9x2x6xf32>)
      -> (tensor<9x4x6xf16>, tensor<9x4xf32>)
  return
}

// -----

func.func @windows(%q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf32>, %v: tensor<9x2x6xf32>) {
  // expected-error @+1 {{expected dimension 0 of 'k' to be 3 (the number of windows), but found 9}}
  %0:3 = nsa.compress_attention %q, %k, %v block_size(4) stride(2) select_size(8) select_count(3)
      : (tensor<9x4x8xf32>, tensor<9x2x8xf32>, tensor<9x2x6xf32>)
      -> (tensor<*xf32>, tensor<*xf32>, tensor<*xi32>)
  return
}

// -----

func.func @stride(%q: tensor<9x4x8xf32>, %k: tensor<3x2x8xf32>, %v: tensor<3x2x6xf32>) {
  // expected-error @+1 {{expected 'stride' to be at least 1, but found 0}}
  %0:3 = nsa.compress_attention %q, %k, %v block_size(4) stride(0) select_size(8) select_count(3)
      : (tensor<9x4x8xf32>, tensor<3x2x8xf32>, tensor<3x2x6xf32>)
      -> (tensor<*xf32>, tensor<*xf32>, tensor<*xi32>)
  return
}

// -----

func.func @select_size(%q: tensor<9x4x8xf32>, %k: tensor<3x2x8xf32>, %v: tensor<3x2x6xf32>) {
  // expected-error @+1 {{expected 'select_size' to be at least 1, but found 0}}
  %0:3 = nsa.compress_attention %q, %k, %v block_size(4) stride(2) select_size(0) select_count(3)
      : (tensor<9x4x8xf32>, tensor<3x2x8xf32>, tensor<3x2x6xf32>)
      -> (tensor<*xf32>, tensor<*xf32>, tensor<*xi32>)
  return
}

// -----

func.func @negative_keep(%q: tensor<9x4x8xf32>, %k: tensor<3x2x8xf32>, %v: tensor<3x2x6xf32>) {
  // expected-error @+1 {{expected 'keep_first' to be at least 0, but found -1}}
  %0:3 = nsa.compress_attention %q, %k, %v block_size(4) stride(2) select_size(8) select_count(3) keep_first(-1)
      : (tensor<9x4x8xf32>, tensor<3x2x8xf32>, tensor<3x2x6xf32>)
      -> (tensor<*xf32>, tensor<*xf32>, tensor<*xi32>)
  return
}

// -----

func.func @default_keeps(%q: tensor<9x4x8xf32>, %k: tensor<3x2x8xf32>, %v: tensor<3x2x6xf32>) {
  // expected-error @+1 {{expected 'keep_first' and 'keep_last' together to be at most 2 (select_count), but found 1 and 2}}
  %0:3 = nsa.compress_attention %q, %k, %v block_size(4) stride(2) select_size(8) select_count(2)
      : (tensor<9x4x8xf32>, tensor<3x2x8xf32>, tensor<3x2x6xf32>)
      -> (tensor<*xf32>, tensor<*xf32>, tensor<*xi32>)
  return
}

// -----

func.func @keeps_overflow(%q: tensor<9x4x8xf32>, %k: tensor<3x2x8xf32>, %v: tensor<3x2x6xf32>) {
  // expected-error @+1 {{together to be at most 3 (select_count)}}
  %0:3 = nsa.compress_attention %q, %k, %v block_size(4) stride(2) select_size(8) select_count(3)
      keep_first(9223372036854775807) keep_last(9223372036854775807)
      : (tensor<9x4x8xf32>, tensor<3x2x8xf32>, tensor<3x2x6xf32>)
      -> (tensor<*xf32>, tensor<*xf32>, tensor<*xi32>)
  return
}

// -----

func.func @chosen_blocks(%q: tensor<9x4x8xf32>, %k: tensor<3x2x8xf32>, %v: tensor<3x2x6xf32>) {
  // expected-error @+1 {{result #2}}
  %0:3 = nsa.compress_attention %q, %k, %v block_size(4) stride(2) select_size(8) select_count(3)
      : (tensor<9x4x8xf32>, tensor<3x2x8xf32>, tensor<3x2x6xf32>)
      -> (tensor<*xf32>, tensor<*xf32>, tensor<9x2x4xi32>)
  return
}

// -----

func.func @block_rows(%q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf32>, %v: tensor<9x2x6xf32>, %blocks: tensor<8x2x3xi32>) {
  // expected-error @+1 {{expected dimension 0 of 'blocks' to be 9 (the tokens of 'q'), but found 8}}
  %0:2 = nsa.selected_attention %q, %k, %v, %blocks select_size(8)
      : (tensor<9x4x8xf32>, tensor<9x2x8xf32>, tensor<9x2x6xf32>, tensor<8x2x3xi32>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @block_heads(%q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf32>, %v: tensor<9x2x6xf32>,
    %blocks: tensor<9x4x3xi64>) {
  // expected-error @+1 {{expected dimension 1 of 'blocks' to be 2 (the heads of 'k'), but found 4}}
  %0:2 = nsa.selected_attention %q, %k, %v, %blocks select_size(8)
      : (tensor<9x4x8xf32>, tensor<9x2x8xf32>, tensor<9x2x6xf32>, tensor<9x4x3xi64>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @gradient_size(%dy: tensor<9x4x8xf32>, %q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf32>,
    %v: tensor<9x2x6xf32>, %out: tensor<9x4x6xf32>, %lse: tensor<9x4xf32>) {
  // expected-error @+1 {{expected dimension 2 of 'dy' to be 6 (the head size of 'v'), but found 8}}
  %0:3 = nsa.window_attention_grad %dy, %q, %k, %v, %out, %lse window(4)
      : (tensor<9x4x8xf32>, tensor<9x4x8xf32>, tensor<9x2x8xf32>, tensor<9x2x6xf32>, tensor<9x4x6xf32>, tensor<9x4xf32>)
      -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @output_type(%dy: tensor<9x4x6xf32>, %q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf32>,
    %v: tensor<9x2x6xf32>, %out: tensor<9x4x6xf16>, %lse: tensor<9x4xf32>) {
  // expected-error @+1 {{expected 'out' to have the element type of 'q'}}
  %0:3 = nsa.window_attention_grad %dy, %q, %k, %v, %out, %lse window(4)
      : (tensor<9x4x6xf32>, tensor<9x4x8xf32>, tensor<9x2x8xf32>, tensor<9x2x6xf32>, tensor<9x4x6xf16>, tensor<9x4xf32>)
      -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @lse_heads(%dy: tensor<9x4x6xf32>, %q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf32>,
    %v: tensor<9x2x6xf32>, %out: tensor<9x4x6xf32>, %lse: tensor<9x2xf32>, %blocks: tensor<9x2x3xi32>) {
  // expected-error @+1 {{expected dimension 1 of 'lse' to be 4 (the heads of 'q'), but found 2}}
  %0:3 = nsa.selected_attention_grad %dy, %q, %k, %v, %out, %lse, %blocks select_size(8)
      : (tensor<9x4x6xf32>, tensor<9x4x8xf32>, tensor<9x2x8xf32>, tensor<9x2x6xf32>, tensor<9x4x6xf32>, tensor<9x2xf32>, tensor<9x2x3xi32>)
      -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @gradient_windows(%dy: tensor<9x4x6xf32>, %q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf32>,
    %v: tensor<9x2x6xf32>, %out: tensor<9x4x6xf32>, %lse: tensor<9x4xf32>) {
  // expected-error @+1 {{expected dimension 0 of 'k' to be 3 (the number of windows), but found 9}}
  %0:3 = nsa.compress_attention_grad %dy, %q, %k, %v, %out, %lse block_size(4) stride(2)
      : (tensor<9x4x6xf32>, tensor<9x4x8xf32>, tensor<9x2x8xf32>, tensor<9x2x6xf32>, tensor<9x4x6xf32>, tensor<9x4xf32>)
      -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @paged_gradient(%dy: tensor<9x4x6xf32>, %q: tensor<9x4x8xf32>, %k: tensor<9x2x8xf32>,
    %v: tensor<9x2x6xf32>, %out: tensor<9x4x6xf32>, %lse: tensor<9x4xf32>, %lens: tensor<2xi32>, %queries: tensor<2xi32>, %pages: tensor<2x3xi32>) {
  // expected-error @+1 {{expected ':'}}
  %0:3 = nsa.window_attention_grad %dy, %q, %k, %v, %out, %lse, %lens queries(%queries) pages(%pages) window(4)
      : (tensor<9x4x6xf32>, tensor<9x4x8xf32>, tensor<9x2x8xf32>, tensor<9x2x6xf32>, tensor<9x4x6xf32>, tensor<9x4xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2x3xi32>)
      -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @pool_rank(%x: tensor<20x2x8xf32>, %w: tensor<4x2xf32>, %cache: tensor<7x2x8xf32>,
    %slots: tensor<2xi32>, %lens: tensor<2xi64>, %pages: tensor<2x3xi32>) {
  // expected-error @+1 {{expected 'x' to have rank 4, but found rank 3}}
  %0 = nsa.compress_with_cache %x, %w, %cache, %slots, %lens pages(%pages) block_size(4) stride(2)
      : (tensor<20x2x8xf32>, tensor<4x2xf32>, tensor<7x2x8xf32>, tensor<2xi32>, tensor<2xi64>, tensor<2x3xi32>)
      -> tensor<*xf32>
  return
}

// -----

func.func @weight_rows(%x: tensor<5x4x2x8xf32>, %w: tensor<3x2xf32>, %cache: tensor<7x2x8xf32>,
    %slots: tensor<2xi32>, %lens: tensor<2xi64>, %pages: tensor<2x3xi32>) {
  // expected-error @+1 {{expected dimension 0 of 'w' to be 4 (block_size), but found 3}}
  %0 = nsa.compress_with_cache %x, %w, %cache, %slots, %lens pages(%pages) block_size(4) stride(2)
      : (tensor<5x4x2x8xf32>, tensor<3x2xf32>, tensor<7x2x8xf32>, tensor<2xi32>, tensor<2xi64>, tensor<2x3xi32>)
      -> tensor<*xf32>
  return
}

// -----

func.func @weight_heads(%x: tensor<5x4x2x8xf32>, %w: tensor<4x1xf32>, %cache: tensor<7x2x8xf32>,
    %slots: tensor<2xi32>, %lens: tensor<2xi64>, %pages: tensor<2x3xi32>) {
  // expected-error @+1 {{expected dimension 1 of 'w' to be 2 (the heads of 'x'), but found 1}}
  %0 = nsa.compress_with_cache %x, %w, %cache, %slots, %lens pages(%pages) block_size(4) stride(2)
      : (tensor<5x4x2x8xf32>, tensor<4x1xf32>, tensor<7x2x8xf32>, tensor<2xi32>, tensor<2xi64>, tensor<2x3xi32>)
      -> tensor<*xf32>
  return
}

// -----

func.func @cache_type(%x: tensor<5x4x2x8xf32>, %w: tensor<4x2xf32>, %cache: tensor<7x2x8xf16>,
    %slots: tensor<2xi32>, %lens: tensor<2xi64>, %pages: tensor<2x3xi32>) {
  // expected-error @+1 {{expected 'cache' to have the element type of 'x'}}
  %0 = nsa.compress_with_cache %x, %w, %cache, %slots, %lens pages(%pages) block_size(4) stride(2)
      : (tensor<5x4x2x8xf32>, tensor<4x2xf32>, tensor<7x2x8xf16>, tensor<2xi32>, tensor<2xi64>, tensor<2x3xi32>)
      -> tensor<*xf32>
  return
}

// -----

func.func @cache_rank(%x: tensor<5x4x2x8xf32>, %w: tensor<4x2xf32>, %cache: tensor<1x1x7x2x8xf32>,
    %slots: tensor<2xi32>, %lens: tensor<2xi64>, %pages: tensor<2x3xi32>) {
  // expected-error @+1 {{expected 'cache' to have rank 3 or 4, but found rank 5}}
  %0 = nsa.compress_with_cache %x, %w, %cache, %slots, %lens pages(%pages) block_size(4) stride(2)
      : (tensor<5x4x2x8xf32>, tensor<4x2xf32>, tensor<1x1x7x2x8xf32>, tensor<2xi32>, tensor<2xi64>, tensor<2x3xi32>)
      -> tensor<*xf32>
  return
}

// -----

func.func @cache_heads(%x: tensor<5x4x2x8xf32>, %w: tensor<4x2xf32>, %cache: tensor<7x4x3x8xf32>,
    %slots: tensor<2xi32>, %lens: tensor<2xi64>, %pages: tensor<2x3xi32>) {
  // expected-error @+1 {{expected dimension 2 of 'cache' to be 2 (the heads of 'x'), but found 3}}
  %0 = nsa.compress_with_cache %x, %w, %cache, %slots, %lens pages(%pages) block_size(4) stride(2)
      : (tensor<5x4x2x8xf32>, tensor<4x2xf32>, tensor<7x4x3x8xf32>, tensor<2xi32>, tensor<2xi64>, tensor<2x3xi32>)
      -> tensor<*xf32>
  return
}

// -----

func.func @cache_head_size(%x: tensor<5x4x2x8xf32>, %w: tensor<4x2xf32>, %cache: tensor<7x2x6xf32>,
    %slots: tensor<2xi32>, %lens: tensor<2xi64>, %pages: tensor<2x3xi32>) {
  // expected-error @+1 {{expected dimension 2 of 'cache' to be 8 (the head size of 'x'), but found 6}}
  %0 = nsa.compress_with_cache %x, %w, %cache, %slots, %lens pages(%pages) block_size(4) stride(2)
      : (tensor<5x4x2x8xf32>, tensor<4x2xf32>, tensor<7x2x6xf32>, tensor<2xi32>, tensor<2xi64>, tensor<2x3xi32>)
      -> tensor<*xf32>
  return
}

// -----

func.func @slot_entries(%x: tensor<5x4x2x8xf32>, %w: tensor<4x2xf32>, %cache: tensor<7x2x8xf32>,
    %slots: tensor<3xi32>, %lens: tensor<2xi64>, %pages: tensor<2x3xi32>) {
  // expected-error @+1 {{expected dimension 0 of 'slots' to be 2 (the entries of 'lens'), but found 3}}
  %0 = nsa.compress_with_cache %x, %w, %cache, %slots, %lens pages(%pages) block_size(4) stride(2)
      : (tensor<5x4x2x8xf32>, tensor<4x2xf32>, tensor<7x2x8xf32>, tensor<3xi32>, tensor<2xi64>, tensor<2x3xi32>)
      -> tensor<*xf32>
  return
}

// -----

func.func @cache_result(%x: tensor<5x4x2x8xf32>, %w: tensor<4x2xf32>, %cache: tensor<7x2x8xf32>,
    %slots: tensor<2xi32>, %lens: tensor<2xi64>, %pages: tensor<2x3xi32>) {
  // expected-error @+1 {{result #0}}
  %0 = nsa.compress_with_cache %x, %w, %cache, %slots, %lens pages(%pages) block_size(4) stride(2)
      : (tensor<5x4x2x8xf32>, tensor<4x2xf32>, tensor<7x2x8xf32>, tensor<2xi32>, tensor<2xi64>, tensor<2x3xi32>)
      -> tensor<8x2x8xf32>
  return
}

// -----

// The verifier reads no constants: folding must not make valid IR invalid.
func.func @bad_constants_are_valid(%x: tensor<9x2x8xf32>) {
  %lens = arith.constant dense<[-1, 100]> : tensor<2xi32>
  %0:2 = nsa.window_attention %x, %x, %x, %lens window(4)
      : (tensor<9x2x8xf32>, tensor<9x2x8xf32>, tensor<9x2x8xf32>, tensor<2xi32>)
      -> (tensor<9x2x8xf32>, tensor<9x2xf32>)
  return
}
