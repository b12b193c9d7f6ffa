// The gradients of a window of two, with q = 0. Token 0 sees itself, and each
// other token gives half of its weight to itself and half to the one before.
//
// $ nsa-run examples/window_attention_grad.mlir --input 3x1x1xf32=1 \
//     --input 3x1x1xf32=0 --input 3x1x1xf32=0,4,8 --input 3x1x1xf32=1,2,4 \
//     --expect 3x1x1xf32=0,1,2 --expect 3x1x1xf32=0 --expect 3x1x1xf32=1.5,1,0.5
!rows = tensor<?x?x?xf32>
func.func @main(%dy: !rows, %q: !rows, %k: !rows, %v: !rows) -> (!rows, !rows, !rows) {
  %out, %lse = nsa.window_attention %q, %k, %v window(2)
      : (!rows, !rows, !rows) -> (!rows, tensor<?x?xf32>)
  %dq, %dk, %dv = nsa.window_attention_grad %dy, %q, %k, %v, %out, %lse window(2)
      : (!rows, !rows, !rows, !rows, !rows, tensor<?x?xf32>) -> (!rows, !rows, !rows)
  return %dq, %dk, %dv : !rows, !rows, !rows
}
