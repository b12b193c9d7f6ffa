// The first sequence lies in pages 2 and 0. Its fourth token completes a window,
// whose sum goes to row 1 of the cache. The second sequence completes none.
//
// $ nsa-run examples/compress_with_cache.mlir --input 3x2x1x1xf32=3,4,5,0,1,2 \
//     --input 2x1xf32=1,10 --input 3x1x1xf32=21,0,0 --input 2xi32=1,2 \
//     --input 2xi64=4,1 --input 2x2xi32=2,0,1,-1 --expect 3x1x1xf32=21,43,0
!rows = tensor<?x?x?xf32>
func.func @main(%pool: tensor<?x?x?x?xf32>, %w: tensor<2x?xf32>, %cache: !rows,
                %slots: tensor<?xi32>, %lens: tensor<?xi64>, %table: tensor<?x?xi32>) -> !rows {
  %updated = nsa.compress_with_cache %pool, %w, %cache, %slots, %lens pages(%table)
      block_size(2) stride(2) seq_len_type(lengths)
      : (tensor<?x?x?x?xf32>, tensor<2x?xf32>, !rows, tensor<?xi32>, tensor<?xi64>,
         tensor<?x?xi32>) -> !rows
  return %updated : !rows
}
