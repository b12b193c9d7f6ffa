// In a tall matrix, `wrap` starts the diagonal again after one untouched row.
//
// $ nsa-run examples/fill_diagonal_v2.mlir --input 5x2xi32=0 --input i32=7 \
//     --expect 5x2xi32=7,0,0,7,0,0,7,0,0,7
func.func @main(%x: tensor<?x?xi32>, %value: tensor<i32>) -> tensor<?x?xi32> {
  %y = nsa.fill_diagonal_v2 %x, %value wrap
      : (tensor<?x?xi32>, tensor<i32>) -> tensor<?x?xi32>
  return %y : tensor<?x?xi32>
}
