//===- ScalarWorkarounds.h - Sound scalar code ------------------*- C++ -*-===//
//
// The numbers in these files' comments are issues and pull requests of
// llvm/llvm-project. Each fault is in MLIR 22.1.8.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_DIALECT_NSA_TRANSFORMS_SCALARWORKAROUNDS_H
#define LIB_DIALECT_NSA_TRANSFORMS_SCALARWORKAROUNDS_H

#include "mlir/Pass/Pass.h"

namespace mlir::nsa {

/// Rewrites the scalar ops and loops under `root` that upstream's patterns
/// would miscompile, and checks divisors and steps. Both back ends begin here.
void workAroundScalarFaults(Operation *root);

/// `--canonicalize` without the patterns that change results.
std::unique_ptr<Pass> createSoundCanonicalizerPass();

/// \name Its parts
/// @{
void normalizeControlFlow(Operation *root);
void normalizeArithmetic(Operation *root);
/// @}

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_TRANSFORMS_SCALARWORKAROUNDS_H
