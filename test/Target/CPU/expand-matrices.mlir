// DEFINE: %{expand} = nsa-opt %s --nsa-cpu-guard --nsa-cpu-fuse=contractions --nsa-cpu-bufferize
// RUN: %{expand} --nsa-cpu-expand-matrices=cpu=haswell | FileCheck %s -DLANES=8 --implicit-check-not=nsa_cpu.dot
// RUN: %{expand} --nsa-cpu-expand-matrices=cpu=skylake-avx512 | FileCheck %s -DLANES=16 --implicit-check-not=nsa_cpu.dot

!t = tensor<512x512xf32>

// Threads keep a tile of sums in registers, and apply the activation to what they finish.
// CHECK-LABEL: @product
// CHECK:       omp.parallel
// CHECK:         scf.for {{.*}} -> (vector<[[LANES]]xf32>, vector<[[LANES]]xf32>,
// CHECK:           nsa_cpu.mul_add {{.*}} : vector<[[LANES]]xf32>
// CHECK:         math.tanh
// CHECK:         omp.terminator
func.func @product(%a: !t, %b: !t, %c: !t) -> !t {
  %0 = linalg.matmul ins(%a, %b : !t, !t) outs(%c : !t) -> !t
  %1 = math.tanh %0 : !t
  return %1 : !t
}

// CHECK-LABEL: @tiny_product
// CHECK-NOT:   omp.parallel
// CHECK:       return
func.func @tiny_product(%a: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = linalg.matmul ins(%a, %a : tensor<2x2xf32>, tensor<2x2xf32>) outs(%a : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// CHECK-LABEL: @transposition
// CHECK:       vector.load
// CHECK:       vector.shuffle
// CHECK:       vector.store
func.func @transposition(%a: !t) -> !t {
  %empty = tensor.empty() : !t
  %0 = linalg.transpose ins(%a : !t) outs(%empty : !t) permutation = [1, 0]
  return %0 : !t
}

// All heads are columns of one product, so the tokens are not packed again for each.
// CHECK-LABEL: @projection
// CHECK:       memref.collapse_shape {{.*}} into memref<512x1024xf32>
// CHECK:       omp.parallel
func.func @projection(%x: !t, %w: tensor<512x16x64xf32>, %y: tensor<512x16x64xf32>) -> tensor<512x16x64xf32> {
  %0 = linalg.contract indexing_maps = [affine_map<(t, h, d, e) -> (t, e)>,
                                        affine_map<(t, h, d, e) -> (e, h, d)>,
                                        affine_map<(t, h, d, e) -> (t, h, d)>]
      ins(%x, %w : !t, tensor<512x16x64xf32>) outs(%y : tensor<512x16x64xf32>) -> tensor<512x16x64xf32>
  return %0 : tensor<512x16x64xf32>
}
