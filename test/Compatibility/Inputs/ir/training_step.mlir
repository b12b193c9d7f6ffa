// One training step of Native Sparse Attention's compression branch, on a batch
// of sequences of unequal length. No shape is given: inference finds them all.
//
//   %x         [tokens, heads, head size]  the keys of all sequences, end to end
//   %w         [32, heads]                 the weights of a window's tokens
//   %lens      [sequences]                 the length of each sequence
//   %upstream  [head size]                 the loss's gradient for gelu(%y)
func.func @main(%x: tensor<*xf32>, %w: tensor<*xf32>, %lens: tensor<*xi64>,
                %upstream: tensor<*xf32>)
    -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {
  %y = nsa.compress %x, %w, %lens block_size(32) stride(16) seq_len_type(lengths)
      : (tensor<*xf32>, tensor<*xf32>, tensor<*xi64>) -> tensor<*xf32>
  %dy = nsa.gelu_grad_v2 %upstream, %y
      : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %dx, %dw = nsa.compress_grad %dy, %x, %w, %lens
      block_size(32) stride(16) seq_len_type(lengths)
      : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xi64>)
      -> (tensor<*xf32>, tensor<*xf32>)
  return %y, %dx, %dw : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
}
