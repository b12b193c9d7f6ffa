//===- HostArithmetic.h - Scalar ops that EmitC gets wrong ------*- C++ -*-===//

#ifndef LIB_TARGET_ASCEND_CPP_HOSTARITHMETIC_H
#define LIB_TARGET_ASCEND_CPP_HOSTARITHMETIC_H

#include "mlir/Transforms/DialectConversion.h"

namespace mlir::nsa {

/// Rewrites the scalar ops under `root` whose C++ would compute something else.
void prepareHostArithmetic(Operation *root);

/// They take the place of some of upstream's patterns from arith to EmitC.
void populateHostArithmeticPatterns(const TypeConverter &converter,
                                    RewritePatternSet &patterns);

} // namespace mlir::nsa

#endif // LIB_TARGET_ASCEND_CPP_HOSTARITHMETIC_H
