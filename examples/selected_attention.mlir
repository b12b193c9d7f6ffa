// With q = 0, a token gets the mean of the values that it sees: those of its
// blocks, up to itself. Token 2 lists only block 1, and token 3 lists both.
//
// $ nsa-run examples/selected_attention.mlir --input 4x1x1xf32=0 \
//     --input 4x1x1xf32=1 --input 4x1x1xf32=1,3,5,7 \
//     --input 4x1x2xi32=0,-1,0,1,1,-1,1,0 --expect 4x1x1xf32=1,2,5,4
!rows = tensor<?x?x?xf32>
func.func @main(%q: !rows, %k: !rows, %v: !rows, %blocks: tensor<?x?x?xi32>) -> !rows {
  %out, %lse = nsa.selected_attention %q, %k, %v, %blocks select_size(2)
      : (!rows, !rows, !rows, tensor<?x?x?xi32>) -> (!rows, tensor<?x?xf32>)
  return %out : !rows
}
