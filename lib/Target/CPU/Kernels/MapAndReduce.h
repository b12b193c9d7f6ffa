//===- MapAndReduce.h - Ops that both map and reduce ------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_KERNELS_MAPANDREDUCE_H
#define LIB_TARGET_CPU_KERNELS_MAPANDREDUCE_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace mlir::nsa {

/// Replaces an unused op, which reduces its last loop for some outputs and not
/// for others, by loops that carry the reduced ones as scalars. Gives their
/// results.
SmallVector<Value> serializeMapAndReduce(linalg::LinalgOp op);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_KERNELS_MAPANDREDUCE_H
