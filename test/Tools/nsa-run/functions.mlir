// Which function runs, and how it is compiled.
// RUN: split-file %s %t

// RUN: nsa-run %t/several.mlir | FileCheck %s --check-prefix=MAIN
// MAIN: result 0: tensor<i32>
// MAIN-NEXT: 1
// RUN: nsa-run %t/several.mlir --function hidden --expect i32=2
// RUN: not nsa-run %t/several.mlir --function mian 2>&1 | FileCheck %s --check-prefix=MISSPELT
// MISSPELT: error: the module has no function @mian; choose one of @main, @unranked, @buffer
// RUN: not nsa-run %t/several.mlir --function buffer 2>&1 | FileCheck %s --check-prefix=BUFFER
// BUFFER: error: argument 0 of @buffer has the type memref<4xf32>, but a caller can pass only tensors
// RUN: not nsa-run %t/several.mlir --function external 2>&1 | FileCheck %s --check-prefix=EXTERNAL
// EXTERNAL: error: @external has no body

// RUN: nsa-run %t/several.mlir --function unranked --input 2xf32=0 --expect 2xf32=0
// RUN: not nsa-run %t/several.mlir --function unranked --input 2xf32=0 --dynamic 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNRANKED
// UNRANKED: argument 0 of @unranked is unranked: give it a rank, or drop --dynamic

//--- several.mlir
func.func @main() -> i32 {
  %one = arith.constant 1 : i32
  return %one : i32
}
func.func private @hidden() -> i32 {
  %two = arith.constant 2 : i32
  return %two : i32
}
func.func @unranked(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = nsa.gelu_grad_v2 %x, %x : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
func.func @buffer(%x: memref<4xf32>) {
  return
}
func.func private @external()

// The only public function is the default. It calls itself with other shapes
// than it was specialized to.
// RUN: nsa-run %t/recursive.mlir --input 4xi32=1,2,3,4 --expect i32=10

// RUN: nsa-run %t/recursive.mlir --input 4xi32=1 --repeat 3 --threads 1 \
// RUN:   | FileCheck %s --check-prefix=REPEAT
// REPEAT: {{^}}4
// REPEAT-NEXT: median_ms: {{[0-9]+\.[0-9][0-9][0-9]$}}
// REPEAT-NOT: {{.}}

// RUN: not nsa-run %t/recursive.mlir --input 4xi32=1 --threads 0 2>&1 \
// RUN:   | FileCheck %s --check-prefix=THREADS
// THREADS: error: --threads must be from 1 to
// RUN: not nsa-run %t/recursive.mlir --input 4xi32=1 --target ascend911 2>&1 \
// RUN:   | FileCheck %s --check-prefix=CHIP
// CHIP: error: {{.*}}cpu{{.*}}ascend911{{.*}}ascend910b

//--- recursive.mlir
func.func @sum(%x: tensor<?xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = tensor.dim %x, %c0 : tensor<?xi32>
  %first = tensor.extract %x[%c0] : tensor<?xi32>
  %last = arith.cmpi eq, %size, %c1 : index
  %sum = scf.if %last -> i32 {
    scf.yield %first : i32
  } else {
    %left = arith.subi %size, %c1 : index
    %tail = tensor.extract_slice %x[1] [%left] [1] : tensor<?xi32> to tensor<?xi32>
    %rest = func.call @sum(%tail) : (tensor<?xi32>) -> i32
    %total = arith.addi %first, %rest : i32
    scf.yield %total : i32
  }
  return %sum : i32
}
