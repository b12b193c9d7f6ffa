// What LLVM makes of our vector code.
// DEFINE: %{assembly} = nsa-run %s --emit-assembly=-

// Without SSE4A, as on Intel's CPUs, only an integer register can stream a word.
// A cached store among the streamed ones would make the loop five times slower.
// RUN: %{assembly} --function odd_rows --cpu=skylake-avx512 | FileCheck %s --check-prefix=WORDS
// RUN: %{assembly} --function odd_rows --cpu=haswell | FileCheck %s --check-prefix=WORDS

// Each row of 67 floats starts and ends with words and half words.
// WORDS-DAG: movntiq
// WORDS-DAG: movntil
// WORDS-DAG: vmovntps
func.func @odd_rows(%x: tensor<65536x5x67xf32>, %w: tensor<7x5xf32>) -> tensor<21844x5x67xf32> {
  %y = nsa.compress %x, %w block_size(7) stride(3) : (tensor<65536x5x67xf32>, tensor<7x5xf32>) -> tensor<21844x5x67xf32>
  return %y : tensor<21844x5x67xf32>
}

// RUN: %{assembly} --function f16_gelu --cpu=skylake-avx512 | FileCheck %s --check-prefix=STREAMED
// RUN: %{assembly} --function f16_gelu --cpu=haswell | FileCheck %s --check-prefix=STREAMED
// RUN: %{assembly} --function bf16_gelu --cpu=znver4 | FileCheck %s --check-prefix=STREAMED
// STREAMED: vmovnt
func.func @f16_gelu(%dy: tensor<16777216xf16>, %x: tensor<16777216xf16>) -> tensor<16777216xf16> {
  %dx = nsa.gelu_grad_v2 %dy, %x : (tensor<16777216xf16>, tensor<16777216xf16>) -> tensor<16777216xf16>
  return %dx : tensor<16777216xf16>
}

func.func @bf16_gelu(%dy: tensor<16777216xbf16>, %x: tensor<16777216xbf16>) -> tensor<16777216xbf16> {
  %dx = nsa.gelu_grad_v2 %dy, %x : (tensor<16777216xbf16>, tensor<16777216xbf16>) -> tensor<16777216xbf16>
  return %dx : tensor<16777216xbf16>
}

// RUN: %{assembly} --function bf16_gradient --cpu=znver4 | FileCheck %s --check-prefix=NATIVE
// RUN: %{assembly} --function bf16_compress --cpu=znver4 | FileCheck %s --check-prefix=NATIVE
// RUN: nsa-opt %s --nsa-to-llvm-pipeline='cpu=znver4 portable=false' | FileCheck %s --check-prefix=NATIVE
// NATIVE: cvtne2ps2bf16
func.func @bf16_gradient(%dy: tensor<3x2x64xbf16>, %x: tensor<64x2x64xbf16>, %w: tensor<32x2xbf16>)
    -> (tensor<64x2x64xbf16>, tensor<32x2xbf16>) {
  %dx, %dw = nsa.compress_grad %dy, %x, %w block_size(32) stride(16)
      : (tensor<3x2x64xbf16>, tensor<64x2x64xbf16>, tensor<32x2xbf16>) -> (tensor<64x2x64xbf16>, tensor<32x2xbf16>)
  return %dx, %dw : tensor<64x2x64xbf16>, tensor<32x2xbf16>
}

func.func @bf16_compress(%x: tensor<64x2x64xbf16>, %w: tensor<32x2xbf16>) -> tensor<3x2x64xbf16> {
  %y = nsa.compress %x, %w block_size(32) stride(16) : (tensor<64x2x64xbf16>, tensor<32x2xbf16>) -> tensor<3x2x64xbf16>
  return %y : tensor<3x2x64xbf16>
}

// That instruction flushes subnormal values, which exact arithmetic must keep.
// Nor may IR name it if another tool will choose the CPU.
// RUN: %{assembly} --function exact_product --cpu=znver4 | FileCheck %s --check-prefix=PLAIN
// RUN: %{assembly} --function bf16_compress --cpu=skylake-avx512 | FileCheck %s --check-prefix=PLAIN
// RUN: nsa-run %s --function bf16_compress --cpu=znver4 --emit-llvm=- | FileCheck %s --check-prefix=PLAIN
// RUN: nsa-opt %s --nsa-to-llvm-pipeline=cpu=znver4 | FileCheck %s --check-prefix=PLAIN
// PLAIN-NOT: cvtne
func.func @exact_product(%a: tensor<256xbf16>) -> tensor<256xbf16> {
  %wide = arith.extf %a : tensor<256xbf16> to tensor<256xf32>
  %square = arith.mulf %wide, %wide : tensor<256xf32>
  %y = arith.truncf %square : tensor<256xf32> to tensor<256xbf16>
  return %y : tensor<256xbf16>
}

// Only on AMD's CPUs do products of pairs beat FMAs.
// RUN: %{assembly} --function bf16_attention --cpu=znver4 | FileCheck %s --check-prefix=PAIRS
// RUN: nsa-opt %s --nsa-cpu-select-kernels='cpu=sapphirerapids portable=false' | not grep dpbf16
// RUN: nsa-opt %s --nsa-cpu-select-kernels=cpu=znver4 | not grep dpbf16
// PAIRS: vdpbf16ps
!heads = tensor<64x1x32xbf16>
func.func @bf16_attention(%q: !heads, %k: !heads, %v: !heads) -> !heads {
  %out, %lse = nsa.window_attention %q, %k, %v window(16)
      : (!heads, !heads, !heads) -> (!heads, tensor<64x1xf32>)
  return %out : !heads
}
