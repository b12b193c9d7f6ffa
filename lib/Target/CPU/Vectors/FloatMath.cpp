//===- FloatMath.cpp - f32 arithmetic on scalars and vectors --------------===//

#include "Target/CPU/Vectors/FloatMath.h"

#include "Target/CPU/IR/CPUOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace mlir::nsa;

Value nsa::buildConstantLike(ImplicitLocOpBuilder &b, Value model,
                             double value) {
  return createScalarOrSplatConstant(b, b.getLoc(), model.getType(),
                                     APFloat(static_cast<float>(value)));
}

Value nsa::buildPolynomial(ImplicitLocOpBuilder &b, Value x,
                           ArrayRef<double> coefficients) {
  Value result = buildConstantLike(b, x, coefficients.front());
  for (double coefficient : coefficients.drop_front())
    result = cpu::MulAddOp::create(b, result, x,
                                   buildConstantLike(b, x, coefficient));
  return result;
}

Value nsa::buildExp2(ImplicitLocOpBuilder &b, Value lhs, Value rhs) {
  // Adding this rounds to an integer, and leaves it biased in the low bits.
  Value rounder = buildConstantLike(b, lhs, 0x1.8p23 + 127);
  Value biased = cpu::MulAddOp::create(b, lhs, rhs, rounder);
  Value fraction = cpu::MulAddOp::create(
      b, lhs, rhs, arith::SubFOp::create(b, rounder, biased));
  Type word = b.getI32Type();
  if (auto vector = dyn_cast<VectorType>(lhs.getType()))
    word = vector.clone(word);
  Value bits = arith::BitcastOp::create(b, word, biased);
  bits = arith::ShLIOp::create(
      b, bits, createScalarOrSplatConstant(b, b.getLoc(), word, 23));
  Value scale = arith::BitcastOp::create(b, lhs.getType(), bits);
  Value power = buildPolynomial(
      b, fraction,
      {0.00132647425, 0.009671518, 0.0555073376, 0.24022242, 0.693146978, 1});
  return arith::MulFOp::create(b, power, scale);
}
