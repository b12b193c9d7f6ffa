// A declaration gives an entry the rank that it needs.
// RUN: nsa-run %s --dynamic --input 2x4xf32=1 --expect 2x4xf32=2
// RUN: not nsa-run %s --dynamic --input 2x5xf32=1 2>&1 | FileCheck %s
// RUN: not nsa-run %s --dynamic --input 8xf32=1 2>&1 | FileCheck %s --check-prefix=RANK
// CHECK: expected dimension 1 of argument #0 to be 4 (2 * T), but found 5
// RANK: error: {{.*}}rank

func.func @main(%x: tensor<*xf32> {nsa.sizes = "T, 2 * T"}) -> tensor<*xf32> {
  %y = arith.addf %x, %x : tensor<*xf32>
  return %y : tensor<*xf32>
}
