// The plugin gives a stock mlir-opt our dialects, passes and pipelines.
// A sanitized library cannot be loaded into a plain program.
// UNSUPPORTED: sanitizers

// DEFINE: %{opt} = mlir-opt %s --load-dialect-plugin=%nsa_binary_dir/lib/NSAPlugin.so \
// DEFINE:   --load-pass-plugin=%nsa_binary_dir/lib/NSAPlugin.so
// RUN: %{opt} --pass-pipeline='builtin.module(nsa-infer-shapes)' | FileCheck %s
// RUN: %{opt} --pass-pipeline='builtin.module(nsa-to-llvm-pipeline)' \
// RUN:   | FileCheck %s --check-prefix=CPU
// RUN: %{opt} --pass-pipeline='builtin.module(nsa-to-ascend-pipeline{soc=ascend910b})' \
// RUN:   | FileCheck %s --check-prefix=CHIP

// CHIP: ascend.
// CHECK: func @main({{.*}}) -> tensor<4x8xf32>
// CPU: llvm.func @nsa_main
func.func @main(%dy: tensor<1x8xf32>, %x: tensor<4x8xf32>) -> tensor<*xf32> {
  %dx = nsa.gelu_grad_v2 %dy, %x : (tensor<1x8xf32>, tensor<4x8xf32>) -> tensor<*xf32>
  return %dx : tensor<*xf32>
}
