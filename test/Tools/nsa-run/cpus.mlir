// --cpu, and the flags that write code instead of running it.
// REQUIRES: x86_64

// RUN: nsa-run %s --cpu x86-64-v2 --emit-assembly - \
// RUN:   | FileCheck %s --check-prefix=SSE --implicit-check-not=ymm --implicit-check-not=zmm
// SSE: nsa_main:
// RUN: nsa-run %s --cpu haswell --emit-assembly - \
// RUN:   | FileCheck %s --check-prefix=AVX2 --implicit-check-not=zmm
// AVX2: vfmadd{{.*}}ymm

// A bare type specializes the code, here to more than would fit in memory.
// RUN: nsa-run %s --input 1000000000000xf32 --emit-llvm - | FileCheck %s --check-prefix=LLVM
// LLVM-DAG: define {{.*}} @nsa_main(
// LLVM-DAG: i64 1000000000000

// The module is read once, for any number of files.
// RUN: nsa-run - --emit-assembly %t.s --emit-llvm %t.ll < %s
// RUN: grep nsa_main: %t.s && grep "define.*@nsa_main" %t.ll

// RUN: nsa-run %s --emit-llvm %t.ll --mlir-print-ir-after=nsa-infer-shapes 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DUMP
// DUMP: IR Dump After {{.*}}nsa-infer-shapes

// RUN: nsa-run %s --cpu x86-64 --input 3xf32=0,inf,20 --expect 3xf32=0,inf,20

// RUN: not nsa-run %s --cpu i386 --input 1xf32=0 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: unknown CPU 'i386'; the CPUs are: {{.*}}haswell

// No processor since this one has had its XOP instructions.
// RUN: not nsa-run %s --cpu bdver1 --input 1xf32=0 2>&1 | FileCheck %s --check-prefix=FOREIGN
// FOREIGN: error: this machine cannot run code for 'bdver1': it lacks {{.*}}xop

func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = nsa.gelu_grad_v2 %x, %x : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
