// What the mutator starts from, besides programs of one op.

func.func @main(%x: tensor<?x2x16xf16>, %w: tensor<?x2xf16>)
    -> (tensor<?x?x?xf16>, tensor<?x?xf16>, index) {
  %lens = arith.constant dense<[5, 0, 7]> : tensor<3xi32>
  %y = nsa.compress %x, %w, %lens block_size(4) stride(2) seq_len_type(lengths)
      : (tensor<?x2x16xf16>, tensor<?x2xf16>, tensor<3xi32>) -> tensor<?x?x?xf16>
  %dy = nsa.gelu_grad_v2 %y, %y approximate(none)
      : (tensor<?x?x?xf16>, tensor<?x?x?xf16>) -> tensor<?x?x?xf16>
  %dx, %dw = nsa.compress_grad %dy, %x, %w, %lens block_size(4) stride(2) seq_len_type(lengths)
      : (tensor<?x?x?xf16>, tensor<?x2x16xf16>, tensor<?x2xf16>, tensor<3xi32>)
      -> (tensor<?x?x?xf16>, tensor<?x?xf16>)
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %y, %c0 : tensor<?x?x?xf16>
  return %dx, %dw, %rows : tensor<?x?x?xf16>, tensor<?x?xf16>, index
}

// -----

func.func @main(%x: tensor<96x2x16xbf16>, %w: tensor<32x2xbf16>, %ends: tensor<3xi64>, %n: index)
    -> tensor<?x?x?xbf16> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %start = tensor.cast %x : tensor<96x2x16xbf16> to tensor<?x?x?xbf16>
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%v = %start) -> tensor<?x?x?xbf16> {
    %next = nsa.compress %v, %w, %ends block_size(32) stride(16) layout(TND)
        : (tensor<?x?x?xbf16>, tensor<32x2xbf16>, tensor<3xi64>) -> tensor<?x?x?xbf16>
    scf.yield %next : tensor<?x?x?xbf16>
  }
  return %y : tensor<?x?x?xbf16>
}

// -----

