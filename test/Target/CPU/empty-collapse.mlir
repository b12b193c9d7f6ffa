// A group with a static 0 and a dynamic size stays dynamic.
// RUN: nsa-run %s --dynamic --input 0x5x3xf32=1 | FileCheck %s
// CHECK: result 0: tensor<0x3xf32>

func.func @main(%x: tensor<0x?x?xf32>) -> tensor<?x?xf32> {
  %y = tensor.collapse_shape %x [[0, 1], [2]] : tensor<0x?x?xf32> into tensor<?x?xf32>
  %z = arith.addf %y, %y : tensor<?x?xf32>
  return %z : tensor<?x?xf32>
}
