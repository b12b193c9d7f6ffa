//===- EmitChecks.h - Run-time checks, less the proven ones -----*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_TRANSFORMS_EMITCHECKS_H
#define LIB_DIALECT_NSA_TRANSFORMS_EMITCHECKS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::nsa {

/// Who emits the checks that are not proven.
enum class Checker : uint8_t {
  /// `prepareChecks` itself, so that the lowering may move ops and share code.
  Beforehand,
  /// A lowering of all ops, which checks each in its place.
  Lowering,
  /// The same for a lowering of nsa ops alone, which knows `nsa.with_rows`.
  OperatorLowering,
};

/// Marks each op with what the code before it proves. Reports a contradiction
/// that is sure to be met.
LogicalResult prepareChecks(ModuleOp module, Checker checker);

/// Turns the declarations and `nsa.expect_sizes` under `root` into `nsa.check`,
/// or only erases them if there are to be no `runtimeChecks`.
void lowerExpectations(Operation *root, bool runtimeChecks = true);

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_TRANSFORMS_EMITCHECKS_H
