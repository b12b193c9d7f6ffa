// Each CANN call of each entry fails in turn. The entry must name it and its source
// line, destroy all it created, and free nothing that the stream may still use.

// DEFINE: %{options} =
// DEFINE: %{run} = nsa-opt %s --nsa-to-ascend-pipeline="soc=ascend910b %{options}" --mlir-print-debuginfo \
// DEFINE:   | nsa-translate --ascend-to-cpp -o %t.cpp \
// DEFINE:   && %cxx -std=c++17 -Wall -Wextra -Werror -fPIC -shared %t.cpp -o %t.so -I %stand_in/include \
// DEFINE:   && fail-each-call %t.so
// RUN: %{run} | FileCheck %s --match-full-lines --check-prefixes=CHECK,STOCK
// REDEFINE: %{options} = custom-feeds-repeat
// RUN: %{run} | FileCheck %s --match-full-lines --check-prefixes=CHECK,CUSTOM

// CHECK-DAG: blocking: aclCreateTensor
// CHECK-DAG: blocking: aclDestroyScalar
// CHECK-DAG: blocking: aclnnNsaCompressGrad
// CHECK-DAG: blocking: aclnnNsaCompressGradGetWorkspaceSize
// STOCK-DAG: blocking: aclnnRepeatInterleaveWithDim
// CUSTOM-DAG: blocking: aclnnFeedsRepeat
// CHECK-DAG: blocking: aclrtFree
// CHECK-DAG: blocking: aclrtMalloc
// CHECK-DAG: blocking: aclrtMemcpy
// CHECK-DAG: blocking: aclrtMemcpyAsync
// CHECK-DAG: blocking: aclrtMemsetAsync
// CHECK-DAG: blocking: aclrtSynchronizeStream

// The companion makes only first phases, and copies the constants.
//      CHECK: plan: aclDestroyAclOpExecutor
//      CHECK: plan: aclnnAddGetWorkspaceSize
//      CHECK: plan: aclrtMalloc
// CHECK-NEXT: plan: aclrtMemcpy

// These are all of the runtime's calls that the queueing entry makes.
//      CHECK: enqueue: aclnnAdd
//  CHECK-NOT: enqueue: aclrt{{.*}}
//      CHECK: enqueue: aclrtCreateEvent
// CHECK-NEXT: enqueue: aclrtMallocHost
// CHECK-NEXT: enqueue: aclrtMemcpyAsync
// CHECK-NEXT: enqueue: aclrtMemsetAsync
// CHECK-NEXT: enqueue: aclrtQueryEventStatus
// CHECK-NEXT: enqueue: aclrtRecordEvent
// CHECK-NEXT: release: aclrtDestroyEvent
// CHECK-NEXT: release: aclrtFree
// CHECK-NEXT: release: aclrtFreeHost

func.func private @activate(%y: tensor<?x1x16xf16>) -> tensor<?x1x16xf16> {
  %dy = nsa.gelu_grad_v2 %y, %y : (tensor<?x1x16xf16>, tensor<?x1x16xf16>) -> tensor<?x1x16xf16>
  return %dy : tensor<?x1x16xf16>
}

func.func @main(%x: tensor<?x1x16xf16>, %lens: tensor<?xi32>, %steps: index)
    -> (tensor<?x1x16xf16>, tensor<?x1x16xf16>, tensor<5x1xf16>, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ones = arith.constant dense<1.0> : tensor<32x1xf16>
  %two = arith.constant dense<2.0> : tensor<f16>
  %w = scf.for %i = %c0 to %steps step %c1 iter_args(%m = %ones) -> tensor<32x1xf16> {
    %next = nsa.fill_diagonal_v2 %m, %two : (tensor<32x1xf16>, tensor<f16>) -> tensor<32x1xf16>
    scf.yield %next : tensor<32x1xf16>
  }
  %y = nsa.compress %x, %w, %lens block_size(32) stride(16) seq_len_type(lengths)
      : (tensor<?x1x16xf16>, tensor<32x1xf16>, tensor<?xi32>) -> tensor<?x1x16xf16>
  %dy = call @activate(%y) : (tensor<?x1x16xf16>) -> tensor<?x1x16xf16>
  %dx, %dw = nsa.compress_grad %dy, %x, %w, %lens block_size(32) stride(16) seq_len_type(lengths)
      : (tensor<?x1x16xf16>, tensor<?x1x16xf16>, tensor<32x1xf16>, tensor<?xi32>)
      -> (tensor<?x1x16xf16>, tensor<32x1xf16>)
  %rows = arith.constant dense<[[1.0], [2.0]]> : tensor<2x1xf16>
  %times = arith.constant dense<[2, 1]> : tensor<2xi64>
  %r = nsa.feeds_repeat %rows, %times output_size(5) : (tensor<2x1xf16>, tensor<2xi64>) -> tensor<5x1xf16>
  %twice = arith.addf %dx, %dx : tensor<?x1x16xf16>
  return %twice, %twice, %r, %steps : tensor<?x1x16xf16>, tensor<?x1x16xf16>, tensor<5x1xf16>, index
}
