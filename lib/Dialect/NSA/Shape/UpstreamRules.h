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

/// The rule of a tensor or linalg op, or null if it has none.
UpstreamRule findUpstreamRule(Operation *op);

/// Runs the rule that `op` must have, and requires its declared result types.
void runUpstreamRule(ShapeEvaluator &evaluator, Operation *op);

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

void addResultOf(ShapeEvaluator &evaluator, Value result, ArrayRef<Size> shape);
/// @}

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_SHAPE_UPSTREAMRULES_H
