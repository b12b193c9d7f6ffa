//===- EmitCStages.h - From the ascend dialect to EmitC ---------*- C++ -*-===//

#ifndef LIB_TARGET_ASCEND_CPP_EMITCSTAGES_H
#define LIB_TARGET_ASCEND_CPP_EMITCSTAGES_H

#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir {
class RewritePatternSet;
class TypeConverter;
} // namespace mlir

namespace mlir::ascend {

/// The statement that hands a result to the caller.
inline constexpr StringLiteral kAssignResult = "{} = {};";

/// Turns each function into an EmitC function that calls the prelude, takes a
/// reference for each result, and is named by `spellBodyName`.
LogicalResult convertToEmitC(ModuleOp module);

void populateLaunchToEmitCPattern(const TypeConverter &converter,
                                  RewritePatternSet &patterns);

/// Releases each tensor after its last use, records source locations for the
/// errors of CANN, and joins scalar operators into expressions.
LogicalResult finishEmitC(emitc::FuncOp function);

} // namespace mlir::ascend

#endif // LIB_TARGET_ASCEND_CPP_EMITCSTAGES_H
