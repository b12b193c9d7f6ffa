"""IR that the tests of both back ends run."""

# Applies GELU's gradient `%n` times, by recursion. The module defines the type `!t`.
ITERATE = """
func.func private @iterate(%x: !t, %n: i32) -> !t {
  %one = arith.constant 1 : i32
  %done = arith.cmpi slt, %n, %one : i32
  %y = scf.if %done -> !t {
    scf.yield %x : !t
  } else {
    %g = nsa.gelu_grad_v2 %x, %x : (!t, !t) -> !t
    %m = arith.subi %n, %one : i32
    %r = func.call @iterate(%g, %m) : (!t, i32) -> !t
    scf.yield %r : !t
  }
  return %y : !t
}
"""
