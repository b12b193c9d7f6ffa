// RUN: nsa-opt %s --nsa-cpu-inline | FileCheck %s
// RUN: nsa-run %s --function main --input 2xf32=1,2 --input 2xf32=3,5 --expect 2xf32=-7,-46
// RUN: not nsa-run %s --function main --dynamic --input 2xf32=1 --input 3xf32=1 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ERROR

!t = tensor<?xf32>

// Helpers are inlined bottom-up, whatever their order.
// CHECK-LABEL: func.func @main
// CHECK-NEXT:    %[[PRODUCT:.*]] = arith.mulf %arg0, %arg1
// CHECK-NEXT:    %[[SUM:.*]] = arith.addf %[[PRODUCT]], %arg0
// CHECK-NEXT:    %[[AGAIN:.*]] = arith.mulf %arg1, %[[SUM]]
// CHECK-NEXT:    %[[DIFFERENCE:.*]] = arith.subf %arg0, %[[AGAIN]]
// CHECK-NEXT:    arith.addf %[[DIFFERENCE]], %[[SUM]]
func.func @main(%a: !t, %b: !t) -> !t {
  %sum, %same = call @multiply_and_add(%a, %b) : (!t, !t) -> (!t, !t)
  %again = call @multiply(%same, %sum) : (!t, !t) -> !t
  %difference = arith.subf %a, %again : !t
  %result = arith.addf %difference, %sum : !t
  return %result : !t
}

func.func private @multiply_and_add(%a: !t, %b: !t) -> (!t, !t) {
  %product = call @multiply(%a, %b) : (!t, !t) -> !t
  %sum = arith.addf %product, %a : !t
  return %sum, %b : !t, !t
}

func.func private @multiply(%a: !t, %b: !t) -> !t {
  // ERROR: inline.mlir:[[#@LINE+1]]:14: error: 'arith.mulf' op expected dimension 0
  %product = arith.mulf %a, %b : !t
  return %product : !t
}

// CHECK-LABEL: func.func @stays
// CHECK-NEXT:    call @recursive
// CHECK-NEXT:    call @on_the_stack
// CHECK-NEXT:    call @marked
// CHECK-NEXT:    call @multiply
func.func @stays(%a: !t) -> !t {
  %0 = call @recursive(%a) : (!t) -> !t
  call @on_the_stack() : () -> ()
  %1 = call @marked(%0) : (!t) -> !t
  %2 = call @multiply(%1, %1) {no_inline} : (!t, !t) -> !t
  return %2 : !t
}

func.func private @recursive(%a: !t) -> !t {
  %0 = call @recursive(%a) : (!t) -> !t
  return %0 : !t
}

func.func private @on_the_stack() {
  %0 = memref.alloca() : memref<4xf32>
  return
}

func.func private @marked(%a: !t) -> !t attributes {no_inline} {
  return %a : !t
}
