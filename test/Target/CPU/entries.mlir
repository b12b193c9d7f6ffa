// RUN: nsa-opt %s --nsa-cpu-add-entries | FileCheck %s
// RUN: nsa-opt %s --nsa-cpu-add-entries --convert-scf-to-cf --nsa-cpu-to-llvm \
// RUN:   | FileCheck %s --check-prefix=LLVM --implicit-check-not='{{nsa\.check|func\.func|memref\.|@abort}}'

// Only a public function gets an entry. It checks the argument, and frees the name `free`.
// CHECK-NOT: @nsa_helper
// CHECK:     func.func @nsa_free(%{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr) -> i32
// CHECK:     nsa.check {{.*}}expected the rank of argument #{} to be 1
// CHECK:     nsa.check {{.*}}expected dimension 0 of argument #{} to be 4
// CHECK:     func.func private @{{.+}}.free(%arg0: memref<4xi1>)
// CHECK-NOT: @nsa_helper

// A failed check is a message and a return value.
// LLVM-DAG:  llvm.mlir.global {{.*}}the gate is shut
// LLVM-DAG:  llvm.func @nsa_free(%{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr) -> i32
func.func @free(%x: memref<4xi1>) -> i1 {
  %c0 = arith.constant 0 : index
  %0 = memref.load %x[%c0] : memref<4xi1>
  call @helper(%0) : (i1) -> ()
  return %0 : i1
}

func.func private @helper(%holds: i1) {
  nsa.check %holds, "the gate is shut"
  return
}
