// RUN: nsa-test-opt %s --allow-unregistered-dialect --test-value-bounds --verify-diagnostics

func.func @ragged_rows(%x: tensor<9x2x8xf32>, %w: tensor<3x2xf32>, %lens: tensor<?xi32>) {
  %c0 = arith.constant 0 : index
  // Lengths 3, 3 and 3 give three rows, although one sequence of 9 gives one.
  %skipping = nsa.compress %x, %w, %lens block_size(3) stride(7) : (tensor<9x2x8xf32>, tensor<3x2xf32>, tensor<?xi32>) -> tensor<?x2x8xf32>
  %0 = tensor.dim %skipping, %c0 : tensor<?x2x8xf32>
  // expected-remark @+1 {{[0, 3]}}
  "test.bound"(%0) : (index) -> ()

  %overlapping = nsa.compress %x, %w, %lens block_size(3) stride(2) : (tensor<9x2x8xf32>, tensor<3x2xf32>, tensor<?xi32>) -> tensor<?x2x8xf32>
  %1 = tensor.dim %overlapping, %c0 : tensor<?x2x8xf32>
  // expected-remark @+1 {{[0, 4]}}
  "test.bound"(%1) : (index) -> ()

  %ends = arith.constant dense<[4, 9]> : tensor<2xi32>
  %exact = nsa.compress %x, %w, %ends block_size(3) stride(2) : (tensor<9x2x8xf32>, tensor<3x2xf32>, tensor<2xi32>) -> tensor<?x2x8xf32>
  %2 = tensor.dim %exact, %c0 : tensor<?x2x8xf32>
  %c3 = arith.constant 3 : index
  // expected-remark @+1 {{equal}}
  "test.equal"(%2, %c3) : (index, index) -> ()
  return
}

func.func @bounded_tokens(%wanted: index, %w: tensor<4x2xf32>, %lens: tensor<?xi32>) {
  %c0 = arith.constant 0 : index
  %tokens = affine.min affine_map<(n) -> (n, 64)>(%wanted)
  %x = tensor.empty(%tokens) : tensor<?x2x8xf32>
  %y = nsa.compress %x, %w, %lens block_size(4) stride(4) : (tensor<?x2x8xf32>, tensor<4x2xf32>, tensor<?xi32>) -> tensor<?x2x8xf32>
  %rows = tensor.dim %y, %c0 : tensor<?x2x8xf32>
  // expected-remark @+1 {{[0, 16]}}
  "test.bound"(%rows) : (index) -> ()
  return
}

func.func @equal_sizes(%x: tensor<?x?xf32>, %other: tensor<?x?xf32>, %value: tensor<f32>, %times: tensor<?xi32>) {
  %c1 = arith.constant 1 : index
  %filled = nsa.fill_diagonal_v2 %x, %value : (tensor<?x?xf32>, tensor<f32>) -> tensor<?x?xf32>
  %repeated = nsa.feeds_repeat %filled, %times output_size(4) : (tensor<?x?xf32>, tensor<?xi32>) -> tensor<?x?xf32>
  %scaled = nsa.gelu_grad_v2 %value, %repeated : (tensor<f32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  %before = tensor.dim %x, %c1 : tensor<?x?xf32>
  %after = tensor.dim %scaled, %c1 : tensor<?x?xf32>
  // expected-remark @+1 {{equal}}
  "test.equal"(%before, %after) : (index, index) -> ()

  // A size of x may be 1, and broadcast.
  %broadcast = nsa.gelu_grad_v2 %other, %x : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  %stretched = tensor.dim %broadcast, %c1 : tensor<?x?xf32>
  // expected-remark @+1 {{unknown}}
  "test.equal"(%before, %stretched) : (index, index) -> ()
  return
}
