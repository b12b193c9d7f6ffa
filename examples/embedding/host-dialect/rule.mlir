// The one rule of host.pool serves each of these:
//
// $ host-opt rule.mlir --nsa-infer-shapes
// $ host-opt rule.mlir --resolve-ranked-shaped-type-result-dims
// $ host-opt rule.mlir --report-sizes -o /dev/null
// $ host-opt rule.mlir --nsa-emit-checks
func.func @main(%x: tensor<?x8xf32> {nsa.sizes = "T, _"}, %w: tensor<?xf32>)
    -> (tensor<?x?xf32>, index) {
  %y = host.pool %x, %w group(4) : (tensor<?x8xf32>, tensor<?xf32>) -> tensor<?x?xf32>
  %c0 = arith.constant 0 : index
  %groups = tensor.dim %y, %c0 : tensor<?x?xf32>
  return %y, %groups : tensor<?x?xf32>, index
}
