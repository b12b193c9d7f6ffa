// The gradients of attention over two windows with equal keys. Tokens 1 and 2
// see only the first window, and token 3 gives each half of its weight.
//
// $ nsa-run examples/compress_attention_grad.mlir --input 4x1x1xf32=1 \
//     --input 4x1x1xf32=1 --input 2x1x1xf32=0 --input 2x1x1xf32=3,7 \
//     --expect 4x1x1xf32=0 --expect 2x1x1xf32=-1,1 --expect 2x1x1xf32=2.5,0.5
!rows = tensor<?x?x?xf32>
func.func @main(%dy: !rows, %q: !rows, %k: !rows, %v: !rows) -> (!rows, !rows, !rows) {
  %out, %lse, %blocks = nsa.compress_attention %q, %k, %v
      block_size(2) stride(2) select_size(2) select_count(3)
      : (!rows, !rows, !rows) -> (!rows, tensor<?x?xf32>, tensor<?x?x3xi32>)
  %dq, %dk, %dv = nsa.compress_attention_grad %dy, %q, %k, %v, %out, %lse
      block_size(2) stride(2)
      : (!rows, !rows, !rows, !rows, !rows, tensor<?x?xf32>) -> (!rows, !rows, !rows)
  return %dq, %dk, %dv : !rows, !rows, !rows
}
