// DEFINE: %{refine} = nsa-opt %s --nsa-refine-arguments

// RUN: %{refine}='function=main types=tensor<4x8xf32>,tensor<?x5xi64>,index' | FileCheck %s
// RUN: %{refine}='types={tensor<4x8xf32>, tensor<?x5xi64>, index}' | FileCheck %s
// RUN: %{refine}='types=tensor<4x8xf32>,tensor<?x5xi64>,index' --nsa-infer-shapes | FileCheck %s --check-prefix=INFERRED
// RUN: %{refine}='types=tensor<4x8xf32,[1,2]>,tensor<*xi64>,index' | FileCheck %s --check-prefix=ENCODED

// CHECK: func.func @main(%arg0: tensor<4x8xf32>, %arg1: tensor<2x5xi64> {host.name = "ids"}, %arg2: index) -> tensor<*xf32>
// CHECK-NEXT: %[[OLD:.*]] = tensor.cast %arg0 : tensor<4x8xf32> to tensor<*xf32>
// CHECK-NEXT: return %[[OLD]]
// INFERRED: func.func @main({{.*}}) -> tensor<4x8xf32>
// INFERRED-NEXT: return %arg0
// ENCODED: func.func @main(%arg0: tensor<4x8xf32, [1, 2]>, %arg1: tensor<2x?xi64>
func.func @main(%x: tensor<*xf32>, %ids: tensor<2x?xi64> {host.name = "ids"}, %n: index) -> tensor<*xf32> {
  return %x : tensor<*xf32>
}

// CHECK: func.func @caller
// CHECK-NEXT: %[[X:.*]] = tensor.cast %arg0 : tensor<*xf32> to tensor<4x8xf32>
// CHECK-NEXT: %[[IDS:.*]] = tensor.cast %arg1 : tensor<2x?xi64> to tensor<2x5xi64>
// CHECK-NEXT: call @main(%[[X]], %[[IDS]], %arg2)
func.func @caller(%x: tensor<*xf32>, %ids: tensor<2x?xi64>, %n: index) {
  %0 = call @main(%x, %ids, %n) : (tensor<*xf32>, tensor<2x?xi64>, index) -> tensor<*xf32>
  %address = constant @callback : (tensor<*xf32>) -> ()
  return
}

func.func private @callback(%x: tensor<*xf32>) {
  return
}

func.func private @external(tensor<*xf32>)

// RUN: sed s/@main/@model/ %s | sed 's/func @caller/func private @caller/' \
// RUN:   | nsa-opt --nsa-refine-arguments='types=tensor<4xf32>,tensor<*xi64>,index' | FileCheck %s --check-prefix=ONLY
// ONLY: func.func @model(%arg0: tensor<4xf32>

// RUN: nsa-opt %s --nsa-refine-arguments='types=tensor<4xf32>,tensor<*xi64>,index' \
// RUN:   | not nsa-opt --nsa-refine-arguments='types=tensor<5xf32>,tensor<*xi64>,index' 2>&1 | FileCheck %s --check-prefix=TWICE
// TWICE: error: expected a type compatible with 'tensor<4xf32>' for argument #0 of @main, but found 'tensor<5xf32>'

// RUN: not %{refine}='function=mian types=f32' 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: error: found no function @mian; the module defines @main, @caller, @callback{{$}}

// RUN: not %{refine}='types=tensor<4x8xf32>' 2>&1 | FileCheck %s --check-prefix=COUNT
// COUNT: error: expected 3 types, one for each argument of @main, but found 1

// RUN: not %{refine}='types=4x8xf32' 2>&1 | FileCheck %s --check-prefix=SYNTAX
// SYNTAX: error: expected 'types' to be a list such as tensor<4x8xf32>,tensor<?xi64>, but found '4x8xf32'

// RUN: not %{refine}='types=tensor<*xf32>,tensor<3x5xi64>,index' 2>&1 | FileCheck %s --check-prefix=SIZE
// SIZE: error: expected a type compatible with 'tensor<2x?xi64>' for argument #1 of @main, but found 'tensor<3x5xi64>'

// RUN: not %{refine}='types=tensor<4xf16>,tensor<2x5xi64>,index' 2>&1 | FileCheck %s --check-prefix=ELEMENT
// ELEMENT: error: expected a type compatible with 'tensor<*xf32>' for argument #0 of @main, but found 'tensor<4xf16>'

// RUN: not %{refine}='function=callback types=tensor<4xf32>' 2>&1 | FileCheck %s --check-prefix=ADDRESS
// ADDRESS: error: cannot sharpen the arguments of @callback, since 'func.constant' depends on its type

// RUN: not %{refine}='function=external types=tensor<4xf32>' 2>&1 | FileCheck %s --check-prefix=EXTERNAL
// EXTERNAL: error: cannot sharpen the arguments of @external, which has no body
