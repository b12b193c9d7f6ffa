// RUN: nsa-opt %s --split-input-file --nsa-solve-sizes --verify-diagnostics -o /dev/null

!m = tensor<?x?xf32>
!c = tensor<?x?x?xf32>
// expected-note @+1 {{s0 is dimension 0 of argument #1}}
func.func @two_uses(%x: !c, %w: !m) -> (!c, !c) {
  // expected-note @+1 {{by way of this call}}
  %y = call @wide(%x, %w) : (!c, !m) -> !c
  // expected-error @+2 {{'nsa.compress' op expected dimension 0 of 'w' to be 16 (block_size), but found 32}}
  // expected-note @+1 {{this needs s0 == 16}}
  %z = nsa.compress %x, %w block_size(16) stride(16) : (!c, !m) -> !c
  return %y, %z : !c, !c
}
func.func private @wide(%x: !c, %w: !m) -> !c {
  // expected-note @+1 {{but 'nsa.compress' op requires s0 == 32}}
  %y = nsa.compress %x, %w block_size(32) stride(16) : (!c, !m) -> !c
  return %y : !c
}

// -----
!v = tensor<?xf32>
// expected-note @+2 {{but the declaration of @assumption requires T <= 8}}
// expected-note @+1 {{T is dimension 0 of argument #0}}
func.func @assumption(%x: !v {nsa.sizes = "T"}, %flag: i1) attributes {nsa.assume = ["T <= 8"]} {
  // expected-note @+1 {{this is only a warning, since the op may never run under this 'scf.if'}}
  scf.if %flag {
    // expected-warning @+2 {{'tensor.cast' op expected dimension 0 of operand #0 to be 16, but found T}}
    // expected-note @+1 {{this needs T == 16}}
    %y = tensor.cast %x : !v to tensor<16xf32>
  }
  return
}

// -----
!v = tensor<?xf32>
// expected-note @+1 {{s0 is dimension 0 of argument #0}}
func.func @formulas(%x: !v) -> !v {
  %one = arith.constant dense<1.0> : tensor<1xf32>
  %longer = tensor.concat dim(0) %x, %one : (!v, tensor<1xf32>) -> !v
  // expected-error @+1 {{'arith.addf' op expected dimension 0 of operand #1 to be s0, but found s0 + 1}}
  %sum = arith.addf %x, %longer : !v
  return %sum : !v
}

// -----
// expected-error @+4 {{the declaration of @assumption expected T <= 3, which cannot hold}}
// expected-note @+3 {{this needs T <= 3}}
// expected-note @+2 {{but the declaration of @assumption requires T >= 5}}
// expected-note @+1 {{T is dimension 0 of argument #0}}
func.func @assumption(%x: tensor<?xf32> {nsa.sizes = "T"}) attributes {nsa.assume = ["T >= 5", "T <= 3"]} {
  return
}
