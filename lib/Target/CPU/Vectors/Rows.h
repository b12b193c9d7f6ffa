//===- Rows.h - Vectorising independent iterations --------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_VECTORS_ROWS_H
#define LIB_TARGET_CPU_VECTORS_ROWS_H

#include "Target/CPU/Vectors/VectorTarget.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir {
class AliasAnalysis;
} // namespace mlir

namespace mlir::nsa {

/// Replaces a loop from 0, whose iterations are independent, by vector loops.
/// Leaves it alone if it reads or writes with a stride.
void vectorizeRow(scf::ForOp row, const VectorTarget &target,
                  AliasAnalysis &aliases);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_VECTORS_ROWS_H
