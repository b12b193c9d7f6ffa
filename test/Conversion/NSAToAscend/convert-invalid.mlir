// RUN: nsa-opt %s --split-input-file --convert-nsa-to-ascend --verify-diagnostics

func.func @every_stray_op(%x: tensor<4xf32>, %mask: tensor<4xi1>, %scalar: f32) {
  // expected-error @+1 {{'math.tan' op has no Ascend form: aclnn has no operator for 'math.tan' on (f32)}}
  %0 = math.tan %x : tensor<4xf32>
  // expected-error @+1 {{'math.exp' op has no Ascend form: on scalars, the host computes only arith ops}}
  %power = math.exp %scalar : f32
  // expected-error @+1 {{aclnn has no operator for 'arith.extsi' on (i1)}}
  %1 = arith.extsi %mask : tensor<4xi1> to tensor<4xi32>
  // expected-error @+1 {{'arith.constant' op has no Ascend form}}
  %2 = arith.constant sparse<[[0]], [1.0]> : tensor<4xf32>
  // expected-error @+1 {{'tensor.empty' op has no Ascend form: the device has no type for 'tensor<4xi4>'}}
  %3 = tensor.empty() : tensor<4xi4>
  // expected-error @+1 {{the number of elements of 'tensor<4294967296x4294967296xf32>' overflows 64 bits}}
  %4 = tensor.empty() : tensor<4294967296x4294967296xf32>
  // expected-error @+1 {{'cf.br' op has no Ascend form}}
  cf.br ^end
^end:
  return
}

// -----

func.func @unranked(%x: tensor<*xf32>) {
  // expected-error @+1 {{has no Ascend form while operand #0 is unranked; give it a rank with --nsa-refine-arguments}}
  %0 = nsa.gelu_grad_v2 %x, %x : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  // expected-error @+1 {{'arith.addf' op has no Ascend form while operand #0 is unranked}}
  %1 = arith.addf %x, %x : tensor<*xf32>
  return
}

// -----

func.func @not_validated(%x: tensor<32x1x16xf16>, %w: tensor<32x1xf16>) {
  // expected-error @+1 {{expected 'stride' to be a multiple of 16, but found 8}}
  %y = nsa.compress %x, %w block_size(32) stride(8) : (tensor<32x1x16xf16>, tensor<32x1xf16>) -> tensor<*xf16>
  return
}

// -----

// expected-error @+1 {{'func.func' op has no Ascend form: the device has no type for 'memref<4xf32>'}}
func.func @memref(%x: memref<4xf32>) {
  return
}

// -----

// expected-error @+1 {{'arith.constant' op has no Ascend form outside a function}}
%0 = arith.constant dense<1> : tensor<2xi32>

// -----

func.func @linalg(%x: tensor<4xf32>, %two: tensor<2xf32>, %three: tensor<3xf32>, %total: tensor<f32>,
                  %deep: tensor<1x1x1x1x1x1x1x1x1xf32>, %wide: tensor<4xf64>) {
  // expected-error @+1 {{'linalg.map' op has no Ascend form: aclnn has no operator for 'math.tan' on (f32) in its body}}
  %0 = linalg.map { math.tan } ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>)
  // expected-error @+1 {{aclnn has no operator for 'arith.addf' on (f64, f64)}}
  %1 = linalg.add ins(%wide, %wide : tensor<4xf64>, tensor<4xf64>) outs(%wide : tensor<4xf64>) -> tensor<4xf64>
  // expected-error @+1 {{expected indexing maps of distinct loops and constants, but found (d0, d1) -> (d0 + d1)}}
  %2 = linalg.conv_1d ins(%x, %two : tensor<4xf32>, tensor<2xf32>) outs(%three : tensor<3xf32>) -> tensor<3xf32>
  // expected-error @+1 {{expected its reduction to be a sum or a maximum}}
  %3 = linalg.reduce { arith.mulf } ins(%x : tensor<4xf32>) outs(%total : tensor<f32>) dimensions = [0]
  // expected-error @+1 {{expected at most 8 loops, but found 9}}
  %4 = linalg.exp ins(%deep : tensor<1x1x1x1x1x1x1x1x1xf32>) outs(%deep : tensor<1x1x1x1x1x1x1x1x1xf32>) -> tensor<1x1x1x1x1x1x1x1x1xf32>
  // expected-error @+1 {{'tensor.concat' op has no Ascend form: expected a rank of at most 8, but found 9}}
  %5 = tensor.concat dim(0) %deep : (tensor<1x1x1x1x1x1x1x1x1xf32>) -> tensor<1x1x1x1x1x1x1x1x1xf32>
  return
}

// -----

func.func @tosa(%x: tensor<4xf32>) {
  // expected-error @+1 {{'tosa.argmax' op has no Ascend form}}
  %0 = tosa.argmax %x {axis = 0 : i32} : (tensor<4xf32>) -> tensor<i32>
  return
}

// -----

module attributes {nsa.target = "ascend310p"} {
  func.func @no_bf16(%x: tensor<4xbf16>) {
    // expected-error @+1 {{'arith.mulf' op has no Ascend form: ascend310p has no bf16}}
    %0 = arith.mulf %x, %x : tensor<4xbf16>
    return
  }
}
