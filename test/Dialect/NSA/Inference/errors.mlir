// RUN: nsa-opt %s --split-input-file --nsa-infer-shapes --verify-diagnostics

// expected-note @+1 {{rank 0 of tensor<f32> comes from argument #0 of @rank_too_low}}
func.func @rank_too_low(%scalar: tensor<f32>,
    // expected-note @+1 {{rank 1 of tensor<3xf32> comes from argument #1 of @rank_too_low}}
    %vector: tensor<3xf32>) {
  %0 = tensor.cast %scalar : tensor<f32> to tensor<*xf32>
  // expected-error @+1 {{'nsa.fill_diagonal_v2' op expected 'x' to have rank 2 or more, but found rank 0}}
  %1 = nsa.fill_diagonal_v2 %0, %scalar : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
  %2 = nsa.gelu_grad_v2 %vector, %vector : (tensor<3xf32>, tensor<3xf32>) -> tensor<*xf32>
  // expected-error @+1 {{'nsa.fill_diagonal_v2' op expected 'x' to have rank 2 or more, but found rank 1}}
  %3 = nsa.fill_diagonal_v2 %2, %scalar : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
  // What follows from an error is not reported again.
  %4 = nsa.fill_diagonal_v2 %3, %scalar : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
  return
}

// -----

