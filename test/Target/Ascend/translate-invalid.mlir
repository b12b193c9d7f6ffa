// RUN: not nsa-translate --ascend-to-cpp %s 2>&1 | FileCheck %s --implicit-check-not=error:

// CHECK: [[#@LINE+1]]:1: error: 'func.func' op cannot become Ascend host code: its first argument is no stream; run nsa-opt --nsa-to-ascend-pipeline first
func.func @not_converted(%x: tensor<4xf32>) {
  return
}

// CHECK: [[#@LINE+1]]:1: error: {{.*}} expected scalars and device tensors, but found '!ascend.int_array'
func.func @array_argument(%s: !ascend.stream, %array: !ascend.int_array) {
  return
}

// CHECK: [[#@LINE+1]]:1: error: {{.*}} it has several blocks
func.func @blocks(%s: !ascend.stream) {
  cf.br ^end
^end:
  return
}

func.func private @elsewhere(!ascend.stream)

func.func @body(%s: !ascend.stream, %half: f16, %single: f32) {
  // CHECK: [[#@LINE+1]]:3: error: {{.*}} @elsewhere has no body
  call @elsewhere(%s) : (!ascend.stream) -> ()
  // CHECK: [[#@LINE+1]]:8: error: {{.*}} it has no Ascend form
  %0 = ascend.activation "gelu" %half : f16
  // CHECK: [[#@LINE+1]]:8: error: 'math.exp' op {{.*}} it has no Ascend form
  %1 = math.exp %single : f32
  // CHECK: [[#@LINE+1]]:8: error: 'arith.remf' op {{.*}} it has no Ascend form
  %r = arith.remf %single, %single : f32
  // CHECK: [[#@LINE+1]]:8: error: {{.*}} it is a splat of more than 1048576 elements
  %2 = ascend.constant %s dense<1> : tensor<4294967296xi8> -> !ascend.tensor<4294967296xi8>
  // CHECK: [[#@LINE+1]]:8: error: {{.*}} its elements are not dense, or not in the file
  %3 = ascend.constant %s dense_resource<missing> : tensor<4xi8> -> !ascend.tensor<4xi8>
  return
}

// CHECK: [[#@LINE+1]]:1: error: {{.*}} expected only functions in the module
module @nested {
  func.func private @inner()
}
