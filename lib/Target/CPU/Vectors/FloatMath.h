//===- FloatMath.h - f32 arithmetic on scalars and vectors ------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_VECTORS_FLOATMATH_H
#define LIB_TARGET_CPU_VECTORS_FLOATMATH_H

#include "mlir/IR/Builders.h"

namespace mlir::nsa {

/// `value` in the type of `model`, which is f32 or a vector of it.
Value buildConstantLike(ImplicitLocOpBuilder &b, Value model, double value);

/// The coefficient of the highest power comes first.
Value buildPolynomial(ImplicitLocOpBuilder &b, Value x,
                      ArrayRef<double> coefficients);

/// 2^(lhs * rhs) for an exponent from -127, which gives 0, up to about 0.
Value buildExp2(ImplicitLocOpBuilder &b, Value lhs, Value rhs);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_VECTORS_FLOATMATH_H
