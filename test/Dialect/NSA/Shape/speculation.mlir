// RUN: nsa-test-opt %s --test-speculation --verify-diagnostics
// RUN: nsa-opt %s --loop-invariant-code-motion | FileCheck %s

func.func @sizes(%x: tensor<?x3xf32>, %other: tensor<?x3xf32>, %row: tensor<1x3xf32>, %cube: tensor<?x?x?xf32>, %unranked: tensor<*xf32>, %value: tensor<f32>) {
  // expected-remark @+1 {{safe to hoist}}
  %0 = nsa.gelu_grad_v2 %row, %x : (tensor<1x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  // expected-remark @+1 {{safe to hoist}}
  %1 = nsa.gelu_grad_v2 %x, %x : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  // expected-remark @+1 {{may fail}}
  %2 = nsa.gelu_grad_v2 %other, %x : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  // expected-remark @+1 {{safe to hoist}}
  %3 = nsa.fill_diagonal_v2 %x, %value : (tensor<?x3xf32>, tensor<f32>) -> tensor<?x3xf32>
  // A declared size is checked too.
  // expected-remark @+1 {{may fail}}
  %4 = nsa.fill_diagonal_v2 %x, %value : (tensor<?x3xf32>, tensor<f32>) -> tensor<4x3xf32>
  // expected-remark @+1 {{may fail}}
  %5 = nsa.fill_diagonal_v2 %cube, %value : (tensor<?x?x?xf32>, tensor<f32>) -> tensor<?x?x?xf32>
  // expected-remark @+1 {{may fail}}
  %6 = nsa.fill_diagonal_v2 %unranked, %value : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
  return
}

func.func @entries(%x: tensor<12x2x8xf32>, %w: tensor<4x2xf32>, %unknown: tensor<2xi32>) {
  %fitting = arith.constant dense<[5, 12]> : tensor<2xi32>
  %excess = arith.constant dense<[5, 13]> : tensor<2xi32>
  // expected-remark @+1 {{safe to hoist}}
  %0 = nsa.compress %x, %w, %fitting block_size(4) stride(2) : (tensor<12x2x8xf32>, tensor<4x2xf32>, tensor<2xi32>) -> tensor<?x2x8xf32>
  // expected-remark @+1 {{may fail}}
  %1 = nsa.compress %x, %w, %excess block_size(4) stride(2) : (tensor<12x2x8xf32>, tensor<4x2xf32>, tensor<2xi32>) -> tensor<?x2x8xf32>
  // expected-remark @+1 {{may fail}}
  %2 = nsa.compress %x, %w, %unknown block_size(4) stride(2) : (tensor<12x2x8xf32>, tensor<4x2xf32>, tensor<2xi32>) -> tensor<?x2x8xf32>
  return
}

module attributes {nsa.target = "ascend910b"} {
  func.func @chip(%dy: tensor<?x3xf32>, %row: tensor<1x3xf32>) {
    // expected-remark @+1 {{may fail}}
    %0 = nsa.gelu_grad_v2 %dy, %row : (tensor<?x3xf32>, tensor<1x3xf32>) -> tensor<?x3xf32>
    return
  }
}

// CHECK-LABEL: @loop
// CHECK-NEXT: nsa.gelu_grad_v2
// CHECK-NEXT: scf.for
// CHECK-NEXT: nsa.feeds_repeat
func.func @loop(%x: tensor<4x3xf32>, %times: tensor<4xi32>, %n: index) -> tensor<4x3xf32> {
  %0 = scf.for %i = %n to %n step %n iter_args(%last = %x) -> tensor<4x3xf32> {
    // expected-remark @+1 {{safe to hoist}}
    %1 = nsa.gelu_grad_v2 %x, %x : (tensor<4x3xf32>, tensor<4x3xf32>) -> tensor<4x3xf32>
    // expected-remark @+1 {{may fail}}
    %2 = nsa.feeds_repeat %1, %times output_size(4) : (tensor<4x3xf32>, tensor<4xi32>) -> tensor<4x3xf32>
    scf.yield %2 : tensor<4x3xf32>
  }
  return %0 : tensor<4x3xf32>
}
