// Shapes flow from an nsa op into the host's op, and on into the next nsa op.
//
// $ host-opt shapes.mlir --nsa-infer-shapes
func.func @main(%feeds: tensor<3x8xf32>, %times: tensor<3xi32>, %dy: tensor<f32>)
    -> tensor<*xf32> {
  %rows = nsa.feeds_repeat %feeds, %times output_size(5)
      : (tensor<3x8xf32>, tensor<3xi32>) -> tensor<*xf32>
  %columns = host.reverse_axes %rows : tensor<*xf32> -> tensor<*xf32>
  %dx = nsa.gelu_grad_v2 %dy, %columns : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
  return %dx : tensor<*xf32>
}
