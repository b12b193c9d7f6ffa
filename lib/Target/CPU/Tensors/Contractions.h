//===- Contractions.h - Contractions as dots --------------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_TENSORS_CONTRACTIONS_H
#define LIB_TARGET_CPU_TENSORS_CONTRACTIONS_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace mlir::nsa {

/// Whether `op` sums the products of two of its inputs, with any indexing maps
/// that only pick loops and with any casts.
bool isContraction(linalg::LinalgOp op);

/// Replaces a contraction by a parallel `linalg.generic` with an `nsa_cpu.dot`
/// in its body. Leaves any other op alone.
void convertToDot(linalg::LinalgOp op);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_TENSORS_CONTRACTIONS_H
