// DEFINE: %{vectors} = nsa-opt %s --mlir-disable-threading -o /dev/null \
// DEFINE:   --mlir-print-ir-after=nsa-cpu-vectorize
// RUN: %{vectors} --nsa-to-llvm-pipeline=cpu=haswell 2>&1 | FileCheck %s
// RUN: %{vectors} --nsa-to-llvm-pipeline=cpu=skylake-avx512 2>&1 | FileCheck %s --check-prefix=AVX512
// RUN: %{vectors} --nsa-to-llvm-pipeline=cpu=x86-64 2>&1 | FileCheck %s --check-prefix=SSE
// RUN: not nsa-opt %s --nsa-to-llvm-pipeline=cpu=hazwell 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: nsa-run %s --function small_gelu --emit-llvm=- | FileCheck %s --check-prefix=STACK

// UNKNOWN: unknown CPU 'hazwell'; expected one of {{.*}}haswell
// STACK: attributes #{{.*}} "stackrealign"

// Rows of 3 are merged into one of 300, which ends in vectors of 8 and 4.
// CHECK-LABEL: @small_gelu
// CHECK-NOT:   omp.parallel
// CHECK:       nsa_cpu.mul_add {{.*}} : vector<32xf32>
// CHECK:       nsa_cpu.mul_add {{.*}} : vector<8xf32>
// CHECK:       nsa_cpu.mul_add {{.*}} : vector<4xf32>

// CHECK-NOT:   nontemporal
// CHECK-NOT:   memref.store
// CHECK:       return
// AVX512-LABEL: @small_gelu
// AVX512:       nsa_cpu.mul_add {{.*}} : vector<64xf32>
// SSE-LABEL:    @small_gelu
// SSE:          nsa_cpu.mul_add {{.*}} : vector<16xf32>
func.func @small_gelu(%dy: tensor<100x3xf32>, %x: tensor<100x3xf32>) -> tensor<100x3xf32> {
  %dx = nsa.gelu_grad_v2 %dy, %x : (tensor<100x3xf32>, tensor<100x3xf32>) -> tensor<100x3xf32>
  return %dx : tensor<100x3xf32>
}

// bf16 is unpacked and rounded in pairs, and the result bypasses the cache.
// CHECK-LABEL: @large_gelu
// CHECK:       omp.parallel {
// CHECK:         omp.wsloop {{.*}}schedule(guided)
// CHECK:         vector.bitcast {{.*}} : vector<32xbf16> to vector<16xi32>
// CHECK-NOT:     arith.truncf
// CHECK:         vector.store {{.*}}nontemporal = true
// CHECK:         llvm.fence seq_cst
func.func @large_gelu(%dy: tensor<4096x4096xbf16>, %x: tensor<4096x4096xbf16>) -> tensor<4096x4096xbf16> {
  %dx = nsa.gelu_grad_v2 %dy, %x : (tensor<4096x4096xbf16>, tensor<4096x4096xbf16>) -> tensor<4096x4096xbf16>
  return %dx : tensor<4096x4096xbf16>
}

// Equal shapes take one flat loop; a broadcast takes the other.
// CHECK-LABEL: @dynamic_gelu
// CHECK:       scf.if
// CHECK:         memref.reinterpret_cast
// CHECK:         omp.parallel if(
// CHECK:           vector.load {{.*}} : memref<?xf32{{.*}}, vector<32xf32>
// CHECK:         omp.parallel if(
// CHECK:           vector.load {{.*}} : memref<?x?xf32>, vector<32xf32>
func.func @dynamic_gelu(%dy: tensor<?x?xf32>, %x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %dx = nsa.gelu_grad_v2 %dy, %x : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %dx : tensor<?x?xf32>
}

// The block size is known though the shape of w is not, so one f32 run serves.
// CHECK-LABEL: @compress
// CHECK:       scf.for {{.*}} -> (vector<64xf32>)
// Each of the two lines that it reads is prefetched twice.
// CHECK-COUNT-4: memref.prefetch
// CHECK-NOT:   xf64>
// CHECK:       return
// A head of unknown size meets every width down to one register.
// AVX512-LABEL: private @compress.
// AVX512:       } else {
// AVX512:       scf.for {{.*}} -> (vector<128xf32>)
// AVX512:       scf.for {{.*}} -> (vector<64xf32>)
// AVX512:       scf.for {{.*}} -> (vector<32xf32>)
// AVX512:       scf.for {{.*}} -> (vector<16xf32>)
// AVX512:       scf.for {{.*}} -> (vector<4xf32>)
func.func @compress(%x: tensor<?x?x?xf16>, %w: tensor<?x?xf16>, %lens: tensor<?xi32>) -> tensor<?x?x?xf16> {
  %y = nsa.compress %x, %w, %lens block_size(32) stride(16) : (tensor<?x?x?xf16>, tensor<?x?xf16>, tensor<?xi32>) -> tensor<?x?x?xf16>
  return %y : tensor<?x?x?xf16>
}

