// RUN: nsa-test-opt %s --allow-unregistered-dialect --test-infer-return-types --verify-diagnostics

func.func @types(%x: tensor<12x?x8xf16>, %w: tensor<4x2xf16>, %unranked: tensor<*xf16>, %unknown: tensor<2xi32>, %value: tensor<f16>) {
  %lens = arith.constant dense<[5, 7]> : tensor<2xi32>
  // expected-remark @+1 {{inferred 'tensor<5x2x8xf16>'}}
  "test.infer"(%x, %w) {op = "nsa.compress", block_size = 4, stride = 2} : (tensor<12x?x8xf16>, tensor<4x2xf16>) -> ()
  // expected-remark @+1 {{inferred 'tensor<3x2x8xf16>', but from types alone 'tensor<?x2x8xf16>'}}
  "test.infer"(%x, %w, %lens) {op = "nsa.compress", block_size = 4, stride = 2, seq_len_type = #nsa.seq_len_type<lengths>} : (tensor<12x?x8xf16>, tensor<4x2xf16>, tensor<2xi32>) -> ()
  // expected-remark @+1 {{inferred 'tensor<?x2x8xf16>'}}
  "test.infer"(%x, %w, %unknown) {op = "nsa.compress", block_size = 4, stride = 2} : (tensor<12x?x8xf16>, tensor<4x2xf16>, tensor<2xi32>) -> ()
  // expected-remark @+1 {{inferred 'tensor<?x?x2x?xf16>'}}
  "test.infer"(%unranked, %w) {op = "nsa.compress", block_size = 4, stride = 2, layout = #nsa.layout<BSND>} : (tensor<*xf16>, tensor<4x2xf16>) -> ()
  // expected-remark @+1 {{inferred 'tensor<12x2x8xf16>', 'tensor<4x2xf16>'}}
  "test.infer"(%unranked, %x, %w) {op = "nsa.compress_grad", block_size = 4, stride = 2} : (tensor<*xf16>, tensor<12x?x8xf16>, tensor<4x2xf16>) -> ()
  // expected-remark @+1 {{inferred 'tensor<4x2xf16>'}}
  "test.infer"(%w, %value) {op = "nsa.gelu_grad_v2"} : (tensor<4x2xf16>, tensor<f16>) -> ()
  // expected-remark @+1 {{inferred 'tensor<*xf16>'}}
  "test.infer"(%unranked, %value) {op = "nsa.fill_diagonal_v2"} : (tensor<*xf16>, tensor<f16>) -> ()
  return
}

// Builders infer before anything is verified.
func.func @unverified(%x: tensor<12x2x8xf16>, %w: tensor<4x2xf16>, %scalar: f16, %buffer: memref<4xi32>, %times: tensor<4xi32>) {
  // expected-error @+1 {{'nsa.compress' op requires operand 'x'}}
  "test.infer"() {op = "nsa.compress"} : () -> ()
  // expected-error @+1 {{'nsa.compress_grad' op requires operand 'w'}}
  "test.infer"(%x, %x) {op = "nsa.compress_grad", block_size = 4, stride = 2} : (tensor<12x2x8xf16>, tensor<12x2x8xf16>) -> ()
  // expected-error @+1 {{'nsa.gelu_grad_v2' op requires operand 'x'}}
  "test.infer"(%x) {op = "nsa.gelu_grad_v2"} : (tensor<12x2x8xf16>) -> ()
  // expected-error @+1 {{'nsa.fill_diagonal_v2' op requires operand 'x'}}
  "test.infer"() {op = "nsa.fill_diagonal_v2"} : () -> ()
  // expected-error @+1 {{'nsa.feeds_repeat' op requires operand 'times'}}
  "test.infer"(%w) {op = "nsa.feeds_repeat", output_size = 3} : (tensor<4x2xf16>) -> ()

  // expected-error @+1 {{requires attribute 'stride', an i64}}
  "test.infer"(%x, %w) {op = "nsa.compress", block_size = 4} : (tensor<12x2x8xf16>, tensor<4x2xf16>) -> ()
  // expected-error @+1 {{requires attribute 'block_size', an i64}}
  "test.infer"(%x, %x, %w) {op = "nsa.compress_grad", block_size = "four", stride = 2} : (tensor<12x2x8xf16>, tensor<12x2x8xf16>, tensor<4x2xf16>) -> ()
  // expected-error @+1 {{requires attribute 'output_size', an i64}}
  "test.infer"(%w, %times) {op = "nsa.feeds_repeat"} : (tensor<4x2xf16>, tensor<4xi32>) -> ()
  // expected-error @+1 {{expected 'stride' to be at least 1, but found 0}}
  "test.infer"(%x, %w) {op = "nsa.compress", block_size = 4, stride = 0} : (tensor<12x2x8xf16>, tensor<4x2xf16>) -> ()

  // expected-error @+1 {{expected 'x' to be a tensor, but found f16}}
  "test.infer"(%scalar, %w) {op = "nsa.compress", block_size = 4, stride = 2} : (f16, tensor<4x2xf16>) -> ()
  // expected-error @+1 {{expected 'dy' to be a tensor, but found f16}}
  "test.infer"(%scalar, %x, %w) {op = "nsa.compress_grad", block_size = 4, stride = 2} : (f16, tensor<12x2x8xf16>, tensor<4x2xf16>) -> ()
  // expected-error @+1 {{expected 'x' to be a tensor, but found f16}}
  "test.infer"(%w, %scalar) {op = "nsa.gelu_grad_v2"} : (tensor<4x2xf16>, f16) -> ()
  // expected-error @+1 {{expected 'value' to be a tensor, but found f16}}
  "test.infer"(%w, %scalar) {op = "nsa.fill_diagonal_v2"} : (tensor<4x2xf16>, f16) -> ()
  // expected-error @+1 {{expected 'times' to be a tensor, but found memref<4xi32>}}
  "test.infer"(%w, %buffer) {op = "nsa.feeds_repeat", output_size = 3} : (tensor<4x2xf16>, memref<4xi32>) -> ()

  %negative = arith.constant dense<[3, -2, 2, 0]> : tensor<4xi32>
  // expected-error @+1 {{expected entry 1 of 'times' to be at least 0}}
  "test.infer"(%w, %negative) {op = "nsa.feeds_repeat", output_size = 4} : (tensor<4x2xf16>, tensor<4xi32>) -> ()
  return
}
