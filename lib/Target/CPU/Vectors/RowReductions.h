//===- RowReductions.h - Maxima and sums along a row ------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_VECTORS_ROWREDUCTIONS_H
#define LIB_TARGET_CPU_VECTORS_ROWREDUCTIONS_H

#include "Target/CPU/Vectors/VectorTarget.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::nsa {

/// Replaces a loop of `nsa_cpu.combine` over contiguous memory by vector code,
/// with partial results in the lanes. Leaves any other loop alone.
void vectorizeReduction(scf::ForOp loop, const VectorTarget &target);

/// Whether `outer` holds such a loop.
bool hasRowReduction(scf::ForOp outer, const VectorTarget &target);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_VECTORS_ROWREDUCTIONS_H
