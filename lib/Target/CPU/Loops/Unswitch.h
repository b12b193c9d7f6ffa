//===- Unswitch.h - Hoisting a choice out of a loop -------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_LOOPS_UNSWITCH_H
#define LIB_TARGET_CPU_LOOPS_UNSWITCH_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::nsa {

/// If `loop` is little more than one `scf.if` that goes the same way in each
/// iteration, gives each branch a loop of its own. A short row of unknown
/// length then pays for the choice of its vectors only once.
void unswitch(scf::ForOp loop);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_LOOPS_UNSWITCH_H
