// RUN: nsa-opt %s --split-input-file --verify-diagnostics

func.func @block_size_is_zero(%x: tensor<8x2x8xf32>, %w: tensor<?x2xf32>) {
  // expected-error @+1 {{expected 'block_size' to be at least 1, but found 0}}
  %0 = nsa.compress %x, %w block_size(0) stride(2) : (tensor<8x2x8xf32>, tensor<?x2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @stride_is_negative(%x: tensor<8x2x8xf32>, %w: tensor<4x2xf32>) {
  // expected-error @+1 {{expected 'stride' to be at least 1, but found -2}}
  %0 = nsa.compress %x, %w block_size(4) stride(-2) : (tensor<8x2x8xf32>, tensor<4x2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @rank_of_x(%x: tensor<8x2xf32>, %w: tensor<4x2xf32>) {
  // expected-error @+1 {{expected 'x' to have rank 3, but found rank 2}}
  %0 = nsa.compress %x, %w block_size(4) stride(2) : (tensor<8x2xf32>, tensor<4x2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @rank_of_batch(%x: tensor<8x2x8xf32>, %w: tensor<4x2xf32>) {
  // expected-error @+1 {{expected 'x' to have rank 4, but found rank 3}}
  %0 = nsa.compress %x, %w block_size(4) stride(2) layout(BSND) : (tensor<8x2x8xf32>, tensor<4x2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @rank_of_w(%x: tensor<8x2x8xf32>, %w: tensor<4xf32>) {
  // expected-error @+1 {{expected 'w' to have rank 2, but found rank 1}}
  %0 = nsa.compress %x, %w block_size(4) stride(2) : (tensor<8x2x8xf32>, tensor<4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @rank_of_lens(%x: tensor<8x2x8xf32>, %w: tensor<4x2xf32>, %lens: tensor<i64>) {
  // expected-error @+1 {{expected 'lens' to have rank 1, but found rank 0}}
  %0 = nsa.compress %x, %w, %lens block_size(4) stride(2) : (tensor<8x2x8xf32>, tensor<4x2xf32>, tensor<i64>) -> tensor<*xf32>
  return
}

// -----

func.func @lens_with_batch(%x: tensor<1x8x2x8xf32>, %w: tensor<4x2xf32>, %lens: tensor<1xi64>) {
  // expected-error @+1 {{expected no 'lens' with layout(BSND), but found one}}
  %0 = nsa.compress %x, %w, %lens block_size(4) stride(2) layout(BSND) : (tensor<1x8x2x8xf32>, tensor<4x2xf32>, tensor<1xi64>) -> tensor<*xf32>
  return
}

// -----

func.func @element_type_of_w(%x: tensor<8x2x8xf32>, %w: tensor<4x2xf16>) {
  // expected-error @+1 {{expected 'w' to have the element type of 'x', f32, but found f16}}
  %0 = nsa.compress %x, %w block_size(4) stride(2) : (tensor<8x2x8xf32>, tensor<4x2xf16>) -> tensor<*xf32>
  return
}

// -----

func.func @rows_of_w(%x: tensor<8x2x8xf32>, %w: tensor<5x2xf32>) {
  // expected-error @+1 {{expected dimension 0 of 'w' to be 4 (block_size), but found 5}}
  %0 = nsa.compress %x, %w block_size(4) stride(2) : (tensor<8x2x8xf32>, tensor<5x2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @heads_of_w(%x: tensor<8x2x8xf32>, %w: tensor<4x3xf32>) {
  // expected-error @+1 {{expected dimension 1 of 'w' to be 2 (the heads of 'x'), but found 3}}
  %0 = nsa.compress %x, %w block_size(4) stride(2) : (tensor<8x2x8xf32>, tensor<4x3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @declared_size(%x: tensor<8x2x8xf32>, %w: tensor<4x2xf32>) {
  // expected-error @+1 {{inferred size 3 for dimension 0 of result #0, which is incompatible with its declared size 4}}
  %0 = nsa.compress %x, %w block_size(4) stride(2) : (tensor<8x2x8xf32>, tensor<4x2xf32>) -> tensor<4x2x8xf32>
  return
}

// -----

func.func @declared_rank(%x: tensor<*xf32>, %w: tensor<4x2xf32>) {
  // expected-error @+1 {{inferred rank 3 for result #0, which is incompatible with its declared rank 2}}
  %0 = nsa.compress %x, %w block_size(4) stride(2) : (tensor<*xf32>, tensor<4x2xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @declared_element_type(%x: tensor<*xf32>, %w: tensor<4x2xf32>) {
  // expected-error @+1 {{expected result #0 to have element type f32, but it is declared with f16}}
  %0 = nsa.compress %x, %w block_size(4) stride(2) : (tensor<*xf32>, tensor<4x2xf32>) -> tensor<*xf16>
  return
}

// -----

func.func @too_many_elements(%x: tensor<4294967296x2x4294967296xf32>, %w: tensor<4x2xf32>) {
  // expected-error @+1 {{expected the number of elements of 'x' to fit in 64 bits, but 8589934592 times 4294967296 overflows}}
  %0 = nsa.compress %x, %w block_size(4) stride(2) : (tensor<4294967296x2x4294967296xf32>, tensor<4x2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @misspelt_attribute(%x: tensor<*xf32>, %w: tensor<*xf32>) {
  // expected-error @+1 {{has no attribute 'seqlen_type'; did you mean 'seq_len_type'?}}
  %0 = nsa.compress %x, %w block_size(4) stride(2) {seqlen_type = #nsa.seq_len_type<lengths>} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @windows_of_dy(%dy: tensor<4x2x8xf32>, %x: tensor<8x2x8xf32>, %w: tensor<4x2xf32>) {
  // expected-error @+1 {{expected dimension 0 of 'dy' to be 3 (the number of windows), but found 4}}
  %0:2 = nsa.compress_grad %dy, %x, %w block_size(4) stride(2) : (tensor<4x2x8xf32>, tensor<8x2x8xf32>, tensor<4x2xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @heads_of_dy(%dy: tensor<?x3x8xf32>, %x: tensor<8x?x8xf32>, %w: tensor<4x2xf32>) {
  // expected-error @+1 {{expected dimension 1 of 'dy' to be 2 (the heads of 'x' and 'w'), but found 3}}
  %0:2 = nsa.compress_grad %dy, %x, %w block_size(4) stride(2) : (tensor<?x3x8xf32>, tensor<8x?x8xf32>, tensor<4x2xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @head_size_of_dy(%dy: tensor<?x2x9xf32>, %x: tensor<8x2x8xf32>, %w: tensor<4x2xf32>) {
  // expected-error @+1 {{expected dimension 2 of 'dy' to be 8 (as in 'x'), but found 9}}
  %0:2 = nsa.compress_grad %dy, %x, %w block_size(4) stride(2) : (tensor<?x2x9xf32>, tensor<8x2x8xf32>, tensor<4x2xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @element_type_of_dy(%dy: tensor<*xbf16>, %x: tensor<*xf32>, %w: tensor<*xf32>) {
  // expected-error @+1 {{expected 'dy' to have the element type of 'x', f32, but found bf16}}
  %0:2 = nsa.compress_grad %dy, %x, %w block_size(4) stride(2) : (tensor<*xbf16>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @declared_dw(%dy: tensor<*xf32>, %x: tensor<*xf32>, %w: tensor<*xf32>) {
  // expected-error @+1 {{inferred size 4 for dimension 0 of result #1}}
  %0:2 = nsa.compress_grad %dy, %x, %w block_size(4) stride(2) : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<5x?xf32>)
  return
}

// -----

func.func @not_broadcastable(%dy: tensor<3x16xf32>, %x: tensor<2x4x16xf32>) {
  // expected-error @+1 {{expected 'dy' and 'x' to be broadcastable, but dimension 0 of 'dy' is 3 and dimension 1 of 'x' is 4}}
  %0 = nsa.gelu_grad_v2 %dy, %x : (tensor<3x16xf32>, tensor<2x4x16xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @zero_with_two(%dy: tensor<0xf32>, %x: tensor<2xf32>) {
  // expected-error @+1 {{broadcastable, but dimension 0 of 'dy' is 0 and dimension 0 of 'x' is 2}}
  %0 = nsa.gelu_grad_v2 %dy, %x : (tensor<0xf32>, tensor<2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @broadcast_overflows(%dy: tensor<4294967296x1xf32>, %x: tensor<4294967296xf32>) {
  // expected-error @+1 {{expected the number of elements of the result to fit in 64 bits}}
  %0 = nsa.gelu_grad_v2 %dy, %x : (tensor<4294967296x1xf32>, tensor<4294967296xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @diagonal_of_vector(%x: tensor<3xf32>, %value: tensor<f32>) {
  // expected-error @+1 {{expected 'x' to have rank 2 or more, but found rank 1}}
  %0 = nsa.fill_diagonal_v2 %x, %value : (tensor<3xf32>, tensor<f32>) -> tensor<*xf32>
  return
}

// -----

func.func @not_a_cube(%x: tensor<3x?x4xf32>, %value: tensor<f32>) {
  // expected-error @+1 {{expected dimension 2 of 'x' to be 3 (above rank 2 all sizes are equal), but found 4}}
  %0 = nsa.fill_diagonal_v2 %x, %value : (tensor<3x?x4xf32>, tensor<f32>) -> tensor<*xf32>
  return
}

// -----

func.func @declared_not_a_cube(%x: tensor<?x?x?xf32>, %value: tensor<f32>) {
  // expected-error @+1 {{inferred size 3 for dimension 2 of result #0, which is incompatible with its declared size 4}}
  %0 = nsa.fill_diagonal_v2 %x, %value : (tensor<?x?x?xf32>, tensor<f32>) -> tensor<3x?x4xf32>
  return
}

// -----

func.func @two_values(%x: tensor<3x3xf32>, %value: tensor<1x2xf32>) {
  // expected-error @+1 {{expected dimension 1 of 'value' to be 1 (it holds one element), but found 2}}
  %0 = nsa.fill_diagonal_v2 %x, %value : (tensor<3x3xf32>, tensor<1x2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @element_type_of_value(%x: tensor<3x3xi8>, %value: tensor<ui8>) {
  // expected-error @+1 {{expected 'value' to have the element type of 'x', i8, but found ui8}}
  %0 = nsa.fill_diagonal_v2 %x, %value : (tensor<3x3xi8>, tensor<ui8>) -> tensor<*xi8>
  return
}

// -----

func.func @scalar_feeds(%feeds: tensor<f32>, %times: tensor<1xi32>) {
  // expected-error @+1 {{expected 'feeds' to have rank 1 or more, but found rank 0}}
  %0 = nsa.feeds_repeat %feeds, %times output_size(4) : (tensor<f32>, tensor<1xi32>) -> tensor<*xf32>
  return
}

// -----

func.func @rank_of_times(%feeds: tensor<*xf32>, %times: tensor<1x1xi32>) {
  // expected-error @+1 {{expected 'times' to have rank 1, but found rank 2}}
  %0 = nsa.feeds_repeat %feeds, %times output_size(4) : (tensor<*xf32>, tensor<1x1xi32>) -> tensor<*xf32>
  return
}

// -----

func.func @rows_of_times(%feeds: tensor<3x2xf32>, %times: tensor<2xi32>) {
  // expected-error @+1 {{expected dimension 0 of 'times' to be 3 (the rows of 'feeds'), but found 2}}
  %0 = nsa.feeds_repeat %feeds, %times output_size(4) : (tensor<3x2xf32>, tensor<2xi32>) -> tensor<*xf32>
  return
}

// -----

func.func @negative_output_size(%feeds: tensor<3x2xf32>, %times: tensor<3xi32>) {
  // expected-error @+1 {{expected 'output_size' to be at least 0, but found -1}}
  %0 = nsa.feeds_repeat %feeds, %times output_size(-1) : (tensor<3x2xf32>, tensor<3xi32>) -> tensor<*xf32>
  return
}

// -----

func.func @output_overflows(%feeds: tensor<3x2xf32>, %times: tensor<3xi32>) {
  // expected-error @+1 {{expected the number of elements of the result to fit in 64 bits}}
  %0 = nsa.feeds_repeat %feeds, %times output_size(4611686018427387904) : (tensor<3x2xf32>, tensor<3xi32>) -> tensor<*xf32>
  return
}

// -----

func.func @unknown_keyword(%x: tensor<*xf32>) {
  // expected-error @+1 {{expected one of [none, tanh] for form of GELU, got: erf}}
  %0 = nsa.gelu_grad_v2 %x, %x approximate(erf) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @generic_without_attribute(%x: tensor<*xf32>) {
  // expected-error @+1 {{requires attribute 'stride'}}
  %0 = "nsa.compress"(%x, %x) <{block_size = 4}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @generic_without_operand(%x: tensor<*xf32>) {
  // expected-error @+1 {{expected 2 operands, but found 1}}
  %0 = "nsa.gelu_grad_v2"(%x) : (tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @generic_with_scalar(%x: tensor<*xf32>, %value: f32) {
  // expected-error @+1 {{operand #1 must be tensor}}
  %0 = "nsa.fill_diagonal_v2"(%x, %value) : (tensor<*xf32>, f32) -> tensor<*xf32>
  return
}

// -----

func.func @check_lacks_a_value(%fits: i1, %rows: index) {
  // expected-error @+1 {{expected 2 values, one for each}}
  nsa.check %fits, "expected {} rows, but found {}"(%rows)
  return
}

// -----

// expected-error @+1 {{unknown chip 'ascend911'; expected one of ascend910b, ascend910_93, ascend950, ascend310p}}
module attributes {nsa.target = "ascend911"} {}

// -----

// expected-error @+1 {{expected 'nsa.target' to be a string, but found 910}}
module attributes {nsa.target = 910} {}

// -----

// expected-error @+1 {{expected 'nsa.target' on a module, but found it on 'func.func'}}
func.func private @target_on_function() attributes {nsa.target = "ascend950"}

// -----

// expected-error @+1 {{unknown attribute 'nsa.chip'}}
module attributes {nsa.chip = "ascend950"} {}

// -----

func.func @misspelt_property(%x: tensor<4xf32>) {
  // expected-error@+1 {{has no attribute 'aproximate'; did you mean 'approximate'?}}
  %0 = "nsa.gelu_grad_v2"(%x, %x) <{aproximate = #nsa.approximate<tanh>}> : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}
