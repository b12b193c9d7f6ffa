//===- TransformScripts.h - Schedules that a module carries -----*- C++ -*-===//

#ifndef LIB_SUPPORT_TRANSFORMSCRIPTS_H
#define LIB_SUPPORT_TRANSFORMSCRIPTS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::nsa {

/// Leaves only the payload. `--transform-interpreter` keeps its script in the
/// module that it has scheduled.
void dropTransformScripts(ModuleOp module);

} // namespace mlir::nsa

#endif // LIB_SUPPORT_TRANSFORMSCRIPTS_H
