// RUN: split-file %s %t
// DEFINE: %{run} = nsa-run %t/valid.mlir --input=2x2xi32=1,2,3,4 --input=i32=9

// Guard pages make an argument without the mark read-only, and report leaks.
// DEFINE: %{fill} = %{run} --function=fill --expect=2x2xi32=9,2,3,9
// RUN: %{fill}
// RUN: %{fill} --dynamic --guard-pages --repeat=2
// RUN: %{run} --function=caller --guard-pages --expect=2x2xi32=9,2,3,9 --expect=2x2xi32=1,2,3,4

// The results are those of the first call, whatever later ones do to the argument.
// DEFINE: %{count} = %{run} --function=count --expect=2x2xi32=10,2,3,4
// RUN: %{count} --repeat=3 | FileCheck %s
// RUN: %{count} --repeat=3 --guard-pages | FileCheck %s
// CHECK: median_ms:

// A part of the argument, and the same value twice.
// DEFINE: %{parts} = %{run} --function=parts --expect=2xi32=9,2 --expect=2xi32=3,9 \
// DEFINE:   --expect=2x2xi32=9,2,3,9 --expect=2x2xi32=9,2,3,9
// RUN: %{parts} --repeat=2
// RUN: %{parts} --guard-pages

// RUN: nsa-opt %t/invalid.mlir --split-input-file --verify-diagnostics

// The same module runs on a chip.
// RUN: %{fill} --target=ascend950 --repeat=2

//--- valid.mlir
!m = tensor<?x?xi32>
!v = tensor<i32>

func.func @fill(%x: !m {nsa.donated}, %v: !v) -> !m {
  %y = nsa.fill_diagonal_v2 %x, %v : (!m, !v) -> !m
  return %y : !m
}

func.func @caller(%x: !m, %v: !v) -> (!m, !m) {
  %y = call @fill(%x, %v) : (!m, !v) -> !m
  return %y, %x : !m, !m
}

func.func @count(%x: !m {nsa.donated}, %step: i32) -> !m {
  %c0 = arith.constant 0 : index
  %old = tensor.extract %x[%c0, %c0] : !m
  %new = arith.addi %old, %step : i32
  %y = tensor.insert %new into %x[%c0, %c0] : !m
  return %y : !m
}

func.func @parts(%x: !m {nsa.donated}, %v: !v) -> (tensor<2xi32>, tensor<2xi32>, !m, !m) {
  %y = nsa.fill_diagonal_v2 %x, %v : (!m, !v) -> !m
  %top = tensor.extract_slice %y[0, 0] [1, 2] [1, 1] : !m to tensor<2xi32>
  %bottom = tensor.extract_slice %y[1, 0] [1, 2] [1, 1] : !m to tensor<2xi32>
  return %top, %bottom, %y, %y : tensor<2xi32>, tensor<2xi32>, !m, !m
}

//--- invalid.mlir
// expected-error @below {{expected 'nsa.donated' to have no value and to be on a tensor, but found it on argument #1}}
func.func private @scalar(tensor<2xf32> {nsa.donated}, f32 {nsa.donated})

// -----

// expected-error @below {{expected 'nsa.donated' to have no value}}
func.func private @value(tensor<2xf32> {nsa.donated = false})

// -----

// expected-error @below {{nsa.donated}}
func.func private @result(tensor<2xf32>) -> (tensor<2xf32> {nsa.donated})

// -----

// expected-error @below {{nsa.donated}}
func.func private @function(tensor<2xf32>) attributes {nsa.donated}
