//===- Trace.h - Where a fact comes from ------------------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_ANALYSIS_TRACE_H
#define LIB_DIALECT_NSA_ANALYSIS_TRACE_H

#include "Dialect/NSA/Analysis/Reachability.h"

namespace mlir::nsa::inference {

/// Adds notes that lead from `value` back to the source of one part of its
/// fact, which `dim` names as in `Origin`.
void attachTrace(Diagnostic &diagnostic, const Reachability &reachability,
                 const Instance &instance, Value value, int dim);

} // namespace mlir::nsa::inference

#endif // LIB_DIALECT_NSA_ANALYSIS_TRACE_H
