// RUN: nsa-opt %s --mlir-disable-threading -o /dev/null --nsa-to-llvm-pipeline=cpu=haswell \
// RUN:   --mlir-print-ir-after=nsa-cpu-vectorize 2>&1 | FileCheck %s
// RUN: nsa-run %s --function long_odd_feeds --cpu=haswell --emit-llvm=- | FileCheck %s --check-prefix=ORDER

// dy is spread out on each thread's stack, and rows of 3 then fill whole vectors.
// CHECK-LABEL: @broadcast_gelu
// CHECK:       omp.parallel
// CHECK:         %[[PACK:.*]] = memref.alloca() {{.*}} : memref<4096xf32>
// CHECK:         vector.store %{{.*}}, %[[PACK]]
// CHECK:         %[[TILE:.*]] = memref.subview %[[PACK]]
// CHECK:         nsa_cpu.mul_add {{.*}} : vector<32xf32>
// CHECK:         vector.load %[[TILE]]{{.*}} vector<32xf32>
// CHECK:         vector.store {{.*}}nontemporal = true
func.func @broadcast_gelu(%dy: tensor<2000000x1xf32>, %x: tensor<2000000x3xf32>) -> tensor<2000000x3xf32> {
  %dx = nsa.gelu_grad_v2 %dy, %x : (tensor<2000000x1xf32>, tensor<2000000x3xf32>) -> tensor<2000000x3xf32>
  return %dx : tensor<2000000x3xf32>
}

// Rows of 100 stream as one long row, and only a run's first tile spreads dy.
// CHECK-LABEL: @ragged_gelu
// CHECK:       omp.parallel
// CHECK:         %[[PACK:.*]] = memref.alloca() {{.*}} : memref<4096xf32>
// CHECK:         scf.for %[[START:.*]] = %[[BEGIN:.*]] to %{{.*}} step %c2048
// CHECK:           %[[FIRST:.*]] = arith.cmpi eq, %[[START]], %[[BEGIN]]
// CHECK:           scf.if %[[FIRST]]
// CHECK:             vector.store %{{.*}}, %[[PACK]]
// CHECK:           memref.prefetch
// CHECK:           vector.store {{.*}}nontemporal = true
func.func @ragged_gelu(%dy: tensor<1x100xf32>, %x: tensor<60000x100xf32>) -> tensor<60000x100xf32> {
  %dx = nsa.gelu_grad_v2 %dy, %x : (tensor<1x100xf32>, tensor<60000x100xf32>) -> tensor<60000x100xf32>
  return %dx : tensor<60000x100xf32>
}

// Spreading a column over long rows would cost more than their remainders.
// CHECK-LABEL: @long_rows_with_a_column
// CHECK-NOT:   memref.alloca
// CHECK:       return
func.func @long_rows_with_a_column(%dy: tensor<6000x1xf32>, %x: tensor<6000x1001xf32>) -> tensor<6000x1001xf32> {
  %dx = nsa.gelu_grad_v2 %dy, %x : (tensor<6000x1xf32>, tensor<6000x1001xf32>) -> tensor<6000x1001xf32>
  return %dx : tensor<6000x1001xf32>
}

// CHECK-LABEL: @small_broadcast_gelu
// CHECK-NOT:   omp.parallel
// CHECK:       return
func.func @small_broadcast_gelu(%dy: tensor<2000x1xf32>, %x: tensor<2000x3xf32>) -> tensor<2000x3xf32> {
  %dx = nsa.gelu_grad_v2 %dy, %x : (tensor<2000x1xf32>, tensor<2000x3xf32>) -> tensor<2000x3xf32>
  return %dx : tensor<2000x3xf32>
}

