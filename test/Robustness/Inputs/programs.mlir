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
