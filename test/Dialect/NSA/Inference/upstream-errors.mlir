// RUN: nsa-opt %s --split-input-file --nsa-infer-shapes --verify-diagnostics

// expected-note @+2 {{size 4 of tensor<5x4x64xf32> comes from argument #0}}
// expected-note @+1 {{size 128 of tensor<128x10xf32> comes from argument #1}}
func.func @product(%input: tensor<5x4x64xf32>, %w: tensor<128x10xf32>, %init: tensor<?x10xf32>) {
  %x = tensor.cast %input : tensor<5x4x64xf32> to tensor<?x?x?xf32>
  // expected-note @+1 {{size 256 of tensor<5x256xf32> is computed by this 'tensor.collapse_shape'}}
  %flat = tensor.collapse_shape %x [[0], [1, 2]] : tensor<?x?x?xf32> into tensor<?x?xf32>
  // expected-error @+1 {{'linalg.matmul' op expected dimension 0 of operand #1 to be 256, but found 128}}
  %y = linalg.matmul ins(%flat, %w : tensor<?x?xf32>, tensor<128x10xf32>) outs(%init : tensor<?x10xf32>) -> tensor<?x10xf32>
  return
}

// -----

// expected-note @+2 {{size 3 of tensor<3xf32> comes from argument #0}}
// expected-note @+1 {{size 4 of tensor<4xf32> comes from argument #1}}
func.func @may_never_run(%input: tensor<3xf32>, %other: tensor<4xf32>, %flag: i1) {
  %x = tensor.cast %input : tensor<3xf32> to tensor<?xf32>
  // expected-note @+1 {{this is only a warning}}
  scf.if %flag {
    // expected-warning @+1 {{expected dimension 0 of operand #1 to be 3, but found 4}}
    %y = linalg.copy ins(%x : tensor<?xf32>) outs(%other : tensor<4xf32>) -> tensor<4xf32>
  }
  return
}

// -----

// The trail follows a size through the index that holds it.
// expected-note @+2 {{size 6 of tensor<6xf32> comes from argument #0}}
// expected-note @+1 {{size 9 of tensor<9xf32> comes from argument #1}}
func.func @slice(%x: tensor<6xf32>, %other: tensor<9xf32>) {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %other, %c0 : tensor<9xf32>
  // expected-error @+1 {{within the 6 elements of dimension 0, but offset 0, size 9 and stride 1 run out}}
  %y = tensor.extract_slice %x[0] [%size] [1] : tensor<6xf32> to tensor<?xf32>
  return
}

// -----

// expected-note @+2 {{size 256 of tensor<1x256x7xf32> comes from argument #0}}
// expected-note @+1 {{size 128 of tensor<1x128x10xf32> comes from argument #1}}
func.func @tosa_product(%x: tensor<1x256x7xf32>, %w: tensor<1x128x10xf32>) {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %rows = tosa.transpose %x {perms = array<i32: 0, 2, 1>} : (tensor<1x256x7xf32>) -> tensor<?x?x?xf32>
  // expected-error @+1 {{expected dimension 1 of operand #1 to be 256 (dimension 2 of operand #0), but found 128}}
  %y = tosa.matmul %rows, %w, %zero, %zero
      : (tensor<?x?x?xf32>, tensor<1x128x10xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

// expected-note @+2 {{size 100 of tensor<100x4x64xf32> comes from argument #0}}
// expected-note @+1 {{size 7 of tensor<7x4x64xf32> comes from argument #2}}
func.func @tosa_broadcast(%x: tensor<100x4x64xf32>, %w: tensor<32x4xf32>, %bias: tensor<7x4x64xf32>) {
  // expected-note @+1 {{size 5 of tensor<5x4x64xf32> is computed by this 'nsa.compress'}}
  %y = nsa.compress %x, %w block_size(32) stride(16) : (tensor<100x4x64xf32>, tensor<32x4xf32>) -> tensor<*xf32>
  // expected-error @+1 {{broadcast-compatible}}
  %z = tosa.add %y, %bias : (tensor<*xf32>, tensor<7x4x64xf32>) -> tensor<*xf32>
  return
}

// -----

// expected-note @+1 {{rank 1 of tensor<2xf32> comes from argument #0}}
func.func @tosa_rank(%input: tensor<2xf32>) {
  %x = tensor.cast %input : tensor<2xf32> to tensor<*xf32>
  // expected-error @+1 {{specified axis is outside the rank of the tensor}}
  %y = tosa.argmax %x {axis = 3 : i32} : (tensor<*xf32>) -> tensor<*xi32>
  return
}

// -----
// expected-note @+1 {{size 4 of tensor<4xf32> comes from argument #0}}
func.func @unknown_stride(%x: tensor<4xf32>) {
  // expected-note @+1 {{the index 9 comes from this 'arith.constant'}}
  %offset = arith.constant 9 : index
  %stride = ub.poison : index
  // expected-error @+1 {{but offset 9, size 2 and stride ? run out of bounds}}
  %y = tensor.extract_slice %x[%offset] [2] [%stride] : tensor<4xf32> to tensor<2xf32>
  return
}

// -----

// expected-note @+1 {{rank 2 of tensor<?x?xf32> comes from argument #0}}
func.func @reassociation_beyond_32_bits(%x: tensor<?x?xf32>) {
  // expected-error @+1 {{expected dimensions below 2 in the reassociation, but found 4294967296}}
  %y = tensor.collapse_shape %x [[4294967296, 1]] : tensor<?x?xf32> into tensor<?xf32>
  return
}
