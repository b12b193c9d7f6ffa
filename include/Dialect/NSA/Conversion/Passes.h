//===- Passes.h - From nsa to upstream dialects -----------------*- C++ -*-===//

#ifndef DIALECT_NSA_CONVERSION_PASSES_H
#define DIALECT_NSA_CONVERSION_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir {
class RewritePatternSet;
} // namespace mlir

namespace mlir::nsa {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Dialect/NSA/Conversion/Passes.h.inc"

/// Adds the patterns of `--convert-nsa-to-linalg`, for any pattern driver. They
/// decline an op with an unranked operand. The arith, cf, linalg, math, scf and
/// tensor dialects must be loaded.
void populateNSAToLinalgPatterns(
    RewritePatternSet &patterns,
    const ConvertNSAToLinalgPassOptions &options = {});

} // namespace mlir::nsa

#endif // DIALECT_NSA_CONVERSION_PASSES_H
