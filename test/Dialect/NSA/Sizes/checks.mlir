// Each lowering checks a list of lengths once, and leaves out what is proven.
// DEFINE: %{once} = FileCheck %s --implicit-check-not=broadcastable --implicit-check-not="must not fall"
// RUN: nsa-opt %s --nsa-solve-sizes --convert-nsa-to-linalg | %{once} --implicit-check-not=" nsa."
// RUN: nsa-opt %s --nsa-to-llvm-pipeline | %{once}
// RUN: nsa-opt %s --nsa-to-ascend-pipeline=soc=ascend910b | %{once}
// CHECK: must not fall

// Alone, the lowering takes each op by itself.
// RUN: nsa-opt %s --convert-nsa-to-linalg | FileCheck %s --check-prefix=ALONE
// ALONE: expected T <= 64
// ALONE-COUNT-2: must not fall
// ALONE: broadcastable
// ALONE: must not fall

// DEFINE: %{run} = nsa-run %s --input 32x1xf16=1
// RUN: %{run} --dynamic --input 64x1x16xf16=0 --input 1xi64=64 --expect 64x1x16xf16=0
// RUN: not %{run} --dynamic --input 80x1x16xf16=0 --input 1xi64=64 2>&1 | FileCheck %s --check-prefix=ENTRY
// RUN: not %{run} --input 80x1x16xf16=0 --input 1xi64=64 2>&1 | FileCheck %s --check-prefix=ENTRY
// RUN: not %{run} --dynamic --target ascend910b --input 80x1x16xf16=0 --input 1xi64=64 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ENTRY
// RUN: not %{run} --dynamic --input 64x1x16xf16=0 --input 1xi64=65 2>&1 | FileCheck %s --check-prefix=LENS

!c = tensor<?x?x?xf16>
!w = tensor<?x?xf16>
// ENTRY: checks.mlir:[[#@LINE+1]]:1: error: {{.*}}expected T <= 64, but found T = 80
func.func @main(%w: !w, %x: !c {nsa.sizes = "T, N, D"}, %lens: tensor<?xi64>) -> !c
    attributes {nsa.assume = ["T <= 64"]} {
  // LENS: checks.mlir:[[#@LINE+1]]:8: error: {{.*}}at most the 64 tokens of 'x', but found a total of 65
  %k = nsa.compress %x, %w, %lens block_size(32) stride(16) : (!c, !w, tensor<?xi64>) -> !c
  %v = nsa.compress %x, %w, %lens block_size(32) stride(16) : (!c, !w, tensor<?xi64>) -> !c
  %dy = nsa.gelu_grad_v2 %k, %v : (!c, !c) -> !c
  %dx, %dw = nsa.compress_grad %dy, %x, %w, %lens block_size(32) stride(16)
      : (!c, !c, !w, tensor<?xi64>) -> (!c, !w)
  return %dx : !c
}
