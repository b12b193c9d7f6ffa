// RUN: nsa-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @absorbs_casts
// CHECK-NEXT: %[[Y:.*]] = nsa.gelu_grad_v2 %arg0, %arg1 : (tensor<4x16xf32>, tensor<?x16xf32>) -> tensor<4x16xf32>
// CHECK-NEXT: return %[[Y]]
func.func @absorbs_casts(%dy: tensor<4x16xf32>, %x: tensor<?x16xf32>) -> tensor<4x16xf32> {
  %0 = tensor.cast %dy : tensor<4x16xf32> to tensor<*xf32>
  %1 = nsa.gelu_grad_v2 %0, %x : (tensor<*xf32>, tensor<?x16xf32>) -> tensor<?x?xf32>
  %2 = tensor.cast %1 : tensor<?x?xf32> to tensor<4x16xf32>
  return %2 : tensor<4x16xf32>
}

// CHECK-LABEL: @keeps_cast_that_hides_a_conflict
// CHECK-NEXT: %[[DY:.*]] = tensor.cast %arg0 : tensor<3x16xf32> to tensor<?x16xf32>
// CHECK-NEXT: nsa.gelu_grad_v2 %[[DY]], %arg1
func.func @keeps_cast_that_hides_a_conflict(%dy: tensor<3x16xf32>, %x: tensor<4x16xf32>) -> tensor<4x16xf32> {
  %0 = tensor.cast %dy : tensor<3x16xf32> to tensor<?x16xf32>
  %1 = nsa.gelu_grad_v2 %0, %x : (tensor<?x16xf32>, tensor<4x16xf32>) -> tensor<4x16xf32>
  return %1 : tensor<4x16xf32>
}

// CHECK-LABEL: @keeps_guarded_cast
// CHECK-NEXT: nsa.gelu_grad_v2 {{.*}} -> tensor<?xf32>
func.func private @sink(tensor<4xf32>)
func.func @keeps_guarded_cast(%x: tensor<?xf32>, %has_four: i1) {
  %0 = nsa.gelu_grad_v2 %x, %x : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  scf.if %has_four {
    %1 = tensor.cast %0 : tensor<?xf32> to tensor<4xf32>
    func.call @sink(%1) : (tensor<4xf32>) -> ()
  }
  return
}

// CHECK-LABEL: @identity_repeat
// CHECK-NEXT: %[[SAME:.*]] = tensor.cast %arg0 : tensor<3x2xf32> to tensor<?x2xf32>
// CHECK-NEXT: return %[[SAME]]
func.func @identity_repeat(%feeds: tensor<3x2xf32>) -> tensor<?x2xf32> {
  %ones = arith.constant dense<1> : tensor<3xi32>
  %0 = nsa.feeds_repeat %feeds, %ones output_size(3) : (tensor<3x2xf32>, tensor<3xi32>) -> tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}

