//===- Passes.h - Passes that sharpen types ---------------------*- C++ -*-===//

#ifndef DIALECT_NSA_TRANSFORMS_PASSES_H
#define DIALECT_NSA_TRANSFORMS_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Pass/Pass.h"

namespace mlir::nsa {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Dialect/NSA/Transforms/Passes.h.inc"

/// Sharpens the arguments of `function` by `types`, one for each, and updates
/// its calls. A failure is reported and changes nothing. The tensor dialect
/// must be loaded.
LogicalResult refineArguments(FunctionOpInterface function, TypeRange types);

} // namespace mlir::nsa

#endif // DIALECT_NSA_TRANSFORMS_PASSES_H
