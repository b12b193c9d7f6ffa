//===- OpenMP.h - The process's OpenMP runtime ------------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_JIT_OPENMP_H
#define LIB_TARGET_CPU_JIT_OPENMP_H

#include "mlir/Support/LLVM.h"

namespace mlir::nsa {

bool isOpenMPSymbol(StringRef name);

/// The address of a function that generated code imports, or null.
///
/// Two runtimes would fight over the cores, and two copies of LLVM's abort the
/// process. So this takes the one that is loaded: LLVM's, Intel's or GNU's.
/// With none, it loads LLVM's so that later libraries use that one too.
void *findInOpenMP(StringRef symbol);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_JIT_OPENMP_H
