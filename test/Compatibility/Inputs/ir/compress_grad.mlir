// Both gradients of two windows that share a token. The last token is in no
// window, so its gradient is 0.
//
// $ nsa-run examples/compress_grad.mlir --input 2x1x1xf32=1,2 \
//     --input 6x1x1xf32=1,2,3,4,5,6 --input 3x1xf32=1,10,100 \
//     --expect 6x1x1xf32=1,10,102,20,200,0 --expect 3x1xf32=7,10,13
func.func @main(%dy: tensor<?x?x?xf32>, %x: tensor<?x?x?xf32>, %w: tensor<3x?xf32>)
    -> (tensor<?x?x?xf32>, tensor<3x?xf32>) {
  %dx, %dw = nsa.compress_grad %dy, %x, %w block_size(3) stride(2)
      : (tensor<?x?x?xf32>, tensor<?x?x?xf32>, tensor<3x?xf32>)
      -> (tensor<?x?x?xf32>, tensor<3x?xf32>)
  return %dx, %dw : tensor<?x?x?xf32>, tensor<3x?xf32>
}
