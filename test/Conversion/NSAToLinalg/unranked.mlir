// RUN: nsa-opt %s --convert-nsa-to-linalg --split-input-file --verify-diagnostics

func.func @only_the_cause_is_reported(%x: tensor<*xf32>, %value: tensor<f32>) -> tensor<*xf32> {
  // expected-error-re @below {{operand #1 to be ranked{{.*}}run --nsa-infer-shapes first}}
  %dx = nsa.gelu_grad_v2 %value, %x : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
  %y = nsa.fill_diagonal_v2 %dx, %value : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @cast_only_hides_the_rank(%x: tensor<3xf32>) -> tensor<*xf32> {
  %any = tensor.cast %x : tensor<3xf32> to tensor<*xf32>
  %dx = nsa.gelu_grad_v2 %any, %any : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %dx : tensor<*xf32>
}
