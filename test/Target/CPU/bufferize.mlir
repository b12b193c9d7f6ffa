// RUN: nsa-opt %s --nsa-cpu-bufferize | FileCheck %s --implicit-check-not=tensor
// RUN: nsa-opt %s --nsa-cpu-bufferize=copy-on-write | FileCheck %s --check-prefix=SHARED

!t = tensor<?xf32>

// CHECK-NOT:   memref.global
// CHECK-LABEL: @argument_is_kept(%arg0: memref<?xf32>
// CHECK:       %[[COPY:.*]] = memref.alloc
// CHECK:       memref.copy %arg0, %[[COPY]]
// CHECK:       memref.store %arg1, %[[COPY]]
func.func @argument_is_kept(%x: !t, %value: f32, %i: index) -> !t {
  %0 = tensor.insert %value into %x[%i] : !t
  return %0 : !t
}

// CHECK-LABEL: @large_splat
// CHECK:       linalg.fill
func.func @large_splat() -> tensor<1000000xf32> {
  %0 = arith.constant dense<1.0> : tensor<1000000xf32>
  return %0 : tensor<1000000xf32>
}

// SHARED-LABEL: func.func private @write
// SHARED:       nsa_cpu.is_unique %arg0
// SHARED:       memref.copy
// SHARED:       memref.store
func.func private @write(%x: !t, %value: f32, %i: index) -> !t {
  %0 = tensor.insert %value into %x[%i] : !t
  return %0 : !t
}

// SHARED-LABEL: func.func @passes_on
// SHARED-NEXT:  call @write(%arg0
// SHARED-NEXT:  call @write
// SHARED-NEXT:  return
func.func @passes_on(%x: !t, %value: f32, %i: index) -> !t {
  %0 = call @write(%x, %value, %i) : (!t, f32, index) -> !t
  %1 = call @write(%0, %value, %i) : (!t, f32, index) -> !t
  return %1 : !t
}
