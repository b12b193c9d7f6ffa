// RUN: nsa-opt %s --split-input-file --convert-nsa-to-linalg --canonicalize | FileCheck %s
// RUN: split-file %s %t
// RUN: nsa-opt %t/half.mlir --nsa-to-llvm-pipeline | mlir-translate --mlir-to-llvmir -o /dev/null
// RUN: nsa-opt %t/overflow.mlir --nsa-to-llvm-pipeline -o /dev/null

//--- half.mlir
// No attribute of the arith dialect is left in the LLVM dialect.
// CHECK-LABEL: func @half
func.func @half(%x: tensor<?xf16>) -> tensor<?xf16> {
  %square = arith.mulf %x, %x : tensor<?xf16>
  %y = math.exp %square : tensor<?xf16>
  return %y : tensor<?xf16>
}

// -----
//--- overflow.mlir
// The batch size times the windows wraps to the value that stands for `?`.
// CHECK-LABEL: func @overflow
// CHECK:       cf.assert
func.func @overflow(%x: tensor<2x?x?x4xf32>, %w: tensor<?x?xf32>)
    -> tensor<2x4611686018427387904x?x?xf32> {
  %y = nsa.compress %x, %w block_size(4) stride(2) layout(BSND)
      : (tensor<2x?x?x4xf32>, tensor<?x?xf32>) -> tensor<2x4611686018427387904x?x?xf32>
  return %y : tensor<2x4611686018427387904x?x?xf32>
}

// -----
//--- unranked.mlir
// What stands for the result of a faulty op must have a dimension to ask for.
// CHECK-LABEL: func @unranked
// CHECK:       cf.assert {{.*}} negative value -1
func.func @unranked(%feeds: tensor<1x2xf32>, %axis: index) -> index {
  %times = arith.constant dense<-1> : tensor<1xi32>
  %y = nsa.feeds_repeat %feeds, %times output_size(4)
      : (tensor<1x2xf32>, tensor<1xi32>) -> tensor<*xf32>
  %size = tensor.dim %y, %axis : tensor<*xf32>
  return %size : index
}
