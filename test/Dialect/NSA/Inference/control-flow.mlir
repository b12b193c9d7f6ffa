// RUN: %check_inference

// CHECK-LABEL: @branches_keep_what_they_share
// CHECK-SAME: -> (tensor<2x3xf32>, tensor<?x3xf32>, tensor<*xf32>, tensor<?x3xf32>, tensor<?x3xf32>)
func.func @branches_keep_what_they_share(%flag: i1, %case: index, %a: tensor<2x3xf32>, %b: tensor<5x3xf32>, %c: tensor<3xf32>)
    -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {
  %0 = tensor.cast %a : tensor<2x3xf32> to tensor<*xf32>
  %1 = tensor.cast %b : tensor<5x3xf32> to tensor<*xf32>
  %2 = tensor.cast %c : tensor<3xf32> to tensor<*xf32>
  %if:3 = scf.if %flag -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {
    scf.yield %0, %0, %0 : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
  } else {
    scf.yield %0, %1, %2 : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
  }
  %switch = scf.index_switch %case -> tensor<*xf32>
  case 0 {
    scf.yield %0 : tensor<*xf32>
  }
  default {
    scf.yield %1 : tensor<*xf32>
  }
  %select = arith.select %flag, %0, %1 : tensor<*xf32>
  return %if#0, %if#1, %if#2, %switch, %select : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
}

// -----

// CHECK-LABEL: @for
// CHECK-SAME: -> (tensor<16x2x8xf32>, tensor<?x2x8xf32>)
// CHECK: nsa.gelu_grad_v2 {{.*}} -> tensor<16x2x8xf32>
// CHECK: nsa.compress {{.*}} : (tensor<?x2x8xf32>, tensor<2x2xf32>) -> tensor<?x2x8xf32>
func.func @for(%input: tensor<16x2x8xf32>, %w: tensor<2x2xf32>, %n: index) -> (tensor<*xf32>, tensor<*xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = tensor.cast %input : tensor<16x2x8xf32> to tensor<*xf32>
  %0:2 = scf.for %i = %c0 to %n step %c1 iter_args(%steady = %x, %shrinking = %x) -> (tensor<*xf32>, tensor<*xf32>) {
    %1 = nsa.gelu_grad_v2 %steady, %steady : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
    %2 = nsa.compress %shrinking, %w block_size(2) stride(2) : (tensor<*xf32>, tensor<2x2xf32>) -> tensor<*xf32>
    scf.yield %1, %2 : tensor<*xf32>, tensor<*xf32>
  }
  return %0#0, %0#1 : tensor<*xf32>, tensor<*xf32>
}

// -----

// A loop that knows its trip count hides edges, whose types must still match.
// CHECK-LABEL: @known_trip_counts
// CHECK-SAME: -> (tensor<?x3xf32>, tensor<?x3xf32>, tensor<?x3xf32>)
func.func @known_trip_counts(%a: tensor<2x3xf32>, %b: tensor<5x3xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = tensor.cast %a : tensor<2x3xf32> to tensor<*xf32>
  %1 = tensor.cast %b : tensor<5x3xf32> to tensor<*xf32>
  %never = scf.for %i = %c0 to %c0 step %c1 iter_args(%x = %0) -> tensor<*xf32> {
    scf.yield %1 : tensor<*xf32>
  }
  %once = scf.for %i = %c0 to %c1 step %c1 iter_args(%x = %0) -> tensor<*xf32> {
    scf.yield %1 : tensor<*xf32>
  }
  %affine = affine.for %i = 0 to 1 iter_args(%x = %0) -> tensor<*xf32> {
    affine.yield %1 : tensor<*xf32>
  }
  return %never, %once, %affine : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
}

// -----

// The two regions of a while loop carry types of their own.
// CHECK-LABEL: @while
// CHECK: scf.while {{.*}} : (tensor<?x3xf32>) -> tensor<9x3xf32>
func.func @while(%input: tensor<2x3xf32>, %times: tensor<?xi32>, %more: i1) -> tensor<*xf32> {
  %x = tensor.cast %input : tensor<2x3xf32> to tensor<*xf32>
  %0 = scf.while (%before = %x) : (tensor<*xf32>) -> tensor<*xf32> {
    %1 = nsa.feeds_repeat %before, %times output_size(9) : (tensor<*xf32>, tensor<?xi32>) -> tensor<*xf32>
    scf.condition(%more) %1 : tensor<*xf32>
  } do {
  ^bb0(%after: tensor<*xf32>):
    scf.yield %after : tensor<*xf32>
  }
  return %0 : tensor<*xf32>
}

