//===- Reductions.h - Reductions as loops in parallel ops -------*- C++ -*-===//

#ifndef LIB_CPU_TENSORS_REDUCTIONS_H
#define LIB_CPU_TENSORS_REDUCTIONS_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace mlir::nsa {

class IndexBuilder;

/// Builds what `op` yields at one point of its loops. It reads the inputs with
/// `tensor.extract`; `accumulators` stand for the outputs.
SmallVector<Value> buildPayload(IndexBuilder &b, linalg::LinalgOp op,
                                ValueRange position, ValueRange accumulators);

/// Replaces a reduction on tensors by a parallel `linalg.generic` with the
/// reduction's loops in its body. Leaves any other op alone.
void nestReduction(linalg::LinalgOp op);

} // namespace mlir::nsa

#endif // LIB_CPU_TENSORS_REDUCTIONS_H
