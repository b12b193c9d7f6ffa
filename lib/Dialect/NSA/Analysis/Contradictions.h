//===- Contradictions.h - Reporting facts that conflict ---------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_ANALYSIS_CONTRADICTIONS_H
#define LIB_DIALECT_NSA_ANALYSIS_CONTRADICTIONS_H

#include "Dialect/NSA/Analysis/Solver.h"

namespace mlir::nsa::inference {

/// Reports each faulty op, with notes that lead to the sources of its facts: as
/// an error if the op is sure to run, else as a warning. Fails on an error.
LogicalResult reportContradictions(const Solver &solver);

/// Says why a contradiction under `guard` is no error.
void explainGuard(Diagnostic &warning, Operation *guard);

} // namespace mlir::nsa::inference

#endif // LIB_DIALECT_NSA_ANALYSIS_CONTRADICTIONS_H
