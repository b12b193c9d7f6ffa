// The first row twice, the second never, the third once, then a row of zeros.
//
// $ nsa-run examples/feeds_repeat.mlir --input 3x2xf32=1,2,3,4,5,6 \
//     --input 3xi32=2,0,1 --expect 4x2xf32=1,2,1,2,5,6,0,0
func.func @main(%feeds: tensor<?x?xf32>, %times: tensor<?xi32>) -> tensor<?x?xf32> {
  %y = nsa.feeds_repeat %feeds, %times output_size(4)
      : (tensor<?x?xf32>, tensor<?xi32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}
