// Whatever a function does, the status is 1 and never a signal, which `not`
// would refuse.

// RUN: not nsa-run %s --function divide --input i32=1 --input i32=0 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DIVIDE
// DIVIDE: faults.mlir:[[#@LINE+2]]:8: error: 'arith.divsi' op divides by zero
func.func @divide(%a: i32, %b: i32) -> i32 {
  %0 = arith.divsi %a, %b : i32
  return %0 : i32
}

// RUN: not nsa-run %s --function give_up 2>&1 | FileCheck %s --check-prefix=ABORT
// ABORT: error: while running the function: aborted
func.func private @abort()
func.func @give_up() {
  call @abort() : () -> ()
  return
}

// RUN: not nsa-run %s --function endless --input f32=1 2>&1 | FileCheck %s --check-prefix=ENDLESS
// ENDLESS: error: while running the function: stack overflow
func.func @endless(%x: f32) -> f32 {
  %done = arith.cmpf uno, %x, %x : f32
  %0 = scf.if %done -> f32 {
    scf.yield %x : f32
  } else {
    %1 = func.call @endless(%x) : (f32) -> f32
    %2 = arith.divf %x, %1 : f32
    scf.yield %2 : f32
  }
  return %0 : f32
}

// RUN: not nsa-run %s --function vast --input 1x1000xf32=1 --input 1xi32=1 2>&1 \
// RUN:   | FileCheck %s --check-prefix=VAST
// VAST: faults.mlir:[[#@LINE+2]]:{{[0-9]+}}: error: {{.*}}memory
func.func @vast(%feeds: tensor<1x1000xf32>, %times: tensor<1xi32>) -> tensor<?x1000xf32> {
  %0 = nsa.feeds_repeat %feeds, %times output_size(1000000000000)
      : (tensor<1x1000xf32>, tensor<1xi32>) -> tensor<?x1000xf32>
  return %0 : tensor<?x1000xf32>
}

// RUN: not nsa-run %s --function calls_nothing 2>&1 | FileCheck %s --check-prefix=UNDEFINED
// UNDEFINED: faults.mlir:{{[0-9:]+}} error: {{.*}}@undefined
func.func private @undefined()
func.func @calls_nothing() {
  call @undefined() : () -> ()
  return
}

// Guard pages catch one element too far, on either side.
// DEFINE: %{read} = nsa-run %s --function read --guard-pages --input 3xi8=5,6,7
// RUN: %{read} --input index=2 --expect i8=7
// RUN: not %{read} --input index=3 2>&1 | FileCheck %s --check-prefix=GUARD
// RUN: not %{read} --input index=-1 2>&1 | FileCheck %s --check-prefix=GUARD
// GUARD: error: while running the function: invalid memory access
func.func @read(%x: tensor<?xi8>, %index: index) -> i8 {
  %buffer = bufferization.to_buffer %x read_only : tensor<?xi8> to memref<?xi8>
  %start = memref.extract_aligned_pointer_as_index %buffer : memref<?xi8> -> index
  %sum = arith.addi %start, %index : index
  %address = arith.index_cast %sum : index to i64
  %pointer = llvm.inttoptr %address : i64 to !llvm.ptr
  %0 = llvm.load %pointer : !llvm.ptr -> i8
  return %0 : i8
}

// RUN: not nsa-run %s --function leak --guard-pages 2>&1 | FileCheck %s --check-prefix=LEAK
// LEAK: error: the compiled code leaked 1 of its blocks
llvm.func @aligned_alloc(i64, i64) -> !llvm.ptr
func.func @leak() -> i64 {
  %size = arith.constant 64 : i64
  // The pipeline would free the block of a direct call.
  %allocate = llvm.mlir.addressof @aligned_alloc : !llvm.ptr
  %block = llvm.call %allocate(%size, %size) : !llvm.ptr, (i64, i64) -> !llvm.ptr
  %address = llvm.ptrtoint %block : !llvm.ptr to i64
  return %address : i64
}

// RUN: nsa-run %s --function fresh --guard-pages --expect 100xf32=nan
func.func @fresh() -> tensor<100xf32> {
  %0 = tensor.empty() : tensor<100xf32>
  return %0 : tensor<100xf32>
}
