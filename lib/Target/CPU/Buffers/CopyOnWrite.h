//===- CopyOnWrite.h - Buffers that are shared until written ----*- C++ -*-===//
//
// Upstream's analysis of which writes may be in place loses track of aliases at
// calls and loops, and takes more than linear time. So it sees only kernels.
// The functions that direct them never write, and pass buffers round freely. A
// kernel proves at run time, by the count of references, that nothing else can
// see the argument that it is about to write.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_TARGET_CPU_BUFFERS_COPYONWRITE_H
#define LIB_TARGET_CPU_BUFFERS_COPYONWRITE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::nsa {

/// The functions that need no analysis: they only pass tensors on, and so do
/// all their callers.
SmallVector<func::FuncOp> findDirectors(ModuleOp module);

/// Turns their tensors into dense buffers, one for one.
void bufferizeDirectors(ModuleOp module, ArrayRef<func::FuncOp> directors);

/// Makes a bufferized function copy `argument` unless it holds the only
/// reference to it.
void copyUnlessUnique(BlockArgument argument);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_BUFFERS_COPYONWRITE_H
