// TOSA and nsa ops in one function. Inference crosses both dialects, upstream's
// passes lower the TOSA ops to linalg, and nsa-run compiles what is left:
//
// $ nsa-opt examples/embedding/tosa.mlir --nsa-infer-shapes \
//     --tosa-to-linalg-pipeline | nsa-run - --input 2x3xf32=1,2,3,4,5,6 \
//     --input 1x3xf32=10,20,30 --input 2xi32=2,1
func.func @main(%x: tensor<2x3xf32>, %bias: tensor<1x3xf32>, %times: tensor<2xi32>)
    -> tensor<*xf32> {
  %shifted = tosa.add %x, %bias : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<*xf32>
  %rows = nsa.feeds_repeat %shifted, %times output_size(4)
      : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
  %sums = tosa.reduce_sum %rows {axis = 1 : i32} : (tensor<*xf32>) -> tensor<*xf32>
  return %sums : tensor<*xf32>
}
