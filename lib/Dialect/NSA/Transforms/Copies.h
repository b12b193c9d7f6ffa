//===- Copies.h - A function for each instance ------------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_TRANSFORMS_COPIES_H
#define LIB_DIALECT_NSA_TRANSFORMS_COPIES_H

#include "Dialect/NSA/Analysis/Solver.h"

namespace mlir::nsa::inference {

/// The function that each instance becomes.
using Homes = DenseMap<const Instance *, Operation *>;

/// Gives each function to its most general instance, and copies to the others.
Homes copyFunctions(ArrayRef<Instance *> instances);

} // namespace mlir::nsa::inference

#endif // LIB_DIALECT_NSA_TRANSFORMS_COPIES_H
