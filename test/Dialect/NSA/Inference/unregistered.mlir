// RUN: nsa-opt %s --allow-unregistered-dialect --nsa-infer-shapes | FileCheck %s

// CHECK-LABEL: @unknown_ops
// CHECK-SAME: -> tensor<?xf32>
// CHECK-NEXT: %[[Y:.*]] = nsa.gelu_grad_v2 {{.*}} -> tensor<4xf32>
// CHECK-NEXT: %[[OLD:.*]] = tensor.cast %[[Y]] : tensor<4xf32> to tensor<?xf32>
// CHECK-NEXT: "host.region"(%[[OLD]])
// CHECK-NEXT: ^bb0(%{{.*}}: tensor<?xf32>):
// CHECK-NEXT: %[[Z:.*]] = nsa.gelu_grad_v2 {{.*}} -> tensor<4xf32>
// CHECK-NEXT: %[[BACK:.*]] = tensor.cast %[[Z]] : tensor<4xf32> to tensor<*xf32>
// CHECK-NEXT: "host.yield"(%[[BACK]])
// CHECK: "host.branch"(%[[OLD]])[^bb1]
// CHECK-NEXT: ^bb1(%{{.*}}: tensor<?xf32>):
func.func @unknown_ops(%x: tensor<4xf32>) -> tensor<?xf32> {
  %y = nsa.gelu_grad_v2 %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<?xf32>
  "host.region"(%y) ({
  ^bb0(%inner: tensor<?xf32>):
    %z = nsa.gelu_grad_v2 %inner, %y : (tensor<?xf32>, tensor<?xf32>) -> tensor<*xf32>
    "host.yield"(%z) : (tensor<*xf32>) -> ()
  }) {hooks = [{on_exit = @named}]} : (tensor<?xf32>) -> ()
  "host.branch"(%y)[^next] : (tensor<?xf32>) -> ()
^next(%passed: tensor<?xf32>):
  %same = func.call @named(%y) : (tensor<?xf32>) -> tensor<?xf32>
  return %passed : tensor<?xf32>
}

// CHECK-LABEL: func.func private @named(%arg0: tensor<?xf32>) -> tensor<?xf32>
func.func private @named(%x: tensor<?xf32>) -> tensor<?xf32> {
  return %x : tensor<?xf32>
}
