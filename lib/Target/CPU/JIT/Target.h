//===- Target.h - The processor that code is compiled for -------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_JIT_TARGET_H
#define LIB_TARGET_CPU_JIT_TARGET_H

#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

#include <memory>

namespace mlir::nsa {

enum class CodeUse : uint8_t { RunHere, WriteToFile };

/// A machine for `cpu`, or for the host if that is empty. Code that is to run
/// here may use no instruction that the host lacks.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createTargetMachine(llvm::StringRef cpu, CodeUse use);

/// Runs LLVM's passes on the output of the CPU pipeline.
void optimizeLLVMIR(llvm::Module &module, llvm::TargetMachine &machine);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_JIT_TARGET_H
