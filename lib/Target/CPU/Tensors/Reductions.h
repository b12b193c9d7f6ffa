//===- Reductions.h - Reductions as loops in parallel ops -------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_TENSORS_REDUCTIONS_H
#define LIB_TARGET_CPU_TENSORS_REDUCTIONS_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace mlir::nsa {

/// The element that `tensor` holds everywhere, if a fill shows that.
Value getFillValue(Value tensor);

/// Whether `op` reduces on tensors, and gives each point of its parallel loops
/// an element of its own in every output.
bool isNestableReduction(linalg::LinalgOp op);

/// Replaces such a reduction by a parallel `linalg.generic` with the
/// reduction's loops in its body. Leaves any other op alone.
void nestReduction(linalg::LinalgOp op);

/// Replaces a float sum whose first loop reduces by partial sums over runs of
/// that loop, so that it reads its inputs in order and on all threads. Their
/// number follows from the shape alone. Gives the total.
Value sumInParts(linalg::LinalgOp op);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_TENSORS_REDUCTIONS_H
