// RUN: nsa-opt %s --convert-nsa-to-linalg | FileCheck %s --implicit-check-not=cf.assert
// RUN: nsa-opt %s --convert-nsa-to-linalg=runtime-checks=false \
// RUN:   | FileCheck %s --check-prefix=NONE --implicit-check-not=cf.assert
// RUN: nsa-opt %s --convert-nsa-to-linalg=keep-check-ops \
// RUN:   | FileCheck %s --check-prefix=KEEP --implicit-check-not=cf.assert

// Exactly what types and constants leave open is checked.

// CHECK-LABEL: func @all_proved(
// NONE-LABEL:  func @all_proved(
func.func @all_proved(%x: tensor<12x2x?xf32>, %w: tensor<4x2xf32>) -> tensor<3x2x?xf32> {
  %ends = arith.constant dense<[5, 12]> : tensor<2xi64>
  %y = nsa.compress %x, %w, %ends block_size(4) stride(2)
      : (tensor<12x2x?xf32>, tensor<4x2xf32>, tensor<2xi64>) -> tensor<3x2x?xf32>
  return %y : tensor<3x2x?xf32>
}

// CHECK-LABEL: func @open_lengths(
// CHECK:       cf.assert {{.*}} "layer.py:41:7: error: {{.*}} dimension 1 of 'w' to be 2
// CHECK:       scf.for
// CHECK:         cf.assert {{.*}} end offsets must not fall
// CHECK:       cf.assert {{.*}} at most the 12 tokens of 'x'
// CHECK:       cf.assert {{.*}} declared size 3
// KEEP-LABEL:  func @open_lengths(
// KEEP:        nsa.check {{.*}} at most the 12 tokens of 'x', but found a total of {}"(%
func.func @open_lengths(%x: tensor<12x2x8xf32>, %w: tensor<4x?xf32>, %ends: tensor<?xi64>)
    -> tensor<3x2x8xf32> {
  %y = nsa.compress %x, %w, %ends block_size(4) stride(2)
      : (tensor<12x2x8xf32>, tensor<4x?xf32>, tensor<?xi64>) -> tensor<3x2x8xf32>
      loc("layer.py":41:7)
  return %y : tensor<3x2x8xf32>
}

// The fault is certain, but this function may never run.
// CHECK-LABEL: func @known_fault(
// CHECK:       cf.assert %false{{.*}} the negative value -2
func.func @known_fault(%feeds: tensor<3x2xf32>) -> tensor<4x2xf32> {
  %times = arith.constant dense<[3, -2, 2]> : tensor<3xi32>
  %y = nsa.feeds_repeat %feeds, %times output_size(4)
      : (tensor<3x2xf32>, tensor<3xi32>) -> tensor<4x2xf32>
  return %y : tensor<4x2xf32>
}

// CHECK-LABEL: func @chip_rule(
// CHECK:       cf.assert {{.*}} 'dy' to be broadcastable to 'x' on ascend310p
module attributes {nsa.target = "ascend310p"} {
  func.func @chip_rule(%dy: tensor<?xf32>, %x: tensor<?xf32>) -> tensor<?xf32> {
    %dx = nsa.gelu_grad_v2 %dy, %x : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    return %dx : tensor<?xf32>
  }
}
