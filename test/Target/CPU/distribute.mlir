// RUN: nsa-opt %s --nsa-cpu-distribute | FileCheck %s

// The loop's size decides at run time whether threads start. Scratch moves to their stacks.
// CHECK-LABEL: @scratch
// CHECK:       omp.parallel if(
// CHECK:         memref.alloca
// CHECK:         omp.wsloop
// CHECK:           scf.parallel
// CHECK-NOT:   {{memref.alloc\(|memref.dealloc}}
func.func @scratch(%x: memref<?xf32>, %n: index, %value: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %scratch = memref.alloc() : memref<4xf32>
    memref.store %value, %scratch[%c0] : memref<4xf32>
    %0 = memref.load %scratch[%c0] : memref<4xf32>
    memref.store %0, %x[%i] : memref<?xf32>
    memref.dealloc %scratch : memref<4xf32>
  }
  return
}

// CHECK-LABEL: @one_tile
// CHECK-NOT:   omp.
func.func @one_tile(%x: memref<8xf32>, %value: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
    memref.store %value, %x[%i] : memref<8xf32>
  }
  return
}

// CHECK-LABEL: @may_fail
// CHECK-NOT:   omp.
func.func @may_fail(%x: memref<?xi1>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %holds = memref.load %x[%i] : memref<?xi1>
    nsa.check %holds, "entry {} is false"(%i)
  }
  return
}
