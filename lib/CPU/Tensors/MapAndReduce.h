//===- MapAndReduce.h - Ops that both map and reduce ------------*- C++ -*-===//

#ifndef LIB_CPU_TENSORS_MAPANDREDUCE_H
#define LIB_CPU_TENSORS_MAPANDREDUCE_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace mlir::nsa {

/// Replaces an op in an `scf.forall` that reduces its last loop for some
/// outputs and not for others by loops, which carry the reduced ones as
/// scalars. Leaves any other op alone.
void serializeMapAndReduce(linalg::LinalgOp op);

} // namespace mlir::nsa

#endif // LIB_CPU_TENSORS_MAPANDREDUCE_H
