//===- Reductions.h - Reductions as loops in parallel ops -------*- C++ -*-===//

#ifndef LIB_CPU_TENSORS_REDUCTIONS_H
#define LIB_CPU_TENSORS_REDUCTIONS_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace mlir::nsa {

/// Replaces a reduction on tensors by a parallel `linalg.generic` with the
/// reduction's loops in its body. Leaves any other op alone.
void nestReduction(linalg::LinalgOp op);

} // namespace mlir::nsa

#endif // LIB_CPU_TENSORS_REDUCTIONS_H
