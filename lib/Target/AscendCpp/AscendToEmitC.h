//===- AscendToEmitC.h - From the ascend dialect to EmitC -------*- C++ -*-===//

#ifndef LIB_TARGET_ASCENDCPP_ASCENDTOEMITC_H
#define LIB_TARGET_ASCENDCPP_ASCENDTOEMITC_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::ascend {

/// Turns each function into an EmitC function that calls Prelude.h, takes a
/// reference for each result, and is named by `spellBodyName`.
LogicalResult convertToEmitC(ModuleOp module);

} // namespace mlir::ascend

#endif // LIB_TARGET_ASCENDCPP_ASCENDTOEMITC_H
