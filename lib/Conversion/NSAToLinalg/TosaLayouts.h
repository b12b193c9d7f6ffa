//===- TosaLayouts.h - TOSA ops that only move elements ---------*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOLINALG_TOSALAYOUTS_H
#define LIB_CONVERSION_NSATOLINALG_TOSALAYOUTS_H

#include "mlir/IR/Operation.h"

namespace mlir::nsa {

/// Replaces the TOSA ops whose upstream lowerings skip checks or fail on
/// dynamic sizes, and takes from each other op what only its declared type
/// knows.
void prepareTosaOps(Operation *root);

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOLINALG_TOSALAYOUTS_H
