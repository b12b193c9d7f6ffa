// nsa-translate reads a module that carries a schedule, and reports on its payload.
// RUN: nsa-translate --report-sizes %s | FileCheck %s --implicit-check-not=transform

// CHECK: result 0: [T]
func.func @main(%x: tensor<?xf32> {nsa.sizes = "T"}) -> tensor<?xf32> {
  return %x : tensor<?xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %found = transform.structured.match ops{["func.func"]} in %root
        : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