// -----

// CHECK-LABEL: @blocks
// CHECK-SAME: -> tensor<?x3xf32>
// CHECK: ^bb1(%{{.*}}: tensor<2x3xf32>):
// CHECK: ^bb2(%{{.*}}: tensor<?x3xf32>, %{{.*}}: tensor<2x3xf32>):
func.func @blocks(%input: tensor<2x3xf32>, %times: tensor<?xi32>, %more: i1) -> tensor<*xf32> {
  %x = tensor.cast %input : tensor<2x3xf32> to tensor<*xf32>
  cf.br ^loop(%x, %x : tensor<*xf32>, tensor<*xf32>)
^exit(%last: tensor<*xf32>):
  cf.cond_br %more, ^first, ^second
^loop(%growing: tensor<*xf32>, %steady: tensor<*xf32>):
  %grown = nsa.feeds_repeat %growing, %times output_size(9) : (tensor<*xf32>, tensor<?xi32>) -> tensor<*xf32>
  cf.cond_br %more, ^loop(%grown, %steady : tensor<*xf32>, tensor<*xf32>), ^exit(%steady : tensor<*xf32>)
^first:
  return %last : tensor<*xf32>
^second:
  return %grown : tensor<*xf32>
}

// -----

// CHECK-LABEL: @constants_cross_joins
// CHECK-SAME: -> (tensor<3x2x8xf32>, tensor<?x2x8xf32>)
func.func @constants_cross_joins(%x: tensor<12x2x8xf32>, %w: tensor<4x2xf32>, %flag: i1) -> (tensor<*xf32>, tensor<*xf32>) {
  %ends = arith.constant dense<[5, 12]> : tensor<2xi64>
  %other = arith.constant dense<[6, 12]> : tensor<2xi64>
  %same, %differs = scf.if %flag -> (tensor<2xi64>, tensor<2xi64>) {
    scf.yield %ends, %ends : tensor<2xi64>, tensor<2xi64>
  } else {
    scf.yield %ends, %other : tensor<2xi64>, tensor<2xi64>
  }
  %0 = nsa.compress %x, %w, %same block_size(4) stride(2) : (tensor<12x2x8xf32>, tensor<4x2xf32>, tensor<2xi64>) -> tensor<*xf32>
  %1 = nsa.compress %x, %w, %differs block_size(4) stride(2) : (tensor<12x2x8xf32>, tensor<4x2xf32>, tensor<2xi64>) -> tensor<*xf32>
  return %0, %1 : tensor<*xf32>, tensor<*xf32>
}

// -----

// What an elementwise op implies holds only where that op runs.
// CHECK-LABEL: @guarded_knowledge
// CHECK-SAME: -> tensor<?xf32>
// CHECK-NEXT: scf.if
// CHECK-NEXT: tensor.cast %arg0 : tensor<?xf32> to tensor<4xf32>
func.func @guarded_knowledge(%x: tensor<?xf32>, %four: tensor<4xf32>, %flag: i1) -> tensor<?xf32> {
  %0 = scf.if %flag -> tensor<?xf32> {
    %1 = tensor.cast %four : tensor<4xf32> to tensor<?xf32>
    %2 = arith.addf %x, %1 : tensor<?xf32>
    scf.yield %2 : tensor<?xf32>
  } else {
    scf.yield %x : tensor<?xf32>
  }
  return %0 : tensor<?xf32>
}

// -----

#csr = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>

// CHECK: #[[$CSR:.*]] = #sparse_tensor.encoding
// CHECK-LABEL: @sparse_loop
// CHECK: scf.for {{.*}} -> (tensor<4x4xf32, #[[$CSR]]>)
func.func @sparse_loop(%input: tensor<4x4xf32, #csr>, %n: index) -> tensor<?x?xf32, #csr> {
  %x = tensor.cast %input : tensor<4x4xf32, #csr> to tensor<?x?xf32, #csr>
  %0 = scf.for %i = %n to %n step %n iter_args(%carried = %x) -> tensor<?x?xf32, #csr> {
    %1 = arith.negf %carried : tensor<?x?xf32, #csr>
    scf.yield %1 : tensor<?x?xf32, #csr>
  }
  return %0 : tensor<?x?xf32, #csr>
}
