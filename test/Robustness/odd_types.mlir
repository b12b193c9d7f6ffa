// RUN: nsa-opt %s --split-input-file --convert-nsa-to-linalg --canonicalize | FileCheck %s
// RUN: split-file %s %t
// RUN: nsa-opt %t/half.mlir --nsa-to-llvm-pipeline | mlir-translate --mlir-to-llvmir -o /dev/null
// RUN: nsa-opt %t/overflow.mlir --nsa-to-llvm-pipeline -o /dev/null
// RUN: nsa-opt %t/pages.mlir --nsa-to-llvm-pipeline | mlir-translate --mlir-to-llvmir -o /dev/null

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

// -----
//--- pages.mlir
// Pages without rows, whose size is a divisor.
// CHECK-LABEL: func @empty_pages
// CHECK-NOT:   nsa.{{window_attention|compress_with_cache}}
func.func @empty_pages(%q: tensor<?x2x4xbf16>, %pool: tensor<?x0x1x4xbf16>, %w: tensor<2x1xbf16>,
                       %lens: tensor<?xi32>, %table: tensor<?x0xi64>)
    -> (tensor<?x2x4xbf16>, tensor<?x0x1x4xbf16>) {
  %out, %lse = nsa.window_attention %q, %pool, %pool, %lens queries(%lens) pages(%table) window(3)
      : (tensor<?x2x4xbf16>, tensor<?x0x1x4xbf16>, tensor<?x0x1x4xbf16>, tensor<?xi32>,
         tensor<?xi32>, tensor<?x0xi64>) -> (tensor<?x2x4xbf16>, tensor<?x2xf32>)
  %next = nsa.compress_with_cache %pool, %w, %pool, %lens, %lens pages(%table) block_size(2) stride(1)
      : (tensor<?x0x1x4xbf16>, tensor<2x1xbf16>, tensor<?x0x1x4xbf16>, tensor<?xi32>, tensor<?xi32>,
         tensor<?x0xi64>) -> tensor<?x0x1x4xbf16>
  return %out, %next : tensor<?x2x4xbf16>, tensor<?x0x1x4xbf16>
}

// -----
//--- lengths.mlir
// The faulty op's results must have dimensions here too.
// CHECK-LABEL: func @negative_length
// CHECK:       cf.assert {{.*}}-1
func.func @negative_length(%x: tensor<2x1x4xf16>, %blocks: tensor<2x1x0xi64>, %axis: index) -> index {
  %lens = arith.constant dense<-1> : tensor<1xi32>
  %out, %lse = nsa.selected_attention %x, %x, %x, %blocks, %lens select_size(2)
      : (tensor<2x1x4xf16>, tensor<2x1x4xf16>, tensor<2x1x4xf16>, tensor<2x1x0xi64>, tensor<1xi32>)
      -> (tensor<*xf16>, tensor<*xf32>)
  %size = tensor.dim %lse, %axis : tensor<*xf32>
  return %size : index
}
