// No op needs a temporary of its data's size, or a copy that it could avoid.
// RUN: nsa-opt %s --nsa-to-llvm-pipeline --mlir-disable-threading -o /dev/null \
// RUN:   --mlir-print-ir-before=nsa-cpu-expand-copies 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=memref.copy \
// RUN:       --implicit-check-not='memref.alloc{{.*}}xf32>'

// CHECK-LABEL: @fill_of_argument
// CHECK:       memref.alloc{{.*}}xf32>
// CHECK:       memref.copy
func.func @fill_of_argument(%x: tensor<?x?xf32>, %value: tensor<f32>) -> tensor<?x?xf32> {
  %y = nsa.fill_diagonal_v2 %x, %value : (tensor<?x?xf32>, tensor<f32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// CHECK-LABEL: @fill_of_intermediate
// CHECK:       memref.alloc{{.*}}xf32>
func.func @fill_of_intermediate(%x: tensor<?x?xf32>, %value: tensor<f32>) -> tensor<?x?xf32> {
  %negated = arith.negf %x : tensor<?x?xf32>
  %y = nsa.fill_diagonal_v2 %negated, %value : (tensor<?x?xf32>, tensor<f32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// CHECK-LABEL: @feeds_repeat
// CHECK:       memref.alloc{{.*}}xf32>
func.func @feeds_repeat(%feeds: tensor<?x?xf32>, %times: tensor<?xi32>) -> tensor<2048x?xf32> {
  %y = nsa.feeds_repeat %feeds, %times output_size(2048) : (tensor<?x?xf32>, tensor<?xi32>) -> tensor<2048x?xf32>
  return %y : tensor<2048x?xf32>
}

// With more rows, narrow ones are staged. That takes 4 KiB and two blocks of
// slack, and a block for each width of 1, 2, 4 and 8. Only blocks are copied.
// CHECK-LABEL:   @staged_feeds
// CHECK:         memref.alloc{{.*}}<4096x?xf32>
// CHECK:         memref.alloc{{.*}}<1056xf32>
// CHECK:         memref.alloc{{.*}}<16xf32>
// CHECK-COUNT-2:   memref.copy {{.*}} : memref<16xf32> to
// CHECK:         memref.alloc{{.*}}<16xf32>
// CHECK-COUNT-2:   memref.copy {{.*}} : memref<16xf32> to
// CHECK:         memref.alloc{{.*}}<16xf32>
// CHECK-COUNT-4:   memref.copy {{.*}} : memref<16xf32> to
// CHECK:         memref.alloc{{.*}}<16xf32>
// CHECK-COUNT-4:   memref.copy {{.*}} : memref<16xf32> to
func.func @staged_feeds(%feeds: tensor<?x?xf32>, %times: tensor<?xi32>) -> tensor<4096x?xf32> {
  %y = nsa.feeds_repeat %feeds, %times output_size(4096) : (tensor<?x?xf32>, tensor<?xi32>) -> tensor<4096x?xf32>
  return %y : tensor<4096x?xf32>
}

// Both results, once in the branch for an empty dy and once in the other,
// which also has a row of zeros and a table of the weights.
// CHECK-LABEL:   @compress_grad
// CHECK-COUNT-2: memref.alloc{{.*}}xf32>
// CHECK:         memref.alloc{{.*}}<1x?x?xf32>
// CHECK:         memref.alloc{{.*}}<48x?xf32>
// CHECK-COUNT-2: memref.alloc{{.*}}xf32>
func.func @compress_grad(%dy: tensor<?x?x?xf32>, %x: tensor<?x?x?xf32>, %w: tensor<?x?xf32>, %lens: tensor<?xi64>)
    -> (tensor<?x?x?xf32>, tensor<?x?xf32>) {
  %dx, %dw = nsa.compress_grad %dy, %x, %w, %lens block_size(32) stride(16)
      : (tensor<?x?x?xf32>, tensor<?x?x?xf32>, tensor<?x?xf32>, tensor<?xi64>) -> (tensor<?x?x?xf32>, tensor<?x?xf32>)
  return %dx, %dw : tensor<?x?x?xf32>, tensor<?x?xf32>
}

// CHECK-LABEL: @wrap_of_intermediate
// CHECK:       memref.alloc{{.*}}xf32>
func.func @wrap_of_intermediate(%x: tensor<?x?xf32>, %value: tensor<f32>) -> tensor<?x?xf32> {
  %negated = arith.negf %x : tensor<?x?xf32>
  %y = nsa.fill_diagonal_v2 %negated, %value wrap : (tensor<?x?xf32>, tensor<f32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// The table of weights, and one result for both ops.
// CHECK-LABEL: @compress_then_negate
// CHECK:       memref.alloc{{.*}}<33x?xf32>
// CHECK:       memref.alloc{{.*}}xf32>
func.func @compress_then_negate(%x: tensor<?x?x?xf32>, %w: tensor<?x?xf32>) -> tensor<?x?x?xf32> {
  %y = nsa.compress %x, %w block_size(32) stride(16) : (tensor<?x?x?xf32>, tensor<?x?xf32>) -> tensor<?x?x?xf32>
  %negated = arith.negf %y : tensor<?x?x?xf32>
  return %negated : tensor<?x?x?xf32>
}
