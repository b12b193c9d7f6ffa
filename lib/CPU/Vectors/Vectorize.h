//===- Vectorize.h - The parts of the vectoriser ----------------*- C++ -*-===//

#ifndef LIB_CPU_VECTORS_VECTORIZE_H
#define LIB_CPU_VECTORS_VECTORIZE_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir {
class AliasAnalysis;
} // namespace mlir

namespace mlir::nsa {

/// What the vectoriser needs to know about a CPU.
struct VectorTarget {
  unsigned registerBits = 128;
  /// Whether it has stores that bypass the cache.
  bool canStream = false;
};

/// If `loop` is an f64 sum of f32 terms whose flags allow it, adds short runs
/// in f32, and vectorises them where they read contiguous memory.
void optimizeSum(scf::ForOp loop, const VectorTarget &target);

/// Replaces a plain nest by `scf.for` loops, with vectors in the innermost.
void vectorizeNest(scf::ParallelOp nest, const VectorTarget &target,
                   AliasAnalysis &aliases);

} // namespace mlir::nsa

#endif // LIB_CPU_VECTORS_VECTORIZE_H
