//===- Rewrite.h - Writing facts into the IR --------------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_TRANSFORMS_REWRITE_H
#define LIB_DIALECT_NSA_TRANSFORMS_REWRITE_H

#include "Dialect/NSA/Analysis/Solver.h"

namespace mlir::nsa::inference {

/// Gives each live instance a function of its own, with the types of its facts.
/// `solver` must have solved the dead code too, and is stale afterwards.
void rewrite(const Solver &solver);

} // namespace mlir::nsa::inference

#endif // LIB_DIALECT_NSA_TRANSFORMS_REWRITE_H
