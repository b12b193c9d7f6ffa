// DEFINE: %{flags} = %s --one-shot-bufferize=bufferize-function-boundaries
// RUN: nsa-opt %{flags} -o %t
// RUN: FileCheck %s --implicit-check-not=memref.copy --implicit-check-not='tensor<' < %t
// RUN: %if !sanitizers %{ mlir-opt --load-dialect-plugin=%nsa_binary_dir/lib/NSAPlugin.so \
// RUN:   %{flags} | diff - %t %}

!cache = tensor<?x1x8xbf16>
!pool = tensor<?x4x1x8xbf16>
!weights = tensor<4x1xbf16>
!list = tensor<2xi32>
!table = tensor<2x?xi32>

// CHECK-LABEL: func @fill_in_place
// CHECK-NOT: memref.alloc
// CHECK: memref.store
// CHECK: return %arg0
func.func @fill_in_place(%x: tensor<8x3xi32>, %value: tensor<i32>) -> tensor<8x3xi32> {
  %y = nsa.fill_diagonal_v2 %x, %value wrap : (tensor<8x3xi32>, tensor<i32>) -> tensor<8x3xi32>
  return %y : tensor<8x3xi32>
}

// CHECK-LABEL: func @fill_what_is_used_again
// CHECK: memref.copy %arg0, %[[COPY:[a-z]*]]
// CHECK: return %{{.*}}, %arg0
func.func @fill_what_is_used_again(%x: tensor<?x3xi32>, %value: tensor<i32>)
    -> (tensor<8x?xi32>, tensor<?x3xi32>) {
  %y = nsa.fill_diagonal_v2 %x, %value : (tensor<?x3xi32>, tensor<i32>) -> tensor<8x?xi32>
  return %y, %x : tensor<8x?xi32>, tensor<?x3xi32>
}

// CHECK-LABEL: func @fill_what_is_read_only
// CHECK: memref.copy %arg0
func.func @fill_what_is_read_only(%x: tensor<3x3xf32> {bufferization.writable = false},
                                  %value: tensor<f32>) -> tensor<3x3xf32> {
  %y = nsa.fill_diagonal_v2 %x, %value : (tensor<3x3xf32>, tensor<f32>) -> tensor<3x3xf32>
  return %y : tensor<3x3xf32>
}

// CHECK-LABEL: func @update_in_place
// CHECK: return %arg2
func.func @update_in_place(%x: !pool, %w: !weights, %cache: !cache, %slots: !list, %lens: !list,
                           %table: !table) -> !cache {
  %next = nsa.compress_with_cache %x, %w, %cache, %slots, %lens pages(%table)
      block_size(4) stride(2) : (!pool, !weights, !cache, !list, !list, !table) -> !cache
  return %next : !cache
}

// CHECK-LABEL: func @update_the_pool_that_is_read
// CHECK: memref.copy %arg0
func.func @update_the_pool_that_is_read(%x: !pool, %w: !weights, %slots: !list, %lens: !list,
                                        %table: !table) -> !pool {
  %next = nsa.compress_with_cache %x, %w, %x, %slots, %lens pages(%table)
      block_size(4) stride(2) : (!pool, !weights, !pool, !list, !list, !table) -> !pool
  return %next : !pool
}

// CHECK-LABEL: func @new_result
// CHECK: %[[RESULT:.*]] = memref.alloc() {{.*}} : memref<4x8xf32>
// CHECK: linalg.generic {{.*}} outs(%[[RESULT]] :
// CHECK: return %[[RESULT]]
func.func @new_result(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %dx = nsa.gelu_grad_v2 %x, %x : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x8xf32>
  return %dx : tensor<4x8xf32>
}

// CHECK-LABEL: func @expectation
// CHECK: memref.dim %arg0
// CHECK: cf.assert
func.func @expectation(%x: tensor<?x8xf32>, %rows: index) {
  nsa.expect_sizes(%x, %rows) ["T, _", "T"] : tensor<?x8xf32>, index
  return
}
