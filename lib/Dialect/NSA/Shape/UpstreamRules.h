//===- UpstreamRules.h - The shape rules of upstream ops --------*- C++ -*-===//
//
// Upstream's verifiers see only static sizes, and its run-time checks are few
// and give no values. These rules state all that an op's definition requires,
// for inference and for the checks of both back ends.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_DIALECT_NSA_SHAPE_UPSTREAMRULES_H
#define LIB_DIALECT_NSA_SHAPE_UPSTREAMRULES_H

#include "Dialect/NSA/Shape/ShapeEvaluator.h"

namespace mlir::nsa {

using UpstreamRule = void (*)(ShapeEvaluator &, Operation *);

/// The rule of a tensor or linalg op, or of `nsa.expect_sizes`, or null.
UpstreamRule findUpstreamRule(Operation *op);

/// The rule of a cast or an elementwise op, or null. Inference has its own way
/// with these.
UpstreamRule findSameShapeRule(Operation *op);

/// The rule of a TOSA op, or null. Only symbolic sizes need it: inference asks
/// the op itself, and run-time checks come from what it is lowered to.
UpstreamRule findTosaRule(Operation *op);

/// Runs `rule`, and requires the declared result types of `op`.
void runUpstreamRule(ShapeEvaluator &evaluator, Operation *op,
                     UpstreamRule rule);
inline void runUpstreamRule(ShapeEvaluator &evaluator, Operation *op) {
  runUpstreamRule(evaluator, op, findUpstreamRule(op));
}

/// The rule from which the run-time checks of `op` follow, whatever its
/// dialect, or null.
UpstreamRule findCheckedRule(Operation *op);

/// \name What the rules share
/// @{
UpstreamRule findTensorRule(Operation *op);
UpstreamRule findLinalgRule(Operation *op);

/// `Rule` for an op that is known to be an `OpT`.
template <typename OpT, void (*Rule)(ShapeEvaluator &, OpT)>
void applyAs(ShapeEvaluator &evaluator, Operation *op) {
  Rule(evaluator, cast<OpT>(op));
}

/// The shape of a ranked operand.
Shape readShape(ShapeEvaluator &evaluator, OpOperand &operand);

/// `sizes`, with the next of `values` in the place of each dynamic one.
Shape readMixed(ShapeEvaluator &evaluator, ArrayRef<int64_t> sizes,
                OperandRange values);

/// Requires that `found`, which is dimension `dim` of `operand`, is `expected`.
/// Gives the better known of the two.
Size expectDim(ShapeEvaluator &evaluator, OpOperand &operand, unsigned dim,
               const Size &found, const Size &expected);

/// The sum of two sizes, neither of which is negative.
Size addSizes(ShapeEvaluator &evaluator, const Size &lhs, const Size &rhs);

/// The rule of an op that joins all its operands along `axis`.
void concatenate(ShapeEvaluator &evaluator, Operation *op, size_t axis);

void addResultOf(ShapeEvaluator &evaluator, Value result, ArrayRef<Size> shape);
/// @}

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_SHAPE_UPSTREAMRULES_H
