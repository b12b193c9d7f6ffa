// RUN: nsa-opt %s --nsa-cpu-flatten | FileCheck %s

// The plane differs from element to element, so no tile of it is one slice.
// CHECK-LABEL: @gather
// CHECK-NOT:   memref.alloc
func.func @gather(%planes: memref<?x?xindex>, %table: memref<?x?x?xf32>, %scales: memref<?xf32>,
                  %result: memref<?x?xf32>, %rows: index, %columns: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%row, %column) = (%c0, %c0) to (%rows, %columns) step (%c1, %c1) {
    %plane = memref.load %planes[%row, %column] : memref<?x?xindex>
    %x = memref.load %table[%plane, %row, %column] : memref<?x?x?xf32>
    %v0 = memref.load %scales[%row] : memref<?xf32>
    %v1 = math.fma %v0, %x, %x : f32
    %v2 = math.fma %v1, %x, %x : f32
    %v3 = math.fma %v2, %x, %x : f32
    %v4 = math.fma %v3, %x, %x : f32
    %v5 = math.fma %v4, %x, %x : f32
    %v6 = math.fma %v5, %x, %x : f32
    %v7 = math.fma %v6, %x, %x : f32
    %v8 = math.fma %v7, %x, %x : f32
    %v9 = math.fma %v8, %x, %x : f32
    %v10 = math.fma %v9, %x, %x : f32
    %v11 = math.fma %v10, %x, %x : f32
    %v12 = math.fma %v11, %x, %x : f32
    memref.store %v12, %result[%row, %column] : memref<?x?xf32>
  }
  return
}
