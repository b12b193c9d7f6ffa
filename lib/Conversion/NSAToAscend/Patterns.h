//===- Patterns.h - The rewrites from nsa to ascend -------------*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOASCEND_PATTERNS_H
#define LIB_CONVERSION_NSATOASCEND_PATTERNS_H

#include "mlir/Transforms/DialectConversion.h"

namespace mlir::nsa {

/// What the lowerings of one module's operators share.
struct OperatorContext {
  /// Whether to call kernels that CANN ships only as source.
  bool usesCustomKernels = false;
  /// See `findOpsWithRegularBlocks`.
  DenseSet<Operation *> opsWithRegularBlocks;
  /// For each device list, the host array that it was last copied to.
  DenseMap<Value, Value> downloads;
};

/// Lowers the nsa operators, which must be within their chip's limits.
void populateOperatorToAscendPatterns(const TypeConverter &converter,
                                      RewritePatternSet &patterns,
                                      OperatorContext &context);

/// Lowers linalg ops, and those for which `isElementwiseOnTensors` holds.
void populateArithmeticToAscendPatterns(const TypeConverter &converter,
                                        RewritePatternSet &patterns);
bool isElementwiseOnTensors(Operation *op);

/// Lowers the upstream ops that make, read, cut, join or choose between
/// tensors.
void populateTensorToAscendPatterns(const TypeConverter &converter,
                                    RewritePatternSet &patterns);

/// Turns `scf.forall` into `scf.for`, and affine index arithmetic into arith.
void simplifyTileLoops(Operation *root);

/// Whether `populateTensorToAscendPatterns` covers `op`.
bool hasTensorToAscendPattern(Operation *op);

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOASCEND_PATTERNS_H
