// RUN: nsa-opt %s --convert-nsa-to-linalg | FileCheck %s --check-prefix=LINALG \
// RUN:   --implicit-check-not='arith.{{(add|sub|mul|trunc)i .*i32}}'
// RUN: nsa-opt %s --nsa-to-llvm-pipeline | FileCheck %s --check-prefix=LLVM \
// RUN:   --implicit-check-not='llvm.{{(add|sub|mul|trunc) .*i32}}' \
// RUN:   --implicit-check-not='(!llvm.ptr, i32) -> !llvm.ptr'

// x has over 2^31 elements. The i32 lengths are widened as they are read, and no
// offset is computed in 32 bits.

// LINALG: arith.index_cast {{.*}} : i32 to index
// LLVM:   llvm.sext {{.*}} : i32 to i64
func.func @main(%x: tensor<2097168x8x128xbf16>, %w: tensor<32x8xbf16>, %lens: tensor<2xi32>)
    -> tensor<?x8x128xbf16> {
  %y = nsa.compress %x, %w, %lens block_size(32) stride(16) seq_len_type(lengths)
      : (tensor<2097168x8x128xbf16>, tensor<32x8xbf16>, tensor<2xi32>) -> tensor<?x8x128xbf16>
  return %y : tensor<?x8x128xbf16>
}
