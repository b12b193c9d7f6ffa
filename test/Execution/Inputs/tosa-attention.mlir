// Attention of each token to compressed keys and values, in 2 heads of size 8,
// and the gradient of a GELU layer behind it. As an importer leaves it, most
// sizes and some ranks are unknown.

!any = tensor<*xf32>
!t = tensor<?x?x?xf32>
!tokens = tensor<1x?x12xf32>
!projection = tensor<1x12x16xf32>
!zero = tensor<1xf32>

func.func @main(%x: !tokens, %wq: !projection, %wk: !projection, %wv: !projection,
                %pool_k: tensor<8x2xf32>, %pool_v: tensor<8x2xf32>, %ends: tensor<?xi64>,
                %up: tensor<1x16x20xf32>, %down: tensor<1x20x12xf32>, %dy: !tokens)
    -> (!any, !any) {
  %zp = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %scale = "tosa.const"() <{values = dense<0.25> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %split = tosa.const_shape {values = dense<[-1, 2, 8]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %join = tosa.const_shape {values = dense<[1, -1, 16]> : tensor<3xindex>} : () -> !tosa.shape<3>

  %q_flat = tosa.matmul %x, %wq, %zp, %zp : (!tokens, !projection, !zero, !zero) -> !t
  %q_split = tosa.reshape %q_flat, %split : (!t, !tosa.shape<3>) -> !t
  %q = tosa.transpose %q_split {perms = array<i32: 1, 0, 2>} : (!t) -> !t

  %k_flat = tosa.matmul %x, %wk, %zp, %zp : (!tokens, !projection, !zero, !zero) -> !t
  %k_split = tosa.reshape %k_flat, %split : (!t, !tosa.shape<3>) -> !t
  %k_short = nsa.compress %k_split, %pool_k, %ends block_size(8) stride(4)
      : (!t, tensor<8x2xf32>, tensor<?xi64>) -> !any
  %k = tosa.transpose %k_short {perms = array<i32: 1, 2, 0>} : (!any) -> !t

  %v_flat = tosa.matmul %x, %wv, %zp, %zp : (!tokens, !projection, !zero, !zero) -> !t
  %v_split = tosa.reshape %v_flat, %split : (!t, !tosa.shape<3>) -> !t
  %v_short = nsa.compress %v_split, %pool_v, %ends block_size(8) stride(4)
      : (!t, tensor<8x2xf32>, tensor<?xi64>) -> !any
  %v = tosa.transpose %v_short {perms = array<i32: 1, 0, 2>} : (!any) -> !t

  %dots = tosa.matmul %q, %k, %zp, %zp : (!t, !t, !zero, !zero) -> !t
  %scores = tosa.mul %dots, %scale, %shift : (!t, tensor<1x1x1xf32>, tensor<1xi8>) -> !any
  %best = tosa.reduce_max %scores {axis = 2 : i32} : (!any) -> !any
  %centred = tosa.sub %scores, %best : (!any, !any) -> !any
  %powers = tosa.exp %centred : (!any) -> !any
  %total = tosa.reduce_sum %powers {axis = 2 : i32} : (!any) -> !any
  %inverse = tosa.reciprocal %total : (!any) -> !any
  %shares = tosa.mul %powers, %inverse, %shift : (!any, !any, tensor<1xi8>) -> !t
  %heads = tosa.matmul %shares, %v, %zp, %zp : (!t, !t, !zero, !zero) -> !t
  %by_token = tosa.transpose %heads {perms = array<i32: 1, 0, 2>} : (!t) -> !t
  %attended = tosa.reshape %by_token, %join : (!t, !tosa.shape<3>) -> !t

  %hidden = tosa.matmul %attended, %up, %zp, %zp : (!t, tensor<1x16x20xf32>, !zero, !zero) -> !t
  %down_t = tosa.transpose %down {perms = array<i32: 0, 2, 1>} : (tensor<1x20x12xf32>) -> !t
  %d_gelu = tosa.matmul %dy, %down_t, %zp, %zp : (!tokens, !t, !zero, !zero) -> !t
  %d_hidden = nsa.gelu_grad_v2 %d_gelu, %hidden : (!t, !t) -> !t
  %up_t = tosa.transpose %up {perms = array<i32: 0, 2, 1>} : (tensor<1x16x20xf32>) -> !t
  %d_attended = tosa.matmul %d_hidden, %up_t, %zp, %zp : (!t, !t, !zero, !zero) -> !t

  %forward = tensor.cast %attended : !t to !any
  %backward = tensor.cast %d_attended : !t to !any
  return %forward, %backward : !any, !any
}
