//===- OperatorLowering.h - What happens around a lowering ------*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOLINALG_OPERATORLOWERING_H
#define LIB_CONVERSION_NSATOLINALG_OPERATORLOWERING_H

#include "Conversion/NSAToLinalg/TensorBuilder.h"
#include "Dialect/NSA/Shape/IRShapeEvaluator.h"

namespace mlir::nsa {

/// The operand whose memory may become that of the op's only result, or null.
OpOperand *getUpdatedOperand(Operation *op);

/// Gives `op` the operands behind any casts that only hide sizes. Folding would
/// later show those sizes to the linalg ops, which must not conflict even in
/// code that never runs. Fails if an operand is unranked all the same.
LogicalResult sharpenOperands(RewriterBase &rewriter, Operation *op);

/// Replaces `op` by the checks of its rule and by the values of `lower`, whose
/// types may be sharper than the results'. `lower` is not called for an op that
/// is sure to fail or whose results are all empty. Gives the new ops.
SmallVector<Operation *> replaceOperator(RewriterBase &rewriter,
                                         ShapeRuleOpInterface op,
                                         TensorBuilder &b,
                                         IRShapeEvaluator &sizes,
                                         function_ref<Values()> lower);

/// Reports the first operator under `root`, which a lowering has left.
LogicalResult reportUnlowered(Operation *root);

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOLINALG_OPERATORLOWERING_H
