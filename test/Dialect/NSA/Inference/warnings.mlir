// RUN: %check_inference

// The path that fails adds nothing to the function's result.
// CHECK-LABEL: @guarded_by_size
// CHECK-SAME: -> tensor<3x2xf32>
// CHECK: scf.if {{.*}} -> (tensor<?x2xf32>)
// CHECK: nsa.gelu_grad_v2 {{.*}} : (tensor<4x2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
// expected-note @+1 {{size 3 of tensor<3x2xf32> comes from argument #0 of @guarded_by_size}}
func.func @guarded_by_size(%input: tensor<3x2xf32>, %has_four_rows: i1) -> tensor<?x2xf32> {
  %x = tensor.cast %input : tensor<3x2xf32> to tensor<?x2xf32>
  // expected-note @+1 {{this is only a warning, since the op may never run under this 'scf.if'}}
  %0 = scf.if %has_four_rows -> tensor<?x2xf32> {
    // expected-note @+1 {{size 4 of tensor<4x2xf32> comes from this 'arith.constant'}}
    %dy = arith.constant dense<1.0> : tensor<4x2xf32>
    // expected-warning @+1 {{dimension 0 of 'dy' is 4 and dimension 0 of 'x' is 3}}
    %1 = nsa.gelu_grad_v2 %dy, %x : (tensor<4x2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
    scf.yield %1 : tensor<?x2xf32>
  } else {
    scf.yield %x : tensor<?x2xf32>
  }
  return %0 : tensor<?x2xf32>
}

// -----

// The code after a faulty op gets ranks for its lowering, and no second warning.
// CHECK-LABEL: @guarded_by_rank
// CHECK-SAME: -> tensor<3xf32>
// CHECK: %[[FIRST:.*]] = nsa.fill_diagonal_v2 {{.*}} : (tensor<*xf32>, tensor<f32>) -> tensor<?xf32>
// CHECK-NEXT: %[[OLD:.*]] = tensor.cast %[[FIRST]]
// CHECK-NEXT: nsa.fill_diagonal_v2 %[[OLD]]
// expected-note @+1 {{rank 1 of tensor<3xf32> comes from argument #0}}
func.func @guarded_by_rank(%input: tensor<3xf32>, %value: tensor<f32>, %is_matrix: i1) -> tensor<*xf32> {
  %x = tensor.cast %input : tensor<3xf32> to tensor<*xf32>
  // expected-note @+1 {{only a warning}}
  %0 = scf.if %is_matrix -> tensor<*xf32> {
    // expected-warning @+1 {{expected 'x' to have rank 2 or more, but found rank 1}}
    %1 = nsa.fill_diagonal_v2 %x, %value : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
    %2 = nsa.fill_diagonal_v2 %1, %value : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
    scf.yield %2 : tensor<*xf32>
  } else {
    scf.yield %x : tensor<*xf32>
  }
  return %0 : tensor<*xf32>
}

// -----

// CHECK-LABEL: @called_from_loop
func.func @called_from_loop(%feeds: tensor<?x2xf32>, %n: index) {
  // expected-note @+1 {{the constant list comes from this 'arith.constant'}}
  %times = arith.constant dense<[3, -2, 2]> : tensor<3xi32>
  // expected-note @+1 {{may never run under this 'scf.for'}}
  scf.for %i = %n to %n step %n {
    // expected-note @+1 {{the constant list is passed here as argument #1 of @repeat}}
    %0 = func.call @repeat(%feeds, %times) : (tensor<?x2xf32>, tensor<3xi32>) -> tensor<*xf32>
  }
  return
}

// CHECK: func.func private @repeat({{.*}}) -> tensor<?x?xf32>
func.func private @repeat(%feeds: tensor<?x2xf32>, %times: tensor<3xi32>) -> tensor<*xf32> {
  // expected-warning @+1 {{expected entry 1 of 'times' to be at least 0, but found the negative value -2}}
  %0 = nsa.feeds_repeat %feeds, %times output_size(4) : (tensor<?x2xf32>, tensor<3xi32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

// CHECK-LABEL: @conditional_block
// CHECK: tensor.cast %{{.*}} : tensor<?xf32> to tensor<4xf32>
// expected-note @+1 {{comes from argument #0}}
func.func @conditional_block(%input: tensor<3xf32>, %flag: i1) {
  %x = tensor.cast %input : tensor<3xf32> to tensor<?xf32>
  // expected-note @+1 {{may never run under this 'cf.cond_br'}}
  cf.cond_br %flag, ^rare, ^exit
^rare:
  // expected-warning @+1 {{size 3 against 4 in dimension 0}}
  %0 = tensor.cast %x : tensor<?xf32> to tensor<4xf32>
  cf.br ^exit
^exit:
  return
}

// -----

// CHECK-LABEL: @nobody_calls
// expected-note @+2 {{comes from argument #0}}
// expected-note @+1 {{the function may never be called}}
func.func private @nobody_calls(%input: tensor<3xf32>) {
  %x = tensor.cast %input : tensor<3xf32> to tensor<?xf32>
  // expected-warning @+1 {{size 3 against 4 in dimension 0}}
  %0 = tensor.cast %x : tensor<?xf32> to tensor<4xf32>
  return
}

// -----

// The op fails on the loop's first type, but not on every one.
// CHECK-LABEL: @fits_in_a_later_iteration
// CHECK-SAME: -> tensor<?x2xf32>
func.func @fits_in_a_later_iteration(%input: tensor<3x2xf32>, %dy: tensor<4x2xf32>, %times: tensor<?xi32>, %n: index, %flag: i1) -> tensor<*xf32> {
  %x = tensor.cast %input : tensor<3x2xf32> to tensor<*xf32>
  %0 = scf.for %i = %n to %n step %n iter_args(%carried = %x) -> tensor<*xf32> {
    %1 = scf.if %flag -> tensor<*xf32> {
      // CHECK: nsa.gelu_grad_v2 {{.*}} : (tensor<4x2xf32>, tensor<?x2xf32>) -> tensor<4x2xf32>
      %2 = nsa.gelu_grad_v2 %dy, %carried : (tensor<4x2xf32>, tensor<*xf32>) -> tensor<*xf32>
      scf.yield %2 : tensor<*xf32>
    } else {
      %2 = nsa.feeds_repeat %carried, %times output_size(4) : (tensor<*xf32>, tensor<?xi32>) -> tensor<*xf32>
      scf.yield %2 : tensor<*xf32>
    }
    scf.yield %1 : tensor<*xf32>
  }
  return %0 : tensor<*xf32>
}