// One pads, one may fail its check, and one is sure to.
// CHECK-LABEL: @no_identity_repeat
// CHECK-COUNT-3: nsa.feeds_repeat
func.func @no_identity_repeat(%feeds: tensor<3x2xf32>, %unknown: tensor<?x2xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {
  %ones = arith.constant dense<1> : tensor<3xi32>
  %0 = nsa.feeds_repeat %feeds, %ones output_size(4) : (tensor<3x2xf32>, tensor<3xi32>) -> tensor<*xf32>
  %1 = nsa.feeds_repeat %unknown, %ones output_size(3) : (tensor<?x2xf32>, tensor<3xi32>) -> tensor<*xf32>
  %2 = nsa.feeds_repeat %feeds, %ones output_size(2) : (tensor<3x2xf32>, tensor<3xi32>) -> tensor<*xf32>
  return %0, %1, %2 : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
}

// CHECK-LABEL: @constant_repeat
// CHECK-NEXT: arith.constant dense<[2.000000e+00, 2.000000e+00, 4.000000e+00, 0.000000e+00, 0.000000e+00]> : tensor<5xbf16>
// CHECK-NEXT: return
func.func @constant_repeat() -> tensor<5xbf16> {
  %feeds = arith.constant dense<[0x7FC0, 2.0, 3.0, 4.0, 5.0]> : tensor<5xbf16>
  %times = arith.constant dense<[0, 2, 0, 1, 0]> : tensor<5xi64>
  %0 = nsa.feeds_repeat %feeds, %times output_size(5) : (tensor<5xbf16>, tensor<5xi64>) -> tensor<5xbf16>
  return %0 : tensor<5xbf16>
}

// CHECK-LABEL: @constant_repeat_of_no_rows
// CHECK-NEXT: arith.constant dense<0.000000e+00> : tensor<3x2xf32>
func.func @constant_repeat_of_no_rows() -> tensor<3x2xf32> {
  %feeds = arith.constant dense<> : tensor<0x2xf32>
  %times = arith.constant dense<> : tensor<0xi64>
  %0 = nsa.feeds_repeat %feeds, %times output_size(3) : (tensor<0x2xf32>, tensor<0xi64>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}

// CHECK-LABEL: @constant_diagonals
// CHECK-DAG: dense<{{\[}}[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0], [1, 0, 0]]> : tensor<5x3xi8>
// CHECK-DAG: %[[PLAIN:.*]] = arith.constant dense<{{\[}}[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0], [0, 0, 0]]> : tensor<5x3xi8>
// CHECK-DAG: dense<{{\[}}[1], [0], [1], [0], [1]]> : tensor<5x1xi8>
// CHECK-DAG: dense<{{\[\[}}[1, 0], [0, 0]], {{\[}}[0, 0], [0, 1]]]> : tensor<2x2x2xi8>
// CHECK-DAG: tensor.cast %[[PLAIN]] : tensor<5x3xi8> to tensor<*xi8>
// CHECK-NOT: nsa.
func.func @constant_diagonals() -> (tensor<5x3xi8>, tensor<*xi8>, tensor<5x1xi8>, tensor<2x2x2xi8>) {
  %tall = arith.constant dense<0> : tensor<5x3xi8>
  %column = arith.constant dense<0> : tensor<5x1xi8>
  %cube = arith.constant dense<0> : tensor<2x2x2xi8>
  %one = arith.constant dense<1> : tensor<i8>
  %0 = nsa.fill_diagonal_v2 %tall, %one wrap : (tensor<5x3xi8>, tensor<i8>) -> tensor<5x3xi8>
  %1 = nsa.fill_diagonal_v2 %tall, %one : (tensor<5x3xi8>, tensor<i8>) -> tensor<*xi8>
  %2 = nsa.fill_diagonal_v2 %column, %one wrap : (tensor<5x1xi8>, tensor<i8>) -> tensor<5x1xi8>
  %3 = nsa.fill_diagonal_v2 %cube, %one wrap : (tensor<2x2x2xi8>, tensor<i8>) -> tensor<2x2x2xi8>
  return %0, %1, %2, %3 : tensor<5x3xi8>, tensor<*xi8>, tensor<5x1xi8>, tensor<2x2x2xi8>
}

// CHECK-LABEL: @large_constant_stays
// CHECK: nsa.fill_diagonal_v2
func.func @large_constant_stays() -> tensor<4096x4096xf32> {
  %zeros = arith.constant dense<0.0> : tensor<4096x4096xf32>
  %one = arith.constant dense<1.0> : tensor<f32>
  %0 = nsa.fill_diagonal_v2 %zeros, %one : (tensor<4096x4096xf32>, tensor<f32>) -> tensor<4096x4096xf32>
  return %0 : tensor<4096x4096xf32>
}

// CHECK-LABEL: @empty_results
// CHECK-NOT: nsa.
// CHECK: return
func.func @empty_results(%short: tensor<3x2x8xf32>, %w: tensor<4x2xf32>, %none: tensor<0x3xf32>, %row: tensor<1x3xf32>, %bytes: tensor<3x0xui8>, %byte: tensor<ui8>)
    -> (tensor<?x2x8xf32>, tensor<0x3xf32>, tensor<3x0xui8>) {
  %0 = nsa.compress %short, %w block_size(4) stride(2) : (tensor<3x2x8xf32>, tensor<4x2xf32>) -> tensor<?x2x8xf32>
  %1 = nsa.gelu_grad_v2 %none, %row : (tensor<0x3xf32>, tensor<1x3xf32>) -> tensor<0x3xf32>
  %2 = nsa.fill_diagonal_v2 %bytes, %byte wrap : (tensor<3x0xui8>, tensor<ui8>) -> tensor<3x0xui8>
  return %0, %1, %2 : tensor<?x2x8xf32>, tensor<0x3xf32>, tensor<3x0xui8>
}

// CHECK-LABEL: @empty_result_keeps_its_check
// CHECK: nsa.feeds_repeat
func.func @empty_result_keeps_its_check(%feeds: tensor<3x2xf32>, %times: tensor<3xi32>) -> tensor<0x2xf32> {
  %0 = nsa.feeds_repeat %feeds, %times output_size(0) : (tensor<3x2xf32>, tensor<3xi32>) -> tensor<0x2xf32>
  return %0 : tensor<0x2xf32>
}

// CHECK-LABEL: @diagonal_filled_twice
// CHECK-NEXT: nsa.fill_diagonal_v2 %arg0, %arg2 wrap
// CHECK-NEXT: return
func.func @diagonal_filled_twice(%x: tensor<?x3xf32>, %first: tensor<f32>, %second: tensor<f32>) -> tensor<?x3xf32> {
  %0 = nsa.fill_diagonal_v2 %x, %first : (tensor<?x3xf32>, tensor<f32>) -> tensor<?x3xf32>
  %1 = nsa.fill_diagonal_v2 %0, %second wrap : (tensor<?x3xf32>, tensor<f32>) -> tensor<?x3xf32>
  return %1 : tensor<?x3xf32>
}

// CHECK-LABEL: @wrapped_diagonal_shows_through
// CHECK-COUNT-2: nsa.fill_diagonal_v2
func.func @wrapped_diagonal_shows_through(%x: tensor<8x3xf32>, %first: tensor<f32>, %second: tensor<f32>) -> tensor<8x3xf32> {
  %0 = nsa.fill_diagonal_v2 %x, %first wrap : (tensor<8x3xf32>, tensor<f32>) -> tensor<8x3xf32>
  %1 = nsa.fill_diagonal_v2 %0, %second : (tensor<8x3xf32>, tensor<f32>) -> tensor<8x3xf32>
  return %1 : tensor<8x3xf32>
}

// CHECK-LABEL: @check_that_holds
// CHECK-NEXT: nsa.check %arg0
// CHECK-NEXT: return
func.func @check_that_holds(%unknown: i1) {
  %true = arith.constant true
  nsa.check %true, "holds"
  nsa.check %unknown, "may fail"
  return
}
