// What symbolic sizes leave in a module. Inputs/sizes.mlirbc was written from this
// text by the first build that had them: neither may ever change.

// RUN: nsa-opt %s -o %t.text
// RUN: nsa-opt %S/Inputs/sizes.mlirbc -o %t.stored
// RUN: diff %t.text %t.stored

module attributes {nsa.solved} {
  func.func @main(%x: tensor<?x?xf32> {nsa.sizes = "T, 2 * T"}, %lens: tensor<?xi64>, %n: index)
      -> (tensor<?x?xf32>, tensor<?xi64>) attributes {nsa.assume = ["T <= 8192"]} {
    nsa.expect_sizes(%lens) ["4"] : tensor<?xi64>
    nsa.expect_sizes(%x, %n) ["T, _", "N"] assume ["N < T"] : tensor<?x?xf32>, index
    %counted = nsa.with_rows %lens, %n : tensor<?xi64>
    %y = nsa.gelu_grad_v2 %x, %x {nsa.equal_sizes = array<i32: 0, 1, 0, 1>, nsa.proven = ["a message"]}
        : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    return %y, %counted : tensor<?x?xf32>, tensor<?xi64>
  }
}
