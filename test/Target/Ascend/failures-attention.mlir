// The same as failures.mlir for the seven attention ops, with a sample of their calls.

// RUN: nsa-opt %s --nsa-to-ascend-pipeline=soc=ascend910b --mlir-print-debuginfo \
// RUN:   | nsa-translate --ascend-to-cpp -o %t.cpp
// RUN: %cxx -std=c++17 -Wall -Wextra -Werror -fPIC -shared %t.cpp -o %t.so -I %stand_in/include
// RUN: fail-each-call %t.so 211 | FileCheck %s

// CHECK: blocking: aclCreateTensor
// CHECK: plan: aclCreateTensor
// CHECK: enqueue: aclCreateTensor
// CHECK: release: aclrtFree

!x = tensor<?x1x16xf16>
!lse = tensor<?x1xf32>
!blocks = tensor<?x1x1xi32>
!lens = tensor<?xi32>
!pool = tensor<2x16x1x16xf16>
!one = tensor<1xi32>

func.func @main(%x: !x, %lens: !lens, %steps: index) -> (!x, !x, tensor<5x1xf16>, index) {
  %w = arith.constant dense<0.03125> : tensor<32x1xf16>
  %c = nsa.compress %x, %w, %lens block_size(32) stride(16) seq_len_type(lengths)
      : (!x, tensor<32x1xf16>, !lens) -> !x
  %coarse:2, %blocks = nsa.compress_attention %x, %c, %c, %lens block_size(32) stride(16)
      select_size(32) select_count(1) keep_first(0) keep_last(1) seq_len_type(lengths)
      : (!x, !x, !x, !lens) -> (!x, !lse, !blocks)
  %fine:2 = nsa.selected_attention %x, %x, %x, %blocks, %lens select_size(32) seq_len_type(lengths)
      : (!x, !x, !x, !blocks, !lens) -> (!x, !lse)
  %near:2 = nsa.window_attention %x, %x, %x, %lens window(4) seq_len_type(lengths)
      : (!x, !x, !x, !lens) -> (!x, !lse)
  %0:3 = nsa.compress_attention_grad %x, %x, %c, %c, %coarse#0, %coarse#1, %lens
      block_size(32) stride(16) seq_len_type(lengths) : (!x, !x, !x, !x, !x, !lse, !lens) -> (!x, !x, !x)
  %1:3 = nsa.selected_attention_grad %0#0, %x, %x, %x, %fine#0, %fine#1, %blocks, %lens
      select_size(32) seq_len_type(lengths) : (!x, !x, !x, !x, !x, !lse, !blocks, !lens) -> (!x, !x, !x)
  %2:3 = nsa.window_attention_grad %1#0, %x, %x, %x, %near#0, %near#1, %lens
      window(4) seq_len_type(lengths) : (!x, !x, !x, !x, !x, !lse, !lens) -> (!x, !x, !x)

  %pool = arith.constant dense<1.0> : !pool
  %slot = arith.constant dense<3> : !one
  %length = arith.constant dense<32> : !one
  %table = arith.constant dense<[[1, 0]]> : tensor<1x2xi32>
  %cache = nsa.compress_with_cache %pool, %w, %x, %slot, %length pages(%table) block_size(32) stride(16)
      : (!pool, tensor<32x1xf16>, !x, !one, !one, tensor<1x2xi32>) -> !x
  %rows = arith.constant dense<[[1.0], [1.0], [2.0], [0.0], [0.0]]> : tensor<5x1xf16>
  return %2#0, %cache, %rows, %steps : !x, !x, tensor<5x1xf16>, index
}
