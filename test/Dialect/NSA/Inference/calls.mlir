// RUN: %check_inference

// CHECK: module {
// CHECK-NEXT: }
module {}

// -----

// CHECK: func.func private @called(tensor<*xf32>) -> tensor<*xf32>
// CHECK: func.func private @uncalled(tensor<*xf32>) -> tensor<*xf32>
// CHECK: func.func @calls_external(%arg0: tensor<2xf32>) -> tensor<*xf32>
func.func private @called(tensor<*xf32>) -> tensor<*xf32>
func.func private @uncalled(tensor<*xf32>) -> tensor<*xf32>
func.func @calls_external(%x: tensor<2xf32>) -> tensor<*xf32> {
  %0 = nsa.gelu_grad_v2 %x, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<*xf32>
  %1 = call @called(%0) : (tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// -----

// CHECK-LABEL: func.func private @before(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
// CHECK: func.func private @before_1(%arg0: tensor<5x3xf32>) -> tensor<5x3xf32> attributes {nsa.origin = "before"}
func.func private @before(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = call @after(%x) : (tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK: func.func @callers_differ
// CHECK-SAME: -> (tensor<2x3xf32>, tensor<5x3xf32>, tensor<2x3xf32>)
// CHECK-NEXT: call @before(%arg0)
// CHECK-NEXT: call @before_1(%arg1)
// CHECK-NEXT: call @before(%{{.*}})
func.func @callers_differ(%a: tensor<2x3xf32>, %b: tensor<5x3xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {
  %0 = tensor.cast %a : tensor<2x3xf32> to tensor<*xf32>
  %1 = tensor.cast %b : tensor<5x3xf32> to tensor<*xf32>
  %2 = call @before(%0) : (tensor<*xf32>) -> tensor<*xf32>
  %3 = call @before(%1) : (tensor<*xf32>) -> tensor<*xf32>
  %4 = call @before(%2) : (tensor<*xf32>) -> tensor<*xf32>
  return %2, %3, %4 : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
}

// CHECK: func.func private @after(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32>
// CHECK: func.func private @after_1(%arg0: tensor<5x3xf32>) -> tensor<5x3xf32>
// CHECK-NOT: func.func
// CHECK: module
func.func private @after(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = nsa.gelu_grad_v2 %x, %x : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

// CHECK-LABEL: @constant_lens
// CHECK-SAME: -> (tensor<3x2x8xf32>, tensor<4x2x8xf32>, tensor<?x2x8xf32>)
func.func @constant_lens(%x: tensor<12x2x8xf32>, %w: tensor<4x2xf32>, %unknown: tensor<2xi64>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {
  %uneven = arith.constant dense<[5, 12]> : tensor<2xi64>
  %even = arith.constant dense<[6, 12]> : tensor<2xi64>
  %0 = call @pool(%x, %w, %uneven) : (tensor<12x2x8xf32>, tensor<4x2xf32>, tensor<2xi64>) -> tensor<*xf32>
  %1 = call @pool(%x, %w, %even) : (tensor<12x2x8xf32>, tensor<4x2xf32>, tensor<2xi64>) -> tensor<*xf32>
  %2 = call @pool(%x, %w, %unknown) : (tensor<12x2x8xf32>, tensor<4x2xf32>, tensor<2xi64>) -> tensor<*xf32>
  // Entries that no shape depends on are no reason for a copy.
  // CHECK-COUNT-2: call @double(
  %3 = call @double(%uneven) : (tensor<2xi64>) -> tensor<2xi64>
  %4 = call @double(%even) : (tensor<2xi64>) -> tensor<2xi64>
  return %0, %1, %2 : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
}

// CHECK: func.func private @pool(
// CHECK-NEXT: %[[LENS:.*]] = arith.constant dense<[5, 12]>
// CHECK-NEXT: nsa.compress %arg0, %arg1, %[[LENS]]
func.func private @pool(%x: tensor<12x2x8xf32>, %w: tensor<4x2xf32>, %lens: tensor<2xi64>) -> tensor<*xf32> {
  %0 = nsa.compress %x, %w, %lens block_size(4) stride(2) : (tensor<12x2x8xf32>, tensor<4x2xf32>, tensor<2xi64>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK: func.func private @double(
// CHECK-NEXT: arith.addi %arg0, %arg0
func.func private @double(%list: tensor<2xi64>) -> tensor<2xi64> {
  %0 = arith.addi %list, %list : tensor<2xi64>
  return %0 : tensor<2xi64>
}

// -----

// CHECK-LABEL: @recursion
// CHECK-SAME: -> (tensor<2x3xf32>, tensor<5x3xf32>)
func.func @recursion(%a: tensor<2x3xf32>, %b: tensor<5x3xf32>, %more: i1) -> (tensor<*xf32>, tensor<*xf32>) {
  %0 = tensor.cast %a : tensor<2x3xf32> to tensor<*xf32>
  %1 = tensor.cast %b : tensor<5x3xf32> to tensor<*xf32>
  %2 = call @ping(%0, %more) : (tensor<*xf32>, i1) -> tensor<*xf32>
  %3 = call @ping(%1, %more) : (tensor<*xf32>, i1) -> tensor<*xf32>
  return %2, %3 : tensor<*xf32>, tensor<*xf32>
}

func.func private @ping(%x: tensor<*xf32>, %more: i1) -> tensor<*xf32> {
  %0 = scf.if %more -> tensor<*xf32> {
    %1 = func.call @pong(%x, %more) : (tensor<*xf32>, i1) -> tensor<*xf32>
    scf.yield %1 : tensor<*xf32>
  } else {
    scf.yield %x : tensor<*xf32>
  }
  return %0 : tensor<*xf32>
}

func.func private @pong(%x: tensor<*xf32>, %more: i1) -> tensor<*xf32> {
  %0 = call @ping(%x, %more) : (tensor<*xf32>, i1) -> tensor<*xf32>
  %1 = nsa.gelu_grad_v2 %0, %x : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// -----

// CHECK-LABEL: @recursion_that_grows
// CHECK-SAME: -> tensor<?x3xf32>
func.func @recursion_that_grows(%x: tensor<1x3xf32>, %more: i1) -> tensor<?x?xf32> {
  %0 = tensor.cast %x : tensor<1x3xf32> to tensor<?x?xf32>
  %1 = call @grow(%0, %more) : (tensor<?x?xf32>, i1) -> tensor<?x?xf32>
  return %1 : tensor<?x?xf32>
}

// CHECK: func.func private @grow(%arg0: tensor<?x3xf32>, {{.*}} attributes {nsa.shared}
// CHECK-COUNT-16: nsa.origin = "grow"
// CHECK-NOT: nsa.origin
// CHECK: module
func.func private @grow(%x: tensor<?x?xf32>, %more: i1) -> tensor<?x?xf32> {
  %0 = scf.if %more -> tensor<?x?xf32> {
    %1 = tensor.concat dim(0) %x, %x : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    %2 = func.call @grow(%1, %more) : (tensor<?x?xf32>, i1) -> tensor<?x?xf32>
    scf.yield %2 : tensor<?x?xf32>
  } else {
    scf.yield %x : tensor<?x?xf32>
  }
  return %0 : tensor<?x?xf32>
}

// -----

// CHECK-LABEL: @recursion_without_end
// CHECK-SAME: -> tensor<*xf32>
// CHECK: func.func private @forever(%arg0: tensor<2xf32>) -> tensor<*xf32>
func.func @recursion_without_end(%x: tensor<2xf32>) -> tensor<*xf32> {
  %0 = tensor.cast %x : tensor<2xf32> to tensor<*xf32>
  %1 = call @forever(%0) : (tensor<*xf32>) -> tensor<*xf32>
  %2 = call @forever(%1) : (tensor<*xf32>) -> tensor<*xf32>
  return %2 : tensor<*xf32>
}

func.func private @forever(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = call @forever(%x) : (tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

// A call in a loop leaves no copy behind for the loop's first type.
// CHECK-LABEL: @call_in_loop
// CHECK: func.func private @step(%arg0: tensor<?x3xf32>, %arg1: tensor<?xi32>) -> tensor<9x3xf32> {
// CHECK-NOT: func.func
// CHECK: module
func.func @call_in_loop(%input: tensor<2x3xf32>, %times: tensor<?xi32>, %n: index) -> tensor<*xf32> {
  %x = tensor.cast %input : tensor<2x3xf32> to tensor<*xf32>
  %0 = scf.for %i = %n to %n step %n iter_args(%carried = %x) -> tensor<*xf32> {
    %1 = func.call @step(%carried, %times) : (tensor<*xf32>, tensor<?xi32>) -> tensor<*xf32>
    scf.yield %1 : tensor<*xf32>
  }
  return %0 : tensor<*xf32>
}

func.func private @step(%x: tensor<*xf32>, %times: tensor<?xi32>) -> tensor<*xf32> {
  %0 = nsa.feeds_repeat %x, %times output_size(9) : (tensor<*xf32>, tensor<?xi32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

// CHECK-LABEL: func.func @public_callee(%arg0: tensor<?x3xf32>) -> tensor<?x3xf32>
// CHECK: call @public_callee(%{{.*}}) : (tensor<?x3xf32>) -> tensor<?x3xf32>
func.func @public_callee(%x: tensor<?x3xf32>) -> tensor<*xf32> {
  %0 = nsa.gelu_grad_v2 %x, %x : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

func.func @caller(%x: tensor<2x3xf32>) -> tensor<*xf32> {
  %0 = tensor.cast %x : tensor<2x3xf32> to tensor<?x3xf32>
  %1 = call @public_callee(%0) : (tensor<?x3xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// -----

// CHECK-LABEL: func.func private @address_taken(%arg0: tensor<?x3xf32>) -> tensor<*xf32>
// CHECK: func.func @takes_address({{.*}}) -> (tensor<*xf32>, tensor<?x3xf32>)
func.func private @address_taken(%x: tensor<?x3xf32>) -> tensor<*xf32> {
  %0 = nsa.gelu_grad_v2 %x, %x : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

func.func @takes_address(%x: tensor<2x3xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %0 = tensor.cast %x : tensor<2x3xf32> to tensor<?x3xf32>
  %address = constant @address_taken : (tensor<?x3xf32>) -> tensor<*xf32>
  %1 = call_indirect %address(%0) : (tensor<?x3xf32>) -> tensor<*xf32>
  %2 = call @address_taken(%0) : (tensor<?x3xf32>) -> tensor<*xf32>
  return %1, %2 : tensor<*xf32>, tensor<*xf32>
}

// -----

// CHECK-LABEL: func.func private @nobody_calls(%arg0: tensor<2xf32>) -> tensor<2xf32>
func.func private @nobody_calls(%x: tensor<2xf32>) -> tensor<*xf32> {
  %0 = nsa.gelu_grad_v2 %x, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK: func.func private @only_calls_itself(%arg0: tensor<2xf32>) -> tensor<2xf32>
func.func private @only_calls_itself(%x: tensor<2xf32>) -> tensor<*xf32> {
  %0 = call @only_calls_itself(%x) : (tensor<2xf32>) -> tensor<*xf32>
  %1 = tensor.cast %x : tensor<2xf32> to tensor<*xf32>
  return %1 : tensor<*xf32>
}
