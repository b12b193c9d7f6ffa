//===- ReturnErrors.h - Errors as return values -----------------*- C++ -*-===//

#ifndef LIB_CPU_LLVM_RETURNERRORS_H
#define LIB_CPU_LLVM_RETURNERRORS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::nsa {

/// `(data, bytes) -> data`: hands a result over to the caller, as a block of
/// its own. The entries call it; `returnErrors` defines it.
inline constexpr StringLiteral kClaimFunction = "call.claim";

/// Threads a record of the current call through the functions of an LLVM
/// module. Each `nsa.check` and each allocation that fails then writes its
/// error and returns, up to the entry, which frees what is left.
void returnErrors(ModuleOp module);

} // namespace mlir::nsa

#endif // LIB_CPU_LLVM_RETURNERRORS_H
