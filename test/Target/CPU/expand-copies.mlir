// RUN: nsa-opt %s --nsa-cpu-expand-copies | FileCheck %s --implicit-check-not=memref.copy

// CHECK-LABEL: @strided
// CHECK:       scf.parallel (%[[I:.*]], %[[J:.*]]) =
// CHECK-NEXT:    %[[VALUE:.*]] = memref.load %arg0[%[[I]], %[[J]]]
// CHECK-NEXT:    memref.store %[[VALUE]], %arg1[%[[I]], %[[J]]]
func.func @strided(%from: memref<?x4xf32, strided<[?, 2]>>, %to: memref<?x4xf32>) {
  memref.copy %from, %to : memref<?x4xf32, strided<[?, 2]>> to memref<?x4xf32>
  return
}
