//===- Transposition.h - Transposing in squares -----------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_MATRICES_TRANSPOSITION_H
#define LIB_TARGET_CPU_MATRICES_TRANSPOSITION_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace mlir::nsa {

/// Whether `op` only copies its input, and moves the last dimension.
bool isTransposition(linalg::LinalgOp op);

/// Replaces such an op on buffers by a parallel loop over tiles that fit the
/// cache. Leaves any other op alone.
void expandTransposition(linalg::LinalgOp op);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_MATRICES_TRANSPOSITION_H
