//===- Checks.h - What the back ends share about nsa.check ------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_IR_CHECKS_H
#define LIB_DIALECT_NSA_IR_CHECKS_H

#include "Dialect/NSA/IR/NSAOps.h"
#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

namespace mlir::nsa {

/// How a run-time error at `loc` starts: "file:line:column: error: ", and then
/// any names, fused locations and callers.
std::string getErrorPrefix(Location loc);

/// `prefix` and the message of `check` for printf, with a `%lld` for each
/// value.
std::string getPrintfFormat(CheckOp check, StringRef prefix);

/// A check on behalf of `op`, unless `condition` is known to hold.
void buildCheck(CodeBuilder &b, Operation *op, Value condition,
                const Twine &message, ValueRange values = {});

/// Turns an assertion, which would abort, into a check.
LogicalResult convertAssertToCheck(cf::AssertOp op, PatternRewriter &rewriter);

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_IR_CHECKS_H
