// RUN: nsa-opt %s --nsa-emit-checks | FileCheck %s

!m = tensor<?x?xf32>
!c = tensor<?x?x?xf32>
!lens = tensor<?xi64>

// The second op has no loop of its own, and both get their rows from one.
// CHECK-LABEL: @shared
// CHECK: %[[SCAN:.*]]:2 = scf.for
// CHECK: nsa.with_rows %arg2, %[[SCAN]]#1
// CHECK-NEXT: nsa.compress {{.*}}nsa.proven
// CHECK-NOT: {{scf.for|nsa.check}}
// CHECK: nsa.with_rows %arg2, %[[SCAN]]#1
// CHECK-NEXT: nsa.compress
// CHECK-NEXT: nsa.gelu_grad_v2 {{.*}}nsa.equal_sizes = array<i32: 0, 1, 2, 0, 1, 2>
func.func @shared(%x: !c, %w: !m, %lens: !lens) -> !c {
  %k = nsa.compress %x, %w, %lens block_size(4) stride(2) : (!c, !m, !lens) -> !c
  %v = nsa.compress %x, %w, %lens block_size(4) stride(2) : (!c, !m, !lens) -> !c
  %y = nsa.gelu_grad_v2 %k, %v : (!c, !c) -> !c
  return %y : !c
}

// A check reads no result, which would keep that from fusing.
// CHECK-LABEL: @fusible
// CHECK: %[[SUM:.*]] = arith.addf
// CHECK-NOT: tensor.dim %[[SUM]]
// CHECK: nsa.check {{.*}}'arith.mulf'
func.func @fusible(%a: !m, %b: !m, %c: !m) -> !m {
  %sum = arith.addf %a, %b : !m
  %product = arith.mulf %sum, %c : !m
  return %product : !m
}

// The emitted code sees a size that the type does not show.
// CHECK-LABEL: @sure_to_fail
// CHECK: nsa.check %false, "'nsa.compress' op expected dimension 0 of 'w' to be 4 (block_size), but found 3"
// CHECK-NOT: nsa.with_rows
func.func @sure_to_fail(%x: !c, %known: tensor<3x1xf32>, %lens: !lens, %flag: i1) {
  %w = tensor.cast %known : tensor<3x1xf32> to !m
  scf.if %flag {
    %k = nsa.compress %x, %w, %lens block_size(4) stride(2) : (!c, !m, !lens) -> !c
  }
  return
}

// An op with an unranked operand is left to its lowering.
// CHECK-LABEL: @unranked
// CHECK-NEXT: nsa.gelu_grad_v2
// CHECK-NEXT: nsa.compress_with_cache
// CHECK-NEXT: return
func.func @unranked(%any: tensor<*xf32>, %pool: tensor<?x8x1x4xf32>, %w: !m, %lens: !lens, %pages: tensor<?x?xi32>) {
  %y = nsa.gelu_grad_v2 %any, %any : (tensor<*xf32>, tensor<*xf32>) -> tensor<4xf32>
  %z = nsa.compress_with_cache %pool, %w, %any, %lens, %lens pages(%pages) block_size(4) stride(2)
      : (tensor<?x8x1x4xf32>, !m, tensor<*xf32>, !lens, !lens, tensor<?x?xi32>) -> tensor<*xf32>
  return
}

// CHECK-LABEL: func private @external(tensor<?xf32>){{$}}
// CHECK: nsa.check {{.*}}expected T <= 8, but found T = {}
// CHECK-NEXT: call @external
func.func private @external(tensor<?xf32> {nsa.sizes = "T"}) attributes {nsa.assume = ["T <= 8"]}
func.func @calls_external(%x: tensor<?xf32>) {
  call @external(%x) : (tensor<?xf32>) -> ()
  return
}
