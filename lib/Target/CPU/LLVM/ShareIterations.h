//===- ShareIterations.h - Handing iterations to threads --------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_LLVM_SHAREITERATIONS_H
#define LIB_TARGET_CPU_LLVM_SHAREITERATIONS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::nsa {

/// Turns each loop of Threads.h into branches, in which the threads draw their
/// iterations from an atomic counter. OpenMP's runtimes differ in the calls for
/// that, and Debian's takes a microsecond for each, to format a debug message.
void shareIterations(ModuleOp module);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_LLVM_SHAREITERATIONS_H
