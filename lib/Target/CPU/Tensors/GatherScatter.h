//===- GatherScatter.h - Gather and scatter, element by element -*- C++ -*-===//

#ifndef LIB_TARGET_CPU_TENSORS_GATHERSCATTER_H
#define LIB_TARGET_CPU_TENSORS_GATHERSCATTER_H

#include "mlir/IR/Operation.h"

namespace mlir::nsa {

/// Replaces `tensor.gather` and `tensor.scatter`, which upstream cannot lower,
/// by ops on single elements. Those have yet to get their bounds checks.
void expandGatherAndScatter(Operation *root);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_TENSORS_GATHERSCATTER_H
