// Four tokens have two windows. Token 0 sees none, and token 3 sees both, of
// which the first has by far the larger logit. Each token chooses its own block
// and the best of the others; a tie goes to the lower block.
//
// $ nsa-run examples/compress_attention.mlir --input 4x1x1xf32=1 \
//     --input 2x1x1xf32=50,2 --input 2x1x1xf32=3,7 --expect 4x1x1xf32=0,3,3,3 \
//     --expect 4x1xf32=-inf,50,50,50 --expect 4x1x2xi32=0,-1,0,1,0,2,0,3
!rows = tensor<?x?x?xf32>
func.func @main(%q: !rows, %k: !rows, %v: !rows)
    -> (!rows, tensor<?x?xf32>, tensor<?x?x2xi32>) {
  %out, %lse, %blocks = nsa.compress_attention %q, %k, %v
      block_size(2) stride(2) select_size(1) select_count(2) keep_first(0) keep_last(1)
      : (!rows, !rows, !rows) -> (!rows, tensor<?x?xf32>, tensor<?x?x2xi32>)
  return %out, %lse, %blocks : !rows, tensor<?x?xf32>, tensor<?x?x2xi32>
}
