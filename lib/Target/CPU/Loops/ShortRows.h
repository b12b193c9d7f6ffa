//===- ShortRows.h - Full vectors for short rows with a broadcast *- C++
//-*-===//

#ifndef LIB_TARGET_CPU_LOOPS_SHORTROWS_H
#define LIB_TARGET_CPU_LOOPS_SHORTROWS_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::nsa {

/// Runs a costly body over tiles of short or ragged rows, each tile as one long
/// row. What the body does not read contiguously is first spread out in a small
/// buffer. Leaves any other loop alone.
void packShortRows(scf::ParallelOp loop);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_LOOPS_SHORTROWS_H
