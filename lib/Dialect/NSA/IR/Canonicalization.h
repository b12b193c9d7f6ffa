//===- Canonicalization.h - Simplifying the operators -----------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_IR_CANONICALIZATION_H
#define LIB_DIALECT_NSA_IR_CANONICALIZATION_H

#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::nsa {

/// The elements of `value`, or null if it is no dense constant.
inline DenseElementsAttr getConstantElements(Value value) {
  DenseElementsAttr constant;
  matchPattern(value, m_Constant(&constant));
  return constant;
}

inline bool isSmallEnoughToFold(RankedTensorType type) {
  constexpr int64_t kMaxFoldedElements = 1024;
  return type.hasStaticShape() && type.getNumElements() <= kMaxFoldedElements;
}

/// Adds the canonicalization patterns of the operator named `opName`.
void populateCanonicalization(RewritePatternSet &patterns, StringRef opName);

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_IR_CANONICALIZATION_H
