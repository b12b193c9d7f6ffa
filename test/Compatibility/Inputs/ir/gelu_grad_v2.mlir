// dy * gelu'(x), with a column of dy broadcast against a row of x.
//
// $ nsa-run examples/gelu_grad_v2.mlir --input 2x1xf32=1,4 \
//     --input 3xf32=-inf,0,inf --expect 2x3xf32=0,0.5,1,0,2,4
func.func @main(%dy: tensor<*xf32>, %x: tensor<*xf32>) -> tensor<*xf32> {
  %dx = nsa.gelu_grad_v2 %dy, %x approximate(tanh)
      : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %dx : tensor<*xf32>
}
