// RUN: nsa-opt %s --nsa-cpu-vectorize=cpu=haswell --canonicalize | FileCheck %s

// An update in place must not run twice, so 43 is cut into 32, 8, 2 and 1.
// CHECK-LABEL: @negate
// CHECK:       vector.store {{.*}}[%c0] {{.*}} vector<32xf32>
// CHECK:       vector.store {{.*}}[%c32] {{.*}} vector<8xf32>
// CHECK:       vector.store {{.*}}[%c40] {{.*}} vector<2xf32>
// CHECK:       vector.store {{.*}}[%c42] {{.*}} vector<1xf32>
func.func @negate(%buffer: memref<43xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c43 = arith.constant 43 : index
  scf.parallel (%i) = (%c0) to (%c43) step (%c1) {
    %old = memref.load %buffer[%i] : memref<43xf32>
    %new = arith.negf %old : f32
    memref.store %new, %buffer[%i] : memref<43xf32>
  }
  return
}
