// RUN: nsa-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{a device tensor cannot hold 'i4'}}
func.func private @element(!ascend.tensor<2xi4>)

// -----

// expected-error @+1 {{invalid tensor element type}}
func.func private @not_an_element(!ascend.tensor<2xnone>)

// -----

func.func @sizes(%s: !ascend.stream, %n: index) {
  // expected-error @+1 {{expected 2 sizes, one for each '?' of the result, but found 1}}
  %t = ascend.alloc %s sizes(%n) : !ascend.tensor<?x?xf32>
  return
}

// -----

func.func @constant(%s: !ascend.stream) {
  // expected-error @+1 {{expected a value of type 'tensor<3xi32>', but found 'tensor<2xi32>'}}
  %t = ascend.constant %s dense<1> : tensor<2xi32> -> !ascend.tensor<3xi32>
  return
}

// -----

func.func @upload_count(%s: !ascend.stream, %a: i32) {
  // expected-error @+1 {{expected one scalar for each element of '!ascend.tensor<2xi32>', but found 1}}
  %t = ascend.upload %s, %a : (!ascend.stream, i32) -> !ascend.tensor<2xi32>
  return
}

// -----

func.func @upload_type(%s: !ascend.stream, %a: i32) {
  // expected-error @+1 {{expected scalars of type 'f32', but found 'i32'}}
  %t = ascend.upload %s, %a : (!ascend.stream, i32) -> !ascend.tensor<f32>
  return
}

// -----

func.func @step_rank(%t: !ascend.tensor<9xf32>, %n: index) {
  // expected-error @+1 {{expected a view with a step to have rank 1}}
  %v = ascend.view %t[%n] step(%n) : !ascend.tensor<9xf32> to !ascend.tensor<2x2xf32>
  return
}

// -----

func.func @step_user(%s: !ascend.stream, %t: !ascend.tensor<9xf32>, %n: index) {
  // expected-error @+1 {{expected only launches to use a view with a step}}
  %v = ascend.view %t[%n] step(%n) : !ascend.tensor<9xf32> to !ascend.tensor<2xf32>
  ascend.zero %s, %v : !ascend.tensor<2xf32>
  return
}

// -----

func.func @copy(%s: !ascend.stream, %a: !ascend.tensor<2xf32>, %b: !ascend.tensor<3xf32>) {
  // expected-error @+1 {{expected compatible shapes, but found '!ascend.tensor<2xf32>' and '!ascend.tensor<3xf32>'}}
  ascend.copy %s, %a to %b : !ascend.tensor<2xf32>, !ascend.tensor<3xf32>
  return
}

// -----

func.func @empty_launch(%s: !ascend.stream, %t: !ascend.tensor<0xf32>) {
  // expected-error @+1 {{expected operand #1 not to be empty}}
  ascend.aclnn.inplace_copy(%s, %t, %t) : !ascend.stream, !ascend.tensor<0xf32>, !ascend.tensor<0xf32>
  return
}

// -----

func.func @launch_rank(%s: !ascend.stream, %t: !ascend.tensor<4xf32>) {
  // expected-error @+1 {{expected operand #1 to have a rank from 2 to 8, but found 1}}
  ascend.aclnn.inplace_fill_diagonal(%s, %t) {value = 1.0 : f32} : !ascend.stream, !ascend.tensor<4xf32>
  return
}

// -----

!x = !ascend.tensor<?x2x16xf16>
func.func @stride(%s: !ascend.stream, %x: !x, %w: !ascend.tensor<16x2xf16>, %ends: !ascend.int_array) {
  // expected-error @+1 {{expected a stride of at most the block size 16, but found 32}}
  ascend.aclnn.nsa_compress(%s, %x, %w, %ends, %x) {block_size = 16, stride = 32}
      : !ascend.stream, !x, !ascend.tensor<16x2xf16>, !ascend.int_array, !x
  return
}

// -----

!x = !ascend.tensor<?x2x16xf16>
func.func @weight(%s: !ascend.stream, %x: !x, %w: !ascend.tensor<16x3xf16>, %ends: !ascend.int_array) {
  // expected-error @+1 {{expected a weight of [block size, heads], but found '!ascend.tensor<16x3xf16>'}}
  ascend.aclnn.nsa_compress(%s, %x, %w, %ends, %x) {block_size = 16, stride = 16}
      : !ascend.stream, !x, !ascend.tensor<16x3xf16>, !ascend.int_array, !x
  return
}

// -----

func.func @unknown_operator(%s: !ascend.stream, %t: !ascend.tensor<4xf32>) {
  // expected-error @+1 {{has no aclnn operator "Sine"}}
  ascend.aclnn.call "Sine"(%s, %t, %t) : !ascend.tensor<4xf32>, !ascend.tensor<4xf32>
  return
}

// -----

func.func @wrong_arguments(%s: !ascend.stream, %t: !ascend.tensor<4xf32>) {
  // expected-error @+1 {{expected the arguments (in, int, out), with tensors of rank 8 or less, but found}}
  ascend.aclnn.call "GeluV2"(%s, %t, %t) : !ascend.tensor<4xf32>, !ascend.tensor<4xf32>
  return
}

// -----

func.func @missing_stride(%t: !ascend.tensor<4xf32>, %i: index) {
  // expected-error @+1 {{expected 2 strides, but found 1}}
  %v = ascend.strided_view %t[%i] strides(%i) : !ascend.tensor<4xf32> to !ascend.tensor<2x2xf32>
  return
}

// -----

func.func @strided_copy(%s: !ascend.stream, %t: !ascend.tensor<4xf32>, %i: index) {
  // expected-error @+1 {{expected only launches to use it}}
  %v = ascend.strided_view %t[%i] strides(%i) : !ascend.tensor<4xf32> to !ascend.tensor<2xf32>
  ascend.zero %s, %v : !ascend.tensor<2xf32>
  return
}
