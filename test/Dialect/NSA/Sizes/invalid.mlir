// RUN: nsa-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{cannot read 'nsa.sizes' of argument #0, "T +, 4": expected a number, a name or '(' at column 4, but found ', 4'}}
func.func private @syntax(tensor<?x4xf32> {nsa.sizes = "T +, 4"})

// -----
// expected-error @+1 {{expected an operator or the end at column 3, but found '/ 2'}}
func.func private @true_division(tensor<?xf32> {nsa.sizes = "T / 2"})

// -----
// expected-error @+1 {{expected a number, a name or '(' at column 1, but found 'lambda'}}
func.func private @keyword(tensor<?xf32> {nsa.sizes = "lambda"})

// -----
// expected-error @+1 {{expected a decimal number that fits in 64 bits}}
func.func private @large(tensor<?xf32> {nsa.sizes = "9223372036854775808"})

// -----
// expected-error @+1 {{unknown size 'N' in "64 * N"}}
func.func private @unbound(tensor<?x?xf32> {nsa.sizes = "T, 64 * N"})

// -----
// expected-error @+1 {{expected 'argument #0' to have rank 1, but found rank 2}}
func.func private @rank(tensor<?x?xf32> {nsa.sizes = "T"})

// -----
// expected-error @+1 {{expected dimension 1 of argument #0 to be 8 (2 * T), but found 9}}
func.func private @static(tensor<4x9xf32> {nsa.sizes = "T, 2 * T"})

// -----
// expected-error @+1 {{expected each divisor in T % (4 - 4) to be above zero, but it divides by 0}}
func.func private @zero(tensor<?x?xf32> {nsa.sizes = "T, T % (4 - 4)"})

// -----
// expected-error @+1 {{expected T * T to fit in 64 bits}}
func.func private @overflow(tensor<4294967296x?xi1> {nsa.sizes = "T, T * T"})

// -----
// expected-error @+1 {{expected at most 64 levels of nesting}}
func.func private @deep(tensor<?x?xf32> {nsa.sizes = "T, (((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((T"})

// -----
// expected-error @+1 {{expected 'nsa.sizes' to be a string, but found 3 : i64}}
func.func private @no_string(tensor<?xf32> {nsa.sizes = 3})

// -----
// expected-error @+1 {{expected 'nsa.sizes' on a tensor, but argument #0 has type 'f32'}}
func.func private @scalar(f32 {nsa.sizes = "T"})

// -----
// expected-error @+1 {{expected 'nsa.sizes' on an argument, but found it on result #0}}
func.func private @result() -> (tensor<?xf32> {nsa.sizes = "T"})

// -----
// expected-error @+1 {{cannot read 'nsa.assume' "T": expected a comparison at column 2, but found the end}}
func.func private @no_comparison(tensor<?xf32> {nsa.sizes = "T"}) attributes {nsa.assume = ["T"]}

// -----
// expected-error @+1 {{unknown size 'U'}}
func.func private @unknown(tensor<?xf32> {nsa.sizes = "T"}) attributes {nsa.assume = ["U < 3"]}

// -----
// expected-error @+1 {{expected 'nsa.assume' to be a list of strings}}
func.func private @no_list(tensor<?xf32> {nsa.sizes = "T"}) attributes {nsa.assume = "T < 3"}

// -----
// expected-error @+1 {{expected T <= 8, but found T = 9}}
func.func private @broken(tensor<9xf32> {nsa.sizes = "T"}) attributes {nsa.assume = ["1 <= T <= 8"]}

// -----
// expected-error @+1 {{expected 'nsa.assume' on a function}}
module attributes {nsa.assume = []} {}

// -----
func.func @strings(%x: tensor<?xf32>) {
  // expected-error @+1 {{expected 1 strings of sizes, one for each operand, but found 2}}
  nsa.expect_sizes(%x) ["T", "T"] : tensor<?xf32>
  return
}

// -----
// Bufferization leaves the attribute behind.
func.func private @buffer(memref<?xf32> {nsa.sizes = "T"})

// -----
// expected-error @+1 {{expected 'nsa.sizes' on an argument, but found it on 'func.func'}}
func.func private @on_function(tensor<?xf32>) attributes {nsa.sizes = "T"}
