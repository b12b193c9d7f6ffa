//===- Patterns.h - The rewrites from nsa to ascend -------------*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOASCEND_PATTERNS_H
#define LIB_CONVERSION_NSATOASCEND_PATTERNS_H

#include "mlir/Transforms/DialectConversion.h"

namespace mlir::nsa {

/// For each device list, the host array that it was last copied to.
using Downloads = DenseMap<Value, Value>;

/// Lowers the nsa operators, which must be within their chip's limits.
void populateOperatorToAscendPatterns(const TypeConverter &converter,
                                      RewritePatternSet &patterns,
                                      Downloads &downloads,
                                      bool customFeedsRepeat);

/// Lowers the upstream ops that make, read or choose between tensors.
void populateTensorToAscendPatterns(const TypeConverter &converter,
                                    RewritePatternSet &patterns);

/// Whether `populateTensorToAscendPatterns` covers `op`.
bool hasTensorToAscendPattern(Operation *op);

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOASCEND_PATTERNS_H
