// With q = 0, a token gets the mean of its own value and the one before. No
// window reaches from the second sequence back into the first.
//
// $ nsa-run examples/window_attention.mlir --input 5x1x1xf32=0 \
//     --input 5x1x1xf32=1 --input 5x1x1xf32=1,2,4,10,20 --input 2xi64=3,5 \
//     --expect 5x1x1xf32=1,1.5,3,10,15
!rows = tensor<?x?x?xf32>
func.func @main(%q: !rows, %k: !rows, %v: !rows, %ends: tensor<?xi64>) -> !rows {
  %out, %lse = nsa.window_attention %q, %k, %v, %ends window(2)
      : (!rows, !rows, !rows, tensor<?xi64>) -> (!rows, tensor<?x?xf32>)
  return %out : !rows
}
