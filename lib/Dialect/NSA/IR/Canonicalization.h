//===- Canonicalization.h - Simplifying the operators -----------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_IR_CANONICALIZATION_H
#define LIB_DIALECT_NSA_IR_CANONICALIZATION_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::nsa {

/// Adds the canonicalization patterns of the operator named `opName`.
void populateCanonicalization(RewritePatternSet &patterns, StringRef opName);

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_IR_CANONICALIZATION_H