// Threads add up the counts. Each then gathers rows on its stack, and streams
// them in whole vectors.
// CHECK-LABEL: @narrow_feeds
// CHECK:       omp.parallel
// CHECK:         arith.minui
// CHECK:       omp.parallel
// CHECK-DAG:     memref.alloca() {{.*}} : memref<{{[0-9]+}}xf16>
// CHECK-DAG:     memref.alloca() {{.*}} : memref<{{[0-9]+}}xindex>
// CHECK:         vector.store {{.*}}alignment = 32 : i64, nontemporal = true{{.*}} vector<16xf16>
func.func @narrow_feeds(%feeds: tensor<1000000x12xf16>, %times: tensor<1000000xi64>) -> tensor<3000000x12xf16> {
  %y = nsa.feeds_repeat %feeds, %times output_size(3000000) : (tensor<1000000x12xf16>, tensor<1000000xi64>) -> tensor<3000000x12xf16>
  return %y : tensor<3000000x12xf16>
}

// A feed writes five rows in one block, before any branch on its count.
// CHECK-LABEL:   @three_columns
// CHECK:         omp.parallel
// CHECK:         omp.parallel
// CHECK-COUNT-2:   arith.select {{.*}} vector<16xi32>
// CHECK-NOT:       scf.
// CHECK:           vector.store {{.*}} : memref<16xf32, strided<[1], offset: ?>>, vector<16xf32>
// CHECK:           scf.for {{.*}} step %c15
func.func @three_columns(%feeds: tensor<2000000x3xf32>, %times: tensor<2000000xi64>) -> tensor<6000000x3xf32> {
  %y = nsa.feeds_repeat %feeds, %times output_size(6000000) : (tensor<2000000x3xf32>, tensor<2000000xi64>) -> tensor<6000000x3xf32>
  return %y : tensor<6000000x3xf32>
}

// Words lead up to the first aligned vector of each row.
// CHECK-LABEL: @long_odd_feeds
// CHECK:       omp.parallel
// CHECK:         vector.store {{.*}}alignment = 2 : i64, nontemporal = true{{.*}} vector<4xbf16>
// CHECK:         vector.store {{.*}}alignment = 32 : i64, nontemporal = true{{.*}} vector<16xbf16>
// ORDER: store volatile <8 x float> {{.*}} !nontemporal
func.func @long_odd_feeds(%feeds: tensor<1000x1001xbf16>, %times: tensor<1000xi64>) -> tensor<50000x1001xbf16> {
  %y = nsa.feeds_repeat %feeds, %times output_size(50000) : (tensor<1000x1001xbf16>, tensor<1000xi64>) -> tensor<50000x1001xbf16>
  return %y : tensor<50000x1001xbf16>
}

// Staging and broadcasting both run on threads, and the choice of the vectors
// stands outside the loop over gathered rows.
// CHECK-LABEL:   @dynamic_feeds
// CHECK:         omp.parallel
// CHECK:         omp.parallel
// CHECK:           %[[MARKS:.*]] = memref.alloca() {{.*}}xindex>
// CHECK:           memref.store {{.*}}, %[[MARKS]]
// CHECK-COUNT-3:   scf.if {{.*}} -> (index) {
// CHECK-NEXT:      scf.for {{.*}} -> (index) {
// CHECK-NEXT:        memref.load %[[MARKS]]
// CHECK:         omp.parallel
func.func @dynamic_feeds(%feeds: tensor<?x?xf32>, %times: tensor<?xi32>) -> tensor<100000x?xf32> {
  %y = nsa.feeds_repeat %feeds, %times output_size(100000) : (tensor<?x?xf32>, tensor<?xi32>) -> tensor<100000x?xf32>
  return %y : tensor<100000x?xf32>
}

// One pass writes the matrix, diagonal included.
// CHECK-LABEL: @wrapping_diagonal
// CHECK:       omp.parallel
// CHECK:         arith.select {{.*}} vector<16xf32>
// CHECK-NOT:   omp.parallel
// CHECK:       return
func.func @wrapping_diagonal(%x: tensor<1000000x16xf32>, %value: tensor<f32>) -> tensor<1000000x16xf32> {
  %y = nsa.fill_diagonal_v2 %x, %value wrap : (tensor<1000000x16xf32>, tensor<f32>) -> tensor<1000000x16xf32>
  return %y : tensor<1000000x16xf32>
}
