//===- TosaToLinalg.h - From TOSA to linalg, for any back end ---*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOLINALG_TOSATOLINALG_H
#define LIB_CONVERSION_NSATOLINALG_TOSATOLINALG_H

#include "mlir/Pass/PassManager.h"

namespace mlir::nsa {

/// Adds the dialects that a pass needs to call `lowerTosaOps`.
void addTosaLoweringDialects(DialectRegistry &registry);

/// Turns the TOSA ops of a `func.func` into linalg, tensor, arith and scf ops.
/// `runPipeline` is that of the calling pass.
LogicalResult
lowerTosaOps(Operation *function,
             function_ref<LogicalResult(OpPassManager &)> runPipeline);

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOLINALG_TOSATOLINALG_H