func.func private @pool(%x: tensor<*xf32>, %w: tensor<4x2xf32>) -> tensor<*xf32> {
  // expected-note @+1 {{size 5 of tensor<5x2x8xf32> is computed by this 'nsa.compress'}}
  %0 = nsa.compress %x, %w block_size(4) stride(2) : (tensor<*xf32>, tensor<4x2xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

func.func private @combine(%dy: tensor<*xf32>, %x: tensor<*xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{expected 'dy' and 'x' to be broadcastable, but dimension 0 of 'dy' is 5 and dimension 0 of 'x' is 7}}
  %0 = nsa.gelu_grad_v2 %dy, %x : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// expected-note @+1 {{size 12 of tensor<12x2x8xf32> comes from argument #0 of @across_calls}}
func.func @across_calls(%input: tensor<12x2x8xf32>, %w: tensor<4x2xf32>, %times: tensor<?xi32>, %flag: i1) {
  %x = tensor.cast %input : tensor<12x2x8xf32> to tensor<*xf32>
  // expected-note @+2 {{size 5 of tensor<5x2x8xf32> is returned by this call}}
  // expected-note @+1 {{size 12 of tensor<12x2x8xf32> is passed here as argument #0 of @pool}}
  %0 = call @pool(%x, %w) : (tensor<*xf32>, tensor<4x2xf32>) -> tensor<*xf32>
  // expected-note @+1 {{size 7 of tensor<7x2x8xf32> comes from this 'nsa.feeds_repeat'}}
  %1 = nsa.feeds_repeat %x, %times output_size(7) : (tensor<*xf32>, tensor<?xi32>) -> tensor<*xf32>
  %2 = math.exp %1 : tensor<*xf32>
  // One call that is sure to run makes it an error.
  scf.if %flag {
    %3 = func.call @combine(%0, %2) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  }
  // expected-note @+2 {{size 5 of tensor<5x2x8xf32> is passed here as argument #0 of @combine}}
  // expected-note @+1 {{size 7 of tensor<7x2x8xf32> is passed here as argument #1 of @combine}}
  %4 = call @combine(%0, %2) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

// expected-note @+1 {{size 10 of tensor<10x2x8xf32> comes from argument #0}}
func.func @constant_lists(%x: tensor<10x2x8xf32>, %w: tensor<4x2xf32>, %feeds: tensor<2x3xf32>) {
  // expected-note @+1 {{the constant list comes from this 'arith.constant'}}
  %long = arith.constant dense<[5, 7]> : tensor<2xi32>
  // expected-error @+1 {{expected the sequences of 'lens' to hold at most the 10 tokens of 'x', but found a total of 12}}
  %0 = nsa.compress %x, %w, %long block_size(4) stride(2) seq_len_type(lengths) : (tensor<10x2x8xf32>, tensor<4x2xf32>, tensor<2xi32>) -> tensor<*xf32>

  // expected-note @+1 {{constant list}}
  %falling = arith.constant dense<[7, 5]> : tensor<2xi32>
  // expected-error @+1 {{expected entry 1 of 'lens' to be at least 7, as end offsets must not fall, but found 5}}
  %1 = nsa.compress %x, %w, %falling block_size(4) stride(2) : (tensor<10x2x8xf32>, tensor<4x2xf32>, tensor<2xi32>) -> tensor<*xf32>

  // expected-note @+1 {{constant list}}
  %negative = arith.constant dense<[7, -1]> : tensor<2xi32>
  // expected-error @+1 {{expected entry 1 of 'lens' to be at least 0, but found the negative value -1}}
  %2 = nsa.compress %x, %w, %negative block_size(4) stride(2) seq_len_type(lengths) : (tensor<10x2x8xf32>, tensor<4x2xf32>, tensor<2xi32>) -> tensor<*xf32>

  // expected-note @+1 {{constant list}}
  %many = arith.constant dense<2147483647> : tensor<2xi32>
  // expected-error @+1 {{expected the sum of 'times' to be at most 4 (output_size), but found 4294967294}}
  %3 = nsa.feeds_repeat %feeds, %many output_size(4) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<*xf32>

  // expected-note @+1 {{constant list}}
  %huge = arith.constant dense<9223372036854775807> : tensor<2xi64>
  // expected-error @+1 {{expected the sum of 'times' to fit in 64 bits}}
  %4 = nsa.feeds_repeat %feeds, %huge output_size(4) : (tensor<2x3xf32>, tensor<2xi64>) -> tensor<*xf32>

  // expected-note @+1 {{constant list}}
  %ends = arith.constant dense<[4, 10]> : tensor<2xi32>
  // expected-error @+1 {{inferred size 3 for dimension 0 of result #0, which is incompatible with its declared size 4}}
  %5 = nsa.compress %x, %w, %ends block_size(4) stride(2) : (tensor<10x2x8xf32>, tensor<4x2xf32>, tensor<2xi32>) -> tensor<4x2x8xf32>
  return
}

// -----

module attributes {nsa.target = "ascend910b"} {
  // expected-note @+2 {{size 8 of tensor<8x3xf32> comes from argument #0}}
  // expected-note @+1 {{size 1 of tensor<1x3xf32> comes from argument #1}}
  func.func @chip_does_not_stretch_x(%dy: tensor<8x3xf32>, %x: tensor<1x3xf32>) {
    // expected-error @+1 {{expected 'dy' to be broadcastable to 'x' on ascend910b, but dimension 0 of 'dy' is 8 and dimension 0 of 'x' is 1}}
    %0 = nsa.gelu_grad_v2 %dy, %x : (tensor<8x3xf32>, tensor<1x3xf32>) -> tensor<*xf32>
    return
  }
}

// -----

// expected-note @+1 {{size 3 of tensor<3x2xf32> comes from argument #0}}
func.func @cast_after_branches(%input: tensor<3x2xf32>, %flag: i1) {
  %x = tensor.cast %input : tensor<3x2xf32> to tensor<*xf32>
  cf.cond_br %flag, ^detour, ^exit(%x : tensor<*xf32>)
^detour:
  cf.br ^exit(%x : tensor<*xf32>)
^exit(%joined: tensor<*xf32>):
  scf.execute_region {
    // expected-error @+1 {{inferred tensor<3x2xf32> for its source, which is incompatible with its result type tensor<4x?xf32>: size 3 against 4 in dimension 0}}
    %0 = tensor.cast %joined : tensor<*xf32> to tensor<4x?xf32>
    scf.yield
  }
  return
}

// -----

func.func @elementwise(%a: tensor<*xf32>, %b: tensor<*xf32>) {
  // expected-note @+1 {{rank 2 of tensor<3x2xf32> comes from this 'tensor.cast'}}
  %0 = tensor.cast %a : tensor<*xf32> to tensor<3x2xf32>
  // expected-note @+1 {{rank 1 of tensor<2xf32> comes from this 'tensor.cast'}}
  %1 = tensor.cast %b : tensor<*xf32> to tensor<2xf32>
  %2 = tensor.cast %0 : tensor<3x2xf32> to tensor<*xf32>
  %3 = tensor.cast %1 : tensor<2xf32> to tensor<*xf32>
  // expected-error @+1 {{'arith.addf' op expected operands of one shape, but operand #0 is tensor<3x2xf32> and operand #1 is tensor<2xf32>: rank 2 against 1}}
  %4 = arith.addf %2, %3 : tensor<*xf32>
  return
}

// -----

// expected-note @+2 {{size 2 of tensor<3x2xf32> comes from argument #0}}
// expected-note @+1 {{size 5 of tensor<4x5xf32> comes from argument #1}}
func.func @concat(%a: tensor<3x2xf32>, %b: tensor<4x5xf32>) {
  %0 = tensor.cast %a : tensor<3x2xf32> to tensor<?x?xf32>
  // expected-error @+1 {{expected dimension 1 of operand #1 to be 2, but found 5}}
  %1 = tensor.concat dim(0) %0, %b : (tensor<?x?xf32>, tensor<4x5xf32>) -> tensor<?x?xf32>
  return
}

// -----

// expected-note @+2 {{tensor<3x2xf32> comes from argument #0}}
// expected-note @+1 {{tensor<4x2xf32> comes from argument #1}}
func.func @foreign_inference_fails(%a: tensor<3x2xf32>, %b: tensor<4x2xf32>) {
  %0 = tensor.cast %a : tensor<3x2xf32> to tensor<*xf32>
  // expected-error @+1 {{'tosa.add' op operands don't have broadcast-compatible shapes, given the inferred operand types tensor<3x2xf32>, tensor<4x2xf32>}}
  %1 = tosa.add %0, %b : (tensor<*xf32>, tensor<4x2xf32>) -> tensor<*xf32>
  return
}

// -----

// expected-note @+1 {{tensor<3x2xf32> comes from argument #0}}
func.func @foreign_result_conflicts(%a: tensor<3x2xf32>) {
  %0 = tensor.cast %a : tensor<3x2xf32> to tensor<?x?xf32>
  // expected-error @+1 {{inferred tensor<3x1xf32> for result #0, which is incompatible with its declared type tensor<4x1xf32>: size 3 against 4 in dimension 0}}
  %1 = tosa.reduce_sum %0 {axis = 1 : i32} : (tensor<?x?xf32>) -> tensor<4x1xf32>
  return
}
