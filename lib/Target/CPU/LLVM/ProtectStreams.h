//===- ProtectStreams.h - Streamed stores that survive LLVM -----*- C++ -*-===//

#ifndef LIB_TARGET_CPU_LLVM_PROTECTSTREAMS_H
#define LIB_TARGET_CPU_LLVM_PROTECTSTREAMS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::nsa {

/// Keeps LLVM from reordering the non-temporal stores of `module`, and from
/// turning some into cached ones. Either makes a loop several times slower.
void protectStreams(ModuleOp module);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_LLVM_PROTECTSTREAMS_H
