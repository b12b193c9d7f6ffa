// Two sequences, of 4 and 3 tokens, give two windows and one: none crosses a
// sequence's end.
//
// $ nsa-run examples/compress.mlir --input 7x1x1xf32=1,2,3,4,5,6,7 \
//     --input 2x1xf32=1,10 --input 2xi64=4,7 --expect 3x1x1xf32=21,43,65
func.func @main(%x: tensor<?x?x?xf32>, %w: tensor<2x?xf32>, %ends: tensor<?xi64>)
    -> tensor<?x?x?xf32> {
  %y = nsa.compress %x, %w, %ends block_size(2) stride(2)
      : (tensor<?x?x?xf32>, tensor<2x?xf32>, tensor<?xi64>) -> tensor<?x?x?xf32>
  return %y : tensor<?x?x?xf32>
}
