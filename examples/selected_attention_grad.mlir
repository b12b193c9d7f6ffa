// All four tokens select the block that holds token 0, so its value gets all of
// the gradient. A softmax of one key is constant, so q and k get none.
//
// $ nsa-run examples/selected_attention_grad.mlir --input 4x1x1xf32=1 \
//     --input 4x1x1xf32=0 --input 4x1x1xf32=1 --input 4x1x1xf32=1,2,3,4 \
//     --input 4x1x1xi32=0 \
//     --expect 4x1x1xf32=0 --expect 4x1x1xf32=0 --expect 4x1x1xf32=4,0,0,0
!rows = tensor<?x?x?xf32>
func.func @main(%dy: !rows, %q: !rows, %k: !rows, %v: !rows, %blocks: tensor<?x?x?xi32>)
    -> (!rows, !rows, !rows) {
  %out, %lse = nsa.selected_attention %q, %k, %v, %blocks select_size(1)
      : (!rows, !rows, !rows, tensor<?x?x?xi32>) -> (!rows, tensor<?x?xf32>)
  %dq, %dk, %dv = nsa.selected_attention_grad %dy, %q, %k, %v, %out, %lse, %blocks
      select_size(1)
      : (!rows, !rows, !rows, !rows, !rows, tensor<?x?xf32>, tensor<?x?x?xi32>)
      -> (!rows, !rows, !rows)
  return %dq, %dk, %dv : !rows, !rows, !rows
}