func.func @main(%x: tensor<5x3xf32>, %taken: i1) -> (tensor<*xf32>, tensor<*xf32>) {
  %any = tensor.cast %x : tensor<5x3xf32> to tensor<*xf32>
  %y = scf.if %taken -> tensor<*xf32> {
    %times = arith.constant dense<1> : tensor<5xi64>
    %rows = nsa.feeds_repeat %any, %times output_size(8)
        : (tensor<*xf32>, tensor<5xi64>) -> tensor<*xf32>
    scf.yield %rows : tensor<*xf32>
  } else {
    scf.yield %any : tensor<*xf32>
  }
  %a = call @mask(%y) : (tensor<*xf32>) -> tensor<*xf32>
  %b = call @mask(%any) : (tensor<*xf32>) -> tensor<*xf32>
  return %a, %b : tensor<*xf32>, tensor<*xf32>
}
func.func private @mask(%x: tensor<*xf32>) -> tensor<*xf32> {
  %value = arith.constant dense<2.0> : tensor<f32>
  %y = nsa.fill_diagonal_v2 %x, %value wrap : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @main() -> (tensor<?x?xf32>, tensor<?x?xf32>) {
  %x = arith.constant dense<1.5> : tensor<4x3xf32>
  %value = arith.constant dense<2.0> : tensor<1xf32>
  %times = arith.constant dense<[1, 1, 0, 2]> : tensor<4xi32>
  %once = nsa.fill_diagonal_v2 %x, %value : (tensor<4x3xf32>, tensor<1xf32>) -> tensor<?x3xf32>
  %twice = nsa.fill_diagonal_v2 %once, %value wrap
      : (tensor<?x3xf32>, tensor<1xf32>) -> tensor<?x?xf32>
  %rows = nsa.feeds_repeat %x, %times output_size(4)
      : (tensor<4x3xf32>, tensor<4xi32>) -> tensor<?x?xf32>
  return %twice, %rows : tensor<?x?xf32>, tensor<?x?xf32>
}

// -----

func.func @main(%a: tensor<1x9xf32>, %b: tensor<6x9xf32>, %again: i1) -> tensor<?x?xf32> {
  %start = tensor.cast %a : tensor<1x9xf32> to tensor<?x?xf32>
  cf.br ^loop(%start : tensor<?x?xf32>)
^loop(%v: tensor<?x?xf32>):
  %squared = arith.mulf %v, %v : tensor<?x?xf32>
  %g = nsa.gelu_grad_v2 %squared, %b approximate(tanh)
      : (tensor<?x?xf32>, tensor<6x9xf32>) -> tensor<?x?xf32>
  %next = math.exp %g : tensor<?x?xf32>
  cf.cond_br %again, ^loop(%next : tensor<?x?xf32>), ^exit
^exit:
  return %g : tensor<?x?xf32>
}

// -----

func.func @main(%x: tensor<7x2xf16>, %times: tensor<?xi32>, %deeper: i1) -> tensor<?x?xf16> {
  %any = tensor.cast %x : tensor<7x2xf16> to tensor<?x?xf16>
  %y = call @recurse(%any, %times, %deeper) : (tensor<?x?xf16>, tensor<?xi32>, i1) -> tensor<?x?xf16>
  return %y : tensor<?x?xf16>
}
func.func private @recurse(%x: tensor<?x?xf16>, %times: tensor<?xi32>, %deeper: i1)
    -> tensor<?x?xf16> {
  %rows = nsa.feeds_repeat %x, %times output_size(9)
      : (tensor<?x?xf16>, tensor<?xi32>) -> tensor<?x?xf16>
  %y = scf.if %deeper -> tensor<?x?xf16> {
    %r = func.call @recurse(%rows, %times, %deeper)
        : (tensor<?x?xf16>, tensor<?xi32>, i1) -> tensor<?x?xf16>
    scf.yield %r : tensor<?x?xf16>
  } else {
    scf.yield %rows : tensor<?x?xf16>
  }
  return %y : tensor<?x?xf16>
}

// -----

func.func @main(%q: tensor<?x4x8xf16>, %k: tensor<?x2x8xf16>, %w: tensor<4x2xf16>)
    -> (tensor<?x?x?xf16>, tensor<?x?x?xf16>, tensor<?x?x?xf16>) {
  %lens = arith.constant dense<[9, 9, 21]> : tensor<3xi64>
  %kc = nsa.compress %k, %w, %lens block_size(4) stride(2)
      : (tensor<?x2x8xf16>, tensor<4x2xf16>, tensor<3xi64>) -> tensor<?x2x8xf16>
  %o1, %lse1, %blocks = nsa.compress_attention %q, %kc, %kc, %lens
      block_size(4) stride(2) select_size(4) select_count(3) keep_first(1) scores(overlap)
      : (tensor<?x4x8xf16>, tensor<?x2x8xf16>, tensor<?x2x8xf16>, tensor<3xi64>)
      -> (tensor<?x4x8xf16>, tensor<?x4xf32>, tensor<?x2x3xi32>)
  %o2, %lse2 = nsa.selected_attention %q, %k, %k, %blocks, %lens select_size(4)
      : (tensor<?x4x8xf16>, tensor<?x2x8xf16>, tensor<?x2x8xf16>, tensor<?x2x3xi32>, tensor<3xi64>)
      -> (tensor<?x4x8xf16>, tensor<?x4xf32>)
  %dq1, %dkc, %dvc = nsa.compress_attention_grad %o2, %q, %kc, %kc, %o1, %lse1, %lens
      block_size(4) stride(2)
      : (tensor<?x4x8xf16>, tensor<?x4x8xf16>, tensor<?x2x8xf16>, tensor<?x2x8xf16>,
         tensor<?x4x8xf16>, tensor<?x4xf32>, tensor<3xi64>)
      -> (tensor<?x?x?xf16>, tensor<?x?x?xf16>, tensor<?x?x?xf16>)
  %dq2, %dk, %dv = nsa.selected_attention_grad %o1, %q, %k, %k, %o2, %lse2, %blocks, %lens
      select_size(4)
      : (tensor<?x4x8xf16>, tensor<?x4x8xf16>, tensor<?x2x8xf16>, tensor<?x2x8xf16>,
         tensor<?x4x8xf16>, tensor<?x4xf32>, tensor<?x2x3xi32>, tensor<3xi64>)
      -> (tensor<?x?x?xf16>, tensor<?x?x?xf16>, tensor<?x?x?xf16>)
  return %dq1, %dkc, %dv : tensor<?x?x?xf16>, tensor<?x?x?xf16>, tensor<?x?x?xf16>
}

// -----

func.func @main(%q: tensor<3x2x7xf32>, %k: tensor<16x1x7xf32>, %lens: tensor<2xi32>)
    -> (tensor<*xf32>, tensor<*xf32>) {
  %new = arith.constant dense<[2, 3]> : tensor<2xi64>
  %out, %lse = nsa.window_attention %q, %k, %k, %lens queries(%new) window(5) scale(0.5)
      : (tensor<3x2x7xf32>, tensor<16x1x7xf32>, tensor<16x1x7xf32>, tensor<2xi32>, tensor<2xi64>)
      -> (tensor<*xf32>, tensor<*xf32>)
  %dq, %dk, %dv = nsa.window_attention_grad %out, %q, %k, %k, %out, %lse, %lens queries(%new)
      window(5) scale(0.5)
      : (tensor<*xf32>, tensor<3x2x7xf32>, tensor<16x1x7xf32>, tensor<16x1x7xf32>, tensor<*xf32>,
         tensor<*xf32>, tensor<2xi32>, tensor<2xi64>)
      -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
  return %dq, %dk : tensor<*xf32>, tensor<*xf32>
}

// -----

func.func @main(%q: tensor<2x3x16xbf16>, %pool: tensor<?x7x1x16xbf16>, %w: tensor<4x1xbf16>,
                %cache: tensor<6x2x1x16xbf16>, %lens: tensor<2xi64>)
    -> (tensor<?x?x?xbf16>, tensor<6x2x1x16xbf16>) {
  %new = arith.constant dense<1> : tensor<2xi64>
  %slots = arith.constant dense<[3, -1]> : tensor<2xi64>
  %table = arith.constant dense<[[1, 0, 4], [2, 3, -1]]> : tensor<2x3xi32>
  %next = nsa.compress_with_cache %pool, %w, %cache, %slots, %lens pages(%table)
      block_size(4) stride(2) seq_len_type(lengths)
      : (tensor<?x7x1x16xbf16>, tensor<4x1xbf16>, tensor<6x2x1x16xbf16>, tensor<2xi64>,
         tensor<2xi64>, tensor<2x3xi32>) -> tensor<6x2x1x16xbf16>
  %o1, %lse1, %blocks = nsa.compress_attention %q, %next, %next, %lens queries(%new) pages(%table)
      block_size(4) stride(2) select_size(8) select_count(5) seq_len_type(lengths)
      : (tensor<2x3x16xbf16>, tensor<6x2x1x16xbf16>, tensor<6x2x1x16xbf16>, tensor<2xi64>,
         tensor<2xi64>, tensor<2x3xi32>)
      -> (tensor<?x?x?xbf16>, tensor<?x?xf32>, tensor<?x?x?xi32>)
  %o2, %lse2 = nsa.selected_attention %o1, %pool, %pool, %blocks, %lens queries(%new) pages(%table)
      select_size(8) seq_len_type(lengths)
      : (tensor<?x?x?xbf16>, tensor<?x7x1x16xbf16>, tensor<?x7x1x16xbf16>, tensor<?x?x?xi32>,
         tensor<2xi64>, tensor<2xi64>, tensor<2x3xi32>) -> (tensor<?x?x?xbf16>, tensor<?x?xf32>)
  return %o2, %next : tensor<?x?x?xbf16>, tensor<6x2x1x16xbf16>
}
