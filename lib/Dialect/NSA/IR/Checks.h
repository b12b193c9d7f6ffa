//===- Checks.h - What the back ends share about nsa.check ------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_IR_CHECKS_H
#define LIB_DIALECT_NSA_IR_CHECKS_H

#include "Dialect/NSA/IR/NSAOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

namespace mlir::nsa {

/// "file:line:column: ", or "" for a location without them.
std::string getLocationPrefix(Location loc);

/// The error of `check` for printf, with a `%lld` for each value.
std::string getPrintfFormat(CheckOp check);

/// Turns an assertion, which would abort, into a check.
LogicalResult convertAssertToCheck(cf::AssertOp op, PatternRewriter &rewriter);

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_IR_CHECKS_H
