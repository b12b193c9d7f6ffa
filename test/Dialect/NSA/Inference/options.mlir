// RUN: nsa-opt %s --nsa-infer-shapes=keep-signatures | FileCheck %s --check-prefix=KEEP
// RUN: nsa-opt %s --nsa-infer-shapes=max-specializations=0 | FileCheck %s --check-prefix=NONE
// RUN: nsa-opt %s --nsa-infer-shapes=max-specializations=1 -o %t
// RUN: FileCheck %s --check-prefix=ONE < %t
// RUN: nsa-opt %t --nsa-infer-shapes | diff %t -

// The copies of an earlier run count towards the cap of a later one.
// RUN: nsa-opt %s --nsa-infer-shapes=max-specializations=1 | sed 's/attributes {nsa.shared}//' \
// RUN:   | nsa-opt --nsa-infer-shapes=max-specializations=1 | diff %t -

// KEEP: func.func @main({{.*}}) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
// KEEP: tensor.cast %{{.*}} : tensor<2x3xf32> to tensor<*xf32>
// NONE: func.func @main({{.*}}) -> (tensor<?x3xf32>, tensor<?x3xf32>, tensor<?x3xf32>)
// ONE: func.func @main({{.*}}) -> (tensor<2x3xf32>, tensor<?x3xf32>, tensor<?x3xf32>)
func.func @main(%a: tensor<2x3xf32>, %b: tensor<5x3xf32>, %c: tensor<7x3xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {
  %0 = tensor.cast %a : tensor<2x3xf32> to tensor<*xf32>
  %1 = tensor.cast %b : tensor<5x3xf32> to tensor<*xf32>
  %2 = tensor.cast %c : tensor<7x3xf32> to tensor<*xf32>
  %3 = call @layer(%0) : (tensor<*xf32>) -> tensor<*xf32>
  %4 = call @layer(%1) : (tensor<*xf32>) -> tensor<*xf32>
  %5 = call @layer(%2) : (tensor<*xf32>) -> tensor<*xf32>
  return %3, %4, %5 : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
}

// KEEP: func.func private @layer(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32>
// NONE: func.func private @layer(%arg0: tensor<?x3xf32>) -> tensor<?x3xf32> attributes {nsa.shared}
// NONE-NOT: func.func
// ONE: func.func private @layer(%arg0: tensor<?x3xf32>) -> tensor<?x3xf32> attributes {nsa.shared}
// ONE: func.func private @layer_1(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> attributes {nsa.origin = "layer"}
// ONE-NOT: func.func
func.func private @layer(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = nsa.gelu_grad_v2 %x, %x : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
