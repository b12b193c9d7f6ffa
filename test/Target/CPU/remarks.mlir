// RUN: nsa-opt %s --nsa-to-llvm-pipeline=cpu=haswell --remarks-filter=nsa-cpu --mlir-disable-threading \
// RUN:   -o /dev/null 2>&1 | FileCheck %s --implicit-check-not=remark:
// RUN: nsa-opt %s --nsa-to-llvm-pipeline=cpu=haswell -o /dev/null 2>&1 | count 0

#each = affine_map<(i) -> (i)>
!t = tensor<1000000xf32>

// CHECK: remarks.mlir:[[@LINE+4]]:{{.*}} remark: {{.*}}the loop stays scalar: its 'memref.load' does not touch consecutive elements
func.func @every_other(%x: tensor<2000000xf32>) -> !t {
  %empty = tensor.empty() : !t
  // Threads share this loop, but it has no vectors.
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (2 * i)>, #each], iterator_types = ["parallel"]}
      ins(%x : tensor<2000000xf32>) outs(%empty : !t) {
  ^bb0(%in: f32, %out: f32):
    %negated = arith.negf %in : f32
    linalg.yield %negated : f32
  } -> !t
  return %0 : !t
}

// CHECK: remarks.mlir:[[@LINE+3]]:{{.*}} remark: {{.*}}the loop stays serial: its 'nsa.check' may fail
// CHECK: remarks.mlir:[[@LINE+2]]:{{.*}} remark: {{.*}}the loop stays scalar: its 'nsa.check' has no vector form
func.func @checked(%x: tensor<1000000xi1>) -> tensor<1000000xi1> {
  %0 = linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%x : tensor<1000000xi1>) {
  ^bb0(%holds: i1):
    nsa.check %holds, "an entry is false"
    %no = arith.constant false
    linalg.yield %no : i1
  } -> tensor<1000000xi1>
  return %0 : tensor<1000000xi1>
}

// Nothing here stays scalar or serial.
func.func @softmax(%x: tensor<1024x1024xf32>) -> tensor<1024x1024xf32> {
  %0 = linalg.softmax dimension(1) ins(%x : tensor<1024x1024xf32>) outs(%x : tensor<1024x1024xf32>) -> tensor<1024x1024xf32>
  return %0 : tensor<1024x1024xf32>
}
