// RUN: nsa-opt %s --nsa-cpu-count-references | FileCheck %s \
// RUN:   --implicit-check-not=nsa_cpu.retain --implicit-check-not=memref.dealloc

!m = memref<4xf32>

// A function gives up an argument after its last use, and keeps what it returns.
// CHECK-LABEL: @copy
// CHECK:       memref.copy
// CHECK-NEXT:  memref.dealloc %arg0
// CHECK-NEXT:  return
func.func private @copy(%x: !m) -> !m {
  %0 = memref.alloc() : !m
  memref.copy %x, %0 : !m to !m
  return %0 : !m
}

// CHECK-LABEL: @used_again
// CHECK-NEXT:  nsa_cpu.retain %arg0
// CHECK-NEXT:  %[[UNUSED:.*]] = call @copy(%arg0)
// CHECK-NEXT:  memref.dealloc %[[UNUSED]]
// CHECK-NEXT:  call @copy(%arg0)
func.func private @used_again(%x: !m) -> !m {
  %0 = call @copy(%x) : (!m) -> !m
  %1 = call @copy(%x) : (!m) -> !m
  return %1 : !m
}

// CHECK-LABEL: @returned_twice
// CHECK-NEXT:  nsa_cpu.retain %arg0
// CHECK-NEXT:  return
func.func private @returned_twice(%x: !m) -> (!m, !m) {
  return %x, %x : !m, !m
}
