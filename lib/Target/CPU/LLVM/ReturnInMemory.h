//===- ReturnInMemory.h - Many results through a pointer --------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_LLVM_RETURNINMEMORY_H
#define LIB_TARGET_CPU_LLVM_RETURNINMEMORY_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

namespace mlir::nsa {

/// Makes each private function with several results store them in its caller's
/// frame. As one struct, they would cost LLVM quadratic time.
void returnInMemory(ModuleOp module, const LLVMTypeConverter &converter);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_LLVM_RETURNINMEMORY_H
