//===- ReturnErrors.h - Errors as return values -----------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_LLVM_RETURNERRORS_H
#define LIB_TARGET_CPU_LLVM_RETURNERRORS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::nsa {

/// Threads a record of the current call through the functions of an LLVM
/// module. Each `nsa.check` and each allocation that fails then writes its
/// error and returns, up to the entry, which frees what is left.
void returnErrors(ModuleOp module);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_LLVM_RETURNERRORS_H
