//===- Translation.h - From nsa to machine code -----------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_JIT_TRANSLATION_H
#define LIB_TARGET_CPU_JIT_TRANSLATION_H

#include "Dialect/NSA/Runtime/CodeGen.h"

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace mlir::nsa {

/// `emitCode` for `machine`, which was made for `cpu`.
llvm::Error emitCode(ModuleOp module, StringRef cpu,
                     llvm::TargetMachine &machine, CodeFormat format,
                     llvm::raw_pwrite_stream &os);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_JIT_TRANSLATION_H
