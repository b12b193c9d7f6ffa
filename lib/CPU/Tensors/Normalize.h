//===- Normalize.h - Plainer forms of upstream ops --------------*- C++ -*-===//

#ifndef LIB_CPU_TENSORS_NORMALIZE_H
#define LIB_CPU_TENSORS_NORMALIZE_H

namespace mlir {
class Operation;
} // namespace mlir

namespace mlir::nsa {

/// Replaces the upstream ops under `root` that later upstream passes mishandle
/// or leave alone.
void normalizeUpstreamOps(Operation *root);

} // namespace mlir::nsa

#endif // LIB_CPU_TENSORS_NORMALIZE_H
