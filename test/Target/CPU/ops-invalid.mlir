// RUN: nsa-opt %s --split-input-file --verify-diagnostics

func.func @float_kind(%a: i32) {
  // expected-error @+1 {{cannot combine values of type 'i32' by 'maximumf'}}
  %0 = nsa_cpu.combine <maximumf>, %a, %a : i32
  return
}

// -----

func.func @integer_kind(%a: vector<4xf32>) {
  %sum = nsa_cpu.combine <add>, %a, %a : vector<4xf32>
  // expected-error @+1 {{cannot combine values of type 'f32' by 'maxsi'}}
  %0 = nsa_cpu.combine <maxsi>, %a, %a : vector<4xf32>
  return
}

// -----

#row = affine_map<(m, k) -> (m, k)>
func.func @map_of_another_rank(%a: tensor<4x4xf32>, %b: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{expected maps that pick a loop for each dimension of a factor}}
  %0 = nsa_cpu.dot %a, %b at[%i] {lhs_map = #row, rhs_map = #row} : tensor<4x4xf32>, tensor<4xf32> -> f32
  return
}

// -----

func.func @factor_without_the_sum(%a: tensor<4x4xf32>, %b: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{name all loops that are summed over}}
  %0 = nsa_cpu.dot %a, %b at[%i] {lhs_map = affine_map<(m, k) -> (m, k)>, rhs_map = affine_map<(m, k) -> (m)>}
      : tensor<4x4xf32>, tensor<4xf32> -> f32
  return
}

// -----

#each = affine_map<(k) -> (k)>
func.func @nothing_to_sum(%a: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{name all loops that are summed over}}
  %0 = nsa_cpu.dot %a, %a at[%i] {lhs_map = #each, rhs_map = #each} : tensor<4xf32>, tensor<4xf32> -> f32
  return
}

// -----

#each = affine_map<(k) -> (k)>
func.func @narrow_sum(%half: memref<4xbf16>, %double: memref<4xf64>) {
  %wider = nsa_cpu.dot %half, %half at[] {lhs_map = #each, rhs_map = #each} : memref<4xbf16>, memref<4xbf16> -> f32
  // expected-error @+1 {{cannot sum elements of type 'f64' in 'f32'}}
  %0 = nsa_cpu.dot %double, %double at[] {lhs_map = #each, rhs_map = #each} : memref<4xf64>, memref<4xf64> -> f32
  return
}

// -----

// expected-error @+1 {{expected only 'nsa_cpu.sites', a list of locations on a call}}
func.func private @sites_on_a_function() attributes {nsa_cpu.sites = []}

// -----

func.func @sites_are_locations() {
  // expected-error @+1 {{expected only 'nsa_cpu.sites', a list of locations on a call}}
  call @sites_are_locations() {nsa_cpu.sites = [1]} : () -> ()
  return
}

// -----

func.func @unknown_attribute() {
  // expected-error @+1 {{but found "nsa_cpu.site"}}
  call @unknown_attribute() {nsa_cpu.site = []} : () -> ()
  return
}
