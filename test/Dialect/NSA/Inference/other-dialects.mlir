// RUN: %check_inference

func.func private @sink(tensor<?x4xf32>)

// CHECK-LABEL: @one_cast_back
// CHECK-NEXT: %[[Y:.*]] = nsa.gelu_grad_v2 {{.*}} -> tensor<3x4xf32>
// CHECK-NEXT: %[[OLD:.*]] = tensor.cast %[[Y]] : tensor<3x4xf32> to tensor<?x4xf32>
// CHECK-NEXT: scf.if
// CHECK-NEXT: call @sink(%[[OLD]])
// CHECK-NEXT: }
// CHECK-NEXT: bufferization.to_buffer %[[OLD]]
// CHECK-NEXT: math.exp %[[Y]] : tensor<3x4xf32>
// CHECK-NEXT: return
func.func @one_cast_back(%x: tensor<3x4xf32>, %flag: i1) -> (memref<?x4xf32>, tensor<?x4xf32>) {
  %y = nsa.gelu_grad_v2 %x, %x : (tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<?x4xf32>
  scf.if %flag {
    func.call @sink(%y) : (tensor<?x4xf32>) -> ()
  }
  %buffer = bufferization.to_buffer %y : tensor<?x4xf32> to memref<?x4xf32>
  %exp = math.exp %y : tensor<?x4xf32>
  return %buffer, %exp : memref<?x4xf32>, tensor<?x4xf32>
}

// -----

// CHECK-LABEL: @casts_that_tell_something_stay
// CHECK-NEXT: %[[CAST:.*]] = tensor.cast %arg0 : tensor<?x4xf32> to tensor<3x4xf32>
// CHECK-NEXT: return %[[CAST]]
func.func @casts_that_tell_something_stay(%x: tensor<?x4xf32>) -> tensor<*xf32> {
  %0 = tensor.cast %x : tensor<?x4xf32> to tensor<*xf32>
  %1 = tensor.cast %0 : tensor<*xf32> to tensor<3x?xf32>
  %2 = tensor.cast %1 : tensor<3x?xf32> to tensor<*xf32>
  return %2 : tensor<*xf32>
}

// -----

// CHECK-LABEL: @elementwise
// CHECK-SAME: -> (tensor<3x4xf16>, tensor<3x4xf32>)
// CHECK-NEXT: %[[A:.*]] = tensor.cast %arg0 : tensor<3x?xf32> to tensor<3x4xf32>
// CHECK-NEXT: %[[B:.*]] = tensor.cast %arg1 : tensor<?x4xf32> to tensor<3x4xf32>
// CHECK-NEXT: arith.addf %[[A]], %[[B]] : tensor<3x4xf32>
// CHECK-NEXT: math.tanh %{{.*}} : tensor<3x4xf32>
// CHECK-NEXT: arith.truncf %{{.*}} : tensor<3x4xf32> to tensor<3x4xf16>
// CHECK-NEXT: arith.cmpf olt, %{{.*}} : tensor<3x4xf32>
// CHECK-NEXT: arith.select %{{.*}} : tensor<3x4xi1>, tensor<3x4xf32>
func.func @elementwise(%a: tensor<3x?xf32>, %b: tensor<?x4xf32>) -> (tensor<?x?xf16>, tensor<?x?xf32>) {
  %0 = tensor.cast %a : tensor<3x?xf32> to tensor<?x?xf32>
  %1 = tensor.cast %b : tensor<?x4xf32> to tensor<?x?xf32>
  %sum = arith.addf %0, %1 : tensor<?x?xf32>
  %tanh = math.tanh %sum : tensor<?x?xf32>
  %half = arith.truncf %tanh : tensor<?x?xf32> to tensor<?x?xf16>
  %less = arith.cmpf olt, %sum, %tanh : tensor<?x?xf32>
  %min = arith.select %less, %sum, %tanh : tensor<?x?xi1>, tensor<?x?xf32>
  return %half, %min : tensor<?x?xf16>, tensor<?x?xf32>
}

// -----

// CHECK-LABEL: @tosa
// CHECK-SAME: -> tensor<5x1xf32>
// CHECK-NOT: tensor.cast
func.func @tosa(%x: tensor<2x3xf32>, %row: tensor<1x3xf32>, %times: tensor<2xi32>) -> tensor<*xf32> {
  %0 = nsa.feeds_repeat %x, %times output_size(5) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<*xf32>
  %1 = tosa.add %0, %row : (tensor<*xf32>, tensor<1x3xf32>) -> tensor<*xf32>
  %2 = tosa.reduce_sum %1 {axis = 1 : i32} : (tensor<*xf32>) -> tensor<*xf32>
  %3 = nsa.gelu_grad_v2 %2, %2 : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %3 : tensor<*xf32>
}

// -----

// An ordinary reshape with a dynamic token count.
// CHECK-LABEL: @expansion
// CHECK: tensor.expand_shape %arg0 {{.*}} output_shape [3, 2, 4] : tensor<3x8xf32> into tensor<3x2x4xf32>
func.func @expansion(%input: tensor<3x8xf32>) -> tensor<?x2x4xf32> {
  %x = tensor.cast %input : tensor<3x8xf32> to tensor<?x8xf32>
  %c0 = arith.constant 0 : index
  %tokens = tensor.dim %x, %c0 : tensor<?x8xf32>
  %y = tensor.expand_shape %x [[0], [1, 2]] output_shape [%tokens, 2, 4] : tensor<?x8xf32> into tensor<?x2x4xf32>
  return %y : tensor<?x2x4xf32>
}

// -----

// The inputs tell the result's size, although the destination does not.
// CHECK-LABEL: @indexing_maps
// CHECK-SAME: -> tensor<3x4xf32>
func.func @indexing_maps(%a: tensor<3x5xf32>, %b: tensor<5x4xf32>, %init: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = linalg.matmul ins(%a, %b : tensor<3x5xf32>, tensor<5x4xf32>) outs(%init : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// -----

// CHECK-LABEL: @shape_of
// CHECK-SAME: -> tensor<2xindex>
func.func @shape_of(%x: tensor<2x3xf32>) -> tensor<?xindex> {
  %0 = tensor.cast %x : tensor<2x3xf32> to tensor<*xf32>
  %1 = shape.shape_of %0 : tensor<*xf32> -> tensor<?xindex>
  return %1 : tensor<?xindex>
}

// -----

// CHECK-LABEL: @linalg
// CHECK-SAME: -> tensor<3x4xf32>
// CHECK: %[[EMPTY:.*]] = tensor.empty(%{{.*}}) : tensor<?x?xf32>
// CHECK-NEXT: %[[INIT:.*]] = tensor.cast %[[EMPTY]] : tensor<?x?xf32> to tensor<3x4xf32>
// CHECK-NEXT: linalg.fill {{.*}} outs(%[[INIT]] : tensor<3x4xf32>)
// CHECK-NEXT: linalg.matmul ins(%arg0, %arg1 : tensor<3x5xf32>, tensor<5x4xf32>)
func.func @linalg(%lhs: tensor<3x5xf32>, %rhs: tensor<5x4xf32>, %zero: f32) -> tensor<?x?xf32> {
  %a = tensor.cast %lhs : tensor<3x5xf32> to tensor<?x?xf32>
  %b = tensor.cast %rhs : tensor<5x4xf32> to tensor<?x?xf32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %a, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %b, %c1 : tensor<?x?xf32>
  %empty = tensor.empty(%rows, %columns) : tensor<?x?xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x?xf32>) -> tensor<?x?xf32>
  %product = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%init : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %product : tensor<?x?xf32>
}

// -----

// CHECK-LABEL: @tensor_ops
// CHECK-SAME: -> (tensor<3x4xf32>, tensor<9x4xf32>, tensor<36xf32>, tensor<3x12xf32>, tensor<10x4xf32>, tensor<6x4xf32>, tensor<3xf32>, tensor<3xindex>)
func.func @tensor_ops(%input: tensor<6x4xf32>, %zero: f32)
    -> (tensor<?x4xf32>, tensor<?x?xf32>, tensor<?xf32>, tensor<?x12xf32>, tensor<?x?xf32>, tensor<?x?xf32>, tensor<?xf32>, tensor<?xindex>) {
  %x = tensor.cast %input : tensor<6x4xf32> to tensor<?x?xf32>
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %same = arith.addi %rows, %c0 : index
  %half = arith.divui %same, %c2 : index
  %slice = tensor.extract_slice %x[0, 0] [%half, 4] [1, 1] : tensor<?x?xf32> to tensor<?x4xf32>
  %joined = tensor.concat dim(0) %x, %slice : (tensor<?x?xf32>, tensor<?x4xf32>) -> tensor<?x?xf32>
  %flat = tensor.collapse_shape %joined [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %wide = tensor.expand_shape %flat [[0, 1]] output_shape [%half, 12] : tensor<?xf32> into tensor<?x12xf32>
  %padded = tensor.pad %x low[1, 0] high[%half, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<?x?xf32> to tensor<?x?xf32>
  %inserted = tensor.insert_slice %slice into %x[0, 0] [%half, 4] [1, 1] : tensor<?x4xf32> into tensor<?x?xf32>
  %zeros = tensor.splat %zero[%half] : tensor<?xf32>
  %iota = tensor.generate %half {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<?xindex>
  return %slice, %joined, %flat, %wide, %padded, %inserted, %zeros, %iota
      : tensor<?x4xf32>, tensor<?x?xf32>, tensor<?xf32>, tensor<?x12xf32>, tensor<?x?xf32>, tensor<?x?xf32>, tensor<?xf32>, tensor<?xindex>
}

// -----

// CHECK-LABEL: @forall
// CHECK-SAME: -> tensor<8xf32>
func.func @forall(%input: tensor<8xf32>, %one: tensor<1xf32>) -> tensor<?xf32> {
  %x = tensor.cast %input : tensor<8xf32> to tensor<?xf32>
  %0 = scf.forall (%i) in (8) shared_outs(%out = %x) -> tensor<?xf32> {
    // CHECK: nsa.gelu_grad_v2 {{.*}} -> tensor<1xf32>
    %y = nsa.gelu_grad_v2 %one, %one : (tensor<1xf32>, tensor<1xf32>) -> tensor<?xf32>
    %c1 = arith.constant 1 : index
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %y into %out[%i] [%c1] [1] : tensor<?xf32> into tensor<?xf32>
    }
  }
  return %0 : tensor<?xf32>
}

// -----

ml_program.global private mutable @state : tensor<?xf32>

// CHECK-LABEL: @symbol_user
// CHECK: ml_program.global_store @state = %{{.*}} : tensor<?xf32>
func.func @symbol_user(%x: tensor<8xf32>) {
  %0 = nsa.gelu_grad_v2 %x, %x : (tensor<8xf32>, tensor<8xf32>) -> tensor<?xf32>
  ml_program.global_store @state = %0 : tensor<?xf32>
  return
}

// -----

// CHECK-LABEL: ml_program.func @other_function_op
// CHECK-SAME: -> tensor<8xf32>
ml_program.func @other_function_op(%x: tensor<8xf32>) -> tensor<*xf32> {
  %0 = nsa.gelu_grad_v2 %x, %x : (tensor<8xf32>, tensor<8xf32>) -> tensor<*xf32>
  ml_program.return %0 : tensor<*xf32>
}

// -----

// In a graph region a use may come first.
// CHECK-LABEL: module @outside_functions
// CHECK-NEXT: nsa.gelu_grad_v2 {{.*}} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
module @outside_functions {
  %1 = nsa.gelu_grad_v2 %0, %0 : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %0 = tensor.cast %x : tensor<2xf32> to tensor<*xf32>
  %x = arith.constant dense<1.0> : tensor<2xf32>
  %cycle = tensor.cast %cycle : tensor<*xf32> to tensor<*xf32>
}

// -----

// One value is the input and the destination, of which only the latter is known to be square.
// Upstream's verifier takes no such pair of types.
// CHECK-LABEL: @transposed_onto_itself
// CHECK:       linalg.transpose ins(%{{.*}} : tensor<?x?xf32>) outs(%{{.*}} : tensor<?x?xf32>)
func.func @transposed_onto_itself(%a: tensor<?x3xf32>) -> tensor<?x?xf32> {
  %any = tensor.cast %a : tensor<?x3xf32> to tensor<?x?xf32>
  %0 = linalg.transpose ins(%any : tensor<?x?xf32>) outs(%any : tensor<?x?xf32>) permutation = [1, 0]
  return %0 : tensor<?x?xf32>
}
