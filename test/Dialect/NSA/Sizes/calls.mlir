// Inference alone checks a call against the callee's declaration.
// RUN: not nsa-opt %s --split-input-file --nsa-infer-shapes 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=ERRORS < %t

// ERRORS: calls.mlir:[[#@LINE+2]]:1: error: {{.*}}expected T <= 8, but found T = 9
// ERRORS: calls.mlir:[[#@LINE+6]]:{{.*}} note:
func.func private @short(%x: tensor<?xf32> {nsa.sizes = "T"}) attributes {nsa.assume = ["T <= 8"]} {
  return
}
func.func @main(%x: tensor<9xf32>) {
  %any = tensor.cast %x : tensor<9xf32> to tensor<?xf32>
  call @short(%any) : (tensor<?xf32>) -> ()
  return
}

// -----
// A call that may never run keeps the check.
// ERRORS: warning: {{.*}}expected T <= 8, but found T = 9
// CHECK: func private @short(%arg0: tensor<9xf32>)
// CHECK: nsa.expect_sizes({{.*}}) ["T"] assume ["T <= 8"]
func.func private @short(%x: tensor<?xf32> {nsa.sizes = "T"}) attributes {nsa.assume = ["T <= 8"]} {
  return
}
func.func @main(%x: tensor<9xf32>, %flag: i1) {
  %any = tensor.cast %x : tensor<9xf32> to tensor<?xf32>
  scf.if %flag {
    func.call @short(%any) : (tensor<?xf32>) -> ()
  }
  return
}

// -----
// CHECK: func private @short(%arg0: tensor<8xf32> {nsa.sizes = "T"}) attributes {nsa.assume
// CHECK-NEXT: return
func.func private @short(%x: tensor<?xf32> {nsa.sizes = "T"}) attributes {nsa.assume = ["T <= 8"]} {
  return
}
func.func @main(%x: tensor<8xf32>) {
  %any = tensor.cast %x : tensor<8xf32> to tensor<?xf32>
  call @short(%any) : (tensor<?xf32>) -> ()
  return
}

// -----
// An external function is checked at each call.
// ERRORS: calls.mlir:[[#@LINE+4]]:3: error: {{.*}}expected T <= 8, but found T = 9
func.func private @external(tensor<?xf32> {nsa.sizes = "T"}) attributes {nsa.assume = ["T <= 8"]}
func.func @main(%x: tensor<9xf32>) {
  %any = tensor.cast %x : tensor<9xf32> to tensor<?xf32>
  call @external(%any) : (tensor<?xf32>) -> ()
  return
}

// -----
// CHECK: func private @external(tensor<?xf32> {nsa.sizes = "T"}) attributes {nsa.assume
// CHECK: tensor.empty
// CHECK-NEXT: call @external
func.func private @external(tensor<?xf32> {nsa.sizes = "T"}) attributes {nsa.assume = ["T <= 8"]}
func.func @main() {
  %c8 = arith.constant 8 : index
  %x = tensor.empty(%c8) : tensor<?xf32>
  call @external(%x) : (tensor<?xf32>) -> ()
  return
}
