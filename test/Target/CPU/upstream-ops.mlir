// DEFINE: %{run} = nsa-run %s --dynamic --guard-pages --function

// RUN: %{run} softmax --input 2x2xf32=0,0,0,1.0986123 --expect 2x2xf32=0.5,0.5,0.25,0.75
func.func @softmax(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = linalg.softmax dimension(1) ins(%x : tensor<?x?xf32>) outs(%x : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// RUN: %{run} iota --input index=11 --expect 11xi32=0,1,2,3,4,5,6,7,8,9,10
// RUN: not %{run} iota --input index=-1 2>&1 | FileCheck %s --check-prefix=NEGATIVE
// NEGATIVE: expected a size of at least 0, but found -1
func.func @iota(%count: index) -> tensor<?xi32> {
  %y = tensor.generate %count {
  ^body(%i: index):
    %element = arith.index_cast %i : index to i32
    tensor.yield %element : i32
  } : tensor<?xi32>
  return %y : tensor<?xi32>
}

// The first is a tie between two bf16 values; the second is one only in f32.
// RUN: %{run} round --input 2xf64=1.00390625,1.00390625001 --expect 2xbf16=1,1.0078125 --rtol 0 --atol 0
func.func @round(%x: tensor<?xf64>) -> tensor<?xbf16> {
  %y = arith.truncf %x : tensor<?xf64> to tensor<?xbf16>
  return %y : tensor<?xbf16>
}

// RUN: %{run} square --input 4xf32=1,2,3,4 --input index=2 --expect 2x2xf32=1,2,3,4
// RUN: not %{run} square --input 4xf32=1 --input index=3 2>&1 | FileCheck %s --check-prefix=COUNT
// RUN: not %{run} square --input 0xf32=1 --input index=4294967296 2>&1 | FileCheck %s --check-prefix=WRAP
// COUNT: upstream-ops.mlir:[[@LINE+3]]:8: error: {{.*}} expected new sizes with 4 elements, but found 9
// WRAP: 4294967296 times 4294967296 overflows
func.func @square(%x: tensor<?xf32>, %side: index) -> tensor<?x?xf32> {
  %y = tensor.expand_shape %x [[0, 1]] output_shape [%side, %side] : tensor<?xf32> into tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// RUN: not %{run} concat --input 2x3xf32=1 --input 3x2xf32=1 2>&1 | FileCheck %s --check-prefix=CONCAT
// CONCAT: 'tensor.concat' op expected dimension 0 of operand #1 to be 2, but found 3
func.func @concat(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = tensor.concat dim(1) %a, %b : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// RUN: %{run} divide --input 2xi32=6,-7 --input 2xi32=3,2 --expect 2xi32=2,-3
// RUN: not %{run} divide --input 2xi32=6 --input 2xi32=1,0 2>&1 | FileCheck %s --check-prefix=ZERO
// RUN: not %{run} divide --input 1xi32=-2147483648 --input 1xi32=-1 2>&1 | FileCheck %s --check-prefix=LOWEST
// RUN: not %{run} divide --input 2xi32=6 --input 3xi32=1 2>&1 | FileCheck %s --check-prefix=SHAPES
// ZERO: 'arith.divsi' op divides by zero
// LOWEST: divides the lowest integer by -1
// SHAPES: expected dimension 0 of operand #1 to be 2, but found 3
func.func @divide(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %y = arith.divsi %a, %b : tensor<?xi32>
  return %y : tensor<?xi32>
}

// Sizes that conflict do no harm in a branch that is not taken.
// RUN: %{run} guarded --input 4xf32=1 --input 2xf32=1 --input i1=0 --expect 4xf32=1
// RUN: not %{run} guarded --input 4xf32=1 --input 2xf32=1 --input i1=1 2>&1 | FileCheck %s --check-prefix=TAKEN
// TAKEN: error: 'arith.addf' op expected dimension 0 of operand #1 to be 4, but found 2
func.func @guarded(%x: tensor<4xf32>, %y: tensor<2xf32>, %adds: i1) -> tensor<?xf32> {
  %a = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %b = tensor.cast %y : tensor<2xf32> to tensor<?xf32>
  %result = scf.if %adds -> tensor<?xf32> {
    %sum = arith.addf %a, %b : tensor<?xf32>
    scf.yield %sum : tensor<?xf32>
  } else {
    scf.yield %a : tensor<?xf32>
  }
  return %result : tensor<?xf32>
}

// An empty slice may start at the end of its buffer.
// RUN: %{run} concat --input 2x3xf32=1 --input 2x0xf32=2 --expect 2x3xf32=1
// RUN: %{run} concat --input 0x3xf32=1 --input 0x1xf32=2 --expect 0x4xf32=1
// RUN: %{run} pad --input 2x0xf32=1 --expect 2x1xf32=5
func.func @pad(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %five = arith.constant 5.0 : f32
  %y = tensor.pad %x low[0, 1] high[0, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %five : f32
  } : tensor<?x?xf32> to tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// RUN: %{run} first_row --input 2x0xf32=1 --expect 1x0xf32=1
func.func @first_row(%x: tensor<?x?xf32>) -> tensor<1x?xf32> {
  %one = arith.constant 1 : index
  %columns = tensor.dim %x, %one : tensor<?x?xf32>
  %y = tensor.extract_slice %x[0, 0] [1, %columns] [1, 1] : tensor<?x?xf32> to tensor<1x?xf32>
  return %y : tensor<1x?xf32>
}
