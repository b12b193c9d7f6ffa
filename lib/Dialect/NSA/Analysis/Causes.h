//===- Causes.h - Which facts an outcome depends on -------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_ANALYSIS_CAUSES_H
#define LIB_DIALECT_NSA_ANALYSIS_CAUSES_H

#include "Dialect/NSA/Analysis/Transfer.h"

namespace mlir::nsa::inference {

/// The sizes and constants of `operands` that `op` needs for a transfer that
/// `holds`, or else their ranks. It forgets one after another and sees what
/// changes, and so needs no help from an op of another dialect.
SmallVector<Origin> findCauses(Operation *op, ArrayRef<Fact> operands,
                               function_ref<bool(const Transfer &)> holds);

} // namespace mlir::nsa::inference

#endif // LIB_DIALECT_NSA_ANALYSIS_CAUSES_H