// One loop loads x and the rows of dy of two windows, and gives dx and two sums.
// CHECK-LABEL:   @compress_grad
// CHECK:         omp.parallel
// CHECK:           scf.for {{.*}} -> (vector<8xf32>, vector<8xf32>)
// CHECK:             memref.prefetch
// CHECK-COUNT-3:     vector.load {{.*}} vector<16xbf16>
// CHECK-NOT:         vector.load
// CHECK:             vector.store {{.*}}nontemporal = true
// CHECK:             scf.yield {{.*}} : vector<8xf32>, vector<8xf32>
// CHECK-NOT:     {{omp.parallel|atomic}}
// CHECK:         return
func.func @compress_grad(%dy: tensor<4095x4x80xbf16>, %x: tensor<65536x4x80xbf16>, %w: tensor<32x4xbf16>)
    -> (tensor<65536x4x80xbf16>, tensor<32x4xbf16>) {
  %dx, %dw = nsa.compress_grad %dy, %x, %w block_size(32) stride(16)
      : (tensor<4095x4x80xbf16>, tensor<65536x4x80xbf16>, tensor<32x4xbf16>) -> (tensor<65536x4x80xbf16>, tensor<32x4xbf16>)
  return %dx, %dw : tensor<65536x4x80xbf16>, tensor<32x4xbf16>
}

// For dw alone, four offsets in the window share a loop along the head.
// CHECK-LABEL: @weight_gradient
// CHECK:       omp.parallel
// CHECK:         scf.for {{.*}} -> (vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>)
// CHECK:           memref.prefetch
// CHECK-NOT:   atomic
// CHECK:       return
// AVX512-LABEL: @weight_gradient
// AVX512:       scf.for {{.*}} -> (vector<16xf32>, vector<16xf32>, vector<16xf32>, vector<16xf32>)
func.func @weight_gradient(%dy: tensor<4095x4x192xbf16>, %x: tensor<65536x4x192xbf16>, %w: tensor<32x4xbf16>) -> tensor<32x4xbf16> {
  %dx, %dw = nsa.compress_grad %dy, %x, %w block_size(32) stride(16)
      : (tensor<4095x4x192xbf16>, tensor<65536x4x192xbf16>, tensor<32x4xbf16>) -> (tensor<65536x4x192xbf16>, tensor<32x4xbf16>)
  return %dw : tensor<32x4xbf16>
}

// Each thread clears its sums in place, with one scalar loop for both slots.
// CHECK-LABEL:   @dynamic_gradients
// CHECK:         omp.loop_nest
// CHECK-COUNT-2:   memref.store {{.*}}xf64, strided
// CHECK-NOT:       {{omp.terminator|memref.alloc\(|vector.store}}
// CHECK:           scf.while
// CHECK:         omp.terminator
func.func @dynamic_gradients(%dy: tensor<?x?x?xf16>, %x: tensor<?x?x?xf16>, %w: tensor<32x?xf16>)
    -> (tensor<?x?x?xf16>, tensor<32x?xf16>) {
  %dx, %dw = nsa.compress_grad %dy, %x, %w block_size(32) stride(16)
      : (tensor<?x?x?xf16>, tensor<?x?x?xf16>, tensor<32x?xf16>) -> (tensor<?x?x?xf16>, tensor<32x?xf16>)
  return %dx, %dw : tensor<?x?x?xf16>, tensor<32x?xf16>
}

// CHECK-LABEL: @feeds_repeat
// CHECK:       omp.parallel
// CHECK:         vector.store {{.*}}nontemporal = true
func.func @feeds_repeat(%feeds: tensor<?x512xf32>, %times: tensor<?xi32>) -> tensor<65536x512xf32> {
  %y = nsa.feeds_repeat %feeds, %times output_size(65536) : (tensor<?x512xf32>, tensor<?xi32>) -> tensor<65536x512xf32>
  return %y : tensor<65536x512xf32>
}

// A head of 80 is one loop with two vectors, and no lane is computed twice.
// CHECK-LABEL: @compress_of_80
// CHECK:       scf.for {{.*}} -> (vector<64xf32>, vector<16xf32>)
func.func @compress_of_80(%x: tensor<640x4x80xbf16>, %w: tensor<32x4xbf16>) -> tensor<39x4x80xbf16> {
  %y = nsa.compress %x, %w block_size(32) stride(16) : (tensor<640x4x80xbf16>, tensor<32x4xbf16>) -> tensor<39x4x80xbf16>
  return %y : tensor<39x4x80xbf16>
}

// A window that is summed in two runs is still prefetched.
// CHECK-LABEL: @compress_in_runs
// CHECK:       scf.for {{.*}} -> (vector<32xf64>)
// CHECK:         memref.prefetch
func.func @compress_in_runs(%x: tensor<640x4x32xbf16>, %w: tensor<128x4xbf16>) -> tensor<9x4x32xbf16> {
  %y = nsa.compress %x, %w block_size(128) stride(64) : (tensor<640x4x32xbf16>, tensor<128x4xbf16>) -> tensor<9x4x32xbf16>
  return %y : tensor<9x4x32xbf16>
}
