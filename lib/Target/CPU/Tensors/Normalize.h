//===- Normalize.h - Plainer forms of upstream ops --------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_TENSORS_NORMALIZE_H
#define LIB_TARGET_CPU_TENSORS_NORMALIZE_H

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::nsa {

/// Replaces the upstream ops under `root` that later upstream passes mishandle
/// or leave alone.
void normalizeUpstreamOps(Operation *root);

/// Replaces an expansion with two dynamic sizes in one group, on which
/// upstream's --expand-strided-metadata crashes. Gives the expanded tensor.
Value avoidDynamicExpansion(RewriterBase &rewriter, tensor::ExpandShapeOp op);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_TENSORS_NORMALIZE_H
