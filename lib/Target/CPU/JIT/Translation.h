//===- Translation.h - From nsa to optimized LLVM IR ------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_JIT_TRANSLATION_H
#define LIB_TARGET_CPU_JIT_TRANSLATION_H

#include "mlir/IR/BuiltinOps.h"

#include <memory>

namespace llvm {
class LLVMContext;
class Module;
class TargetMachine;
} // namespace llvm

namespace mlir::nsa {

/// Runs the CPU pipeline on `module`, for `cpu` or, if that is empty, the host.
LogicalResult lowerToLLVMDialect(ModuleOp module, StringRef cpu,
                                 bool isPortable);

/// Translates the result and optimizes it. Gives null after a diagnostic.
std::unique_ptr<llvm::Module> translateAndOptimize(ModuleOp module,
                                                   llvm::TargetMachine &machine,
                                                   llvm::LLVMContext &context);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_JIT_TRANSLATION_H
