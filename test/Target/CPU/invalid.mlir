// RUN: nsa-opt %s --nsa-to-llvm-pipeline --split-input-file --verify-diagnostics

// expected-error @+1 {{expected argument #0 of @unranked to be ranked}}
func.func @unranked(%x: tensor<*xf32>) {
  return
}

// -----

// expected-error @+1 {{expected argument #0 of @vector to be a number, or a tensor of numbers}}
func.func @vector(%x: vector<4xf32>) {
  return
}

// -----

func.func private @apply(() -> ())
func.func @address() {
  // expected-error @+1 {{takes a function's address}}
  %self = func.constant @address : () -> ()
  func.call @apply(%self) : (() -> ()) -> ()
  return
}

// -----

func.func @foreign(%x: f32) -> f32 {
  // expected-error @+1 {{'spirv.GL.Sin' op cannot be compiled for the CPU}}
  %y = spirv.GL.Sin %x : f32
  return %y : f32
}

// -----

func.func @no_bits(%x: tensor<?xi64>) -> tensor<?xi64> {
  // expected-error @+1 {{cannot be compiled for the CPU, which has no integer of 0 bits}}
  %nothing = arith.trunci %x : tensor<?xi64> to tensor<?xi0>
  %y = arith.extui %nothing : tensor<?xi0> to tensor<?xi64>
  return %y : tensor<?xi64>
}
