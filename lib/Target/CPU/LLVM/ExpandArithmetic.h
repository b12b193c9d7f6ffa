//===- ExpandArithmetic.h - Arithmetic that LLVM lacks ----------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_LLVM_EXPANDARITHMETIC_H
#define LIB_TARGET_CPU_LLVM_EXPANDARITHMETIC_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::nsa {

/// Expands the ops that LLVM lacks, or would turn into a call for each lane.
void expandArithmetic(ModuleOp module);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_LLVM_EXPANDARITHMETIC_H
