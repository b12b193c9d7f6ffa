// Pairs of neighbouring tokens, weighted and summed, within each sequence.
func.func @compress(%x: tensor<?x1x1xf32>, %w: tensor<2x1xf32>, %ends: tensor<?xi64>)
    -> tensor<?x1x1xf32> {
  %y = nsa.compress %x, %w, %ends block_size(2) stride(2)
      : (tensor<?x1x1xf32>, tensor<2x1xf32>, tensor<?xi64>) -> tensor<?x1x1xf32>
  return %y : tensor<?x1x1xf32>
}
