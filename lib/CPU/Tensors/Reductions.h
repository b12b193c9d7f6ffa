//===- Reductions.h - Reductions as loops in parallel ops -------*- C++ -*-===//

#ifndef LIB_CPU_TENSORS_REDUCTIONS_H
#define LIB_CPU_TENSORS_REDUCTIONS_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::nsa {

class IndexBuilder;

/// Builds what `op` yields at one point of its loops. It extracts the elements
/// of the inputs that `mapping` lacks.
SmallVector<Value> buildPayload(IndexBuilder &b, linalg::LinalgOp op,
                                ArrayRef<Value> position,
                                IRMapping mapping = {});

/// Replaces a reduction on tensors by a parallel `linalg.generic` with the
/// reduction's loops in its body. Leaves any other op alone.
void nestReduction(linalg::LinalgOp op);

} // namespace mlir::nsa

#endif // LIB_CPU_TENSORS_REDUCTIONS_H
