//===- OneShot.h - Upstream's bufferization, made sound ---------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_BUFFERS_ONESHOT_H
#define LIB_TARGET_CPU_BUFFERS_ONESHOT_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::nsa {

void registerBufferizationModels(DialectRegistry &registry);

/// Runs One-Shot Bufferize, with dense buffers at every call. With
/// `copiesOnWrite`, callers need not give up an argument that may be written.
LogicalResult runOneShotBufferize(ModuleOp module, bool copiesOnWrite);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_BUFFERS_ONESHOT_H
