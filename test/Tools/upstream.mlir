// nsa-opt has the upstream dialects, passes and extensions.
// RUN: nsa-opt %s --inline --tosa-to-arith | FileCheck %s

func.func private @two() -> tensor<i32> {
  %0 = "tosa.const"() {values = dense<2> : tensor<i32>} : () -> tensor<i32>
  return %0 : tensor<i32>
}

// CHECK-LABEL: func @main
// CHECK-NEXT: arith.constant dense<2>
func.func @main() -> tensor<i32> {
  %0 = call @two() : () -> tensor<i32>
  return %0 : tensor<i32>
}
