// RUN: nsa-opt %s --split-input-file --convert-nsa-to-ascend --verify-diagnostics

func.func @every_stray_op(%x: tensor<4xf32>, %mask: tensor<4xi1>) {
  // expected-error @+1 {{'arith.addf' op has no Ascend form}}
  %0 = arith.addf %x, %x : tensor<4xf32>
  // expected-error @+1 {{'arith.select' op has no Ascend form}}
  %1 = arith.select %mask, %x, %x : tensor<4xi1>, tensor<4xf32>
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
