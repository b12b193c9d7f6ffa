//===- Splittable.h - What upstream partitions correctly --------*- C++ -*-===//

#ifndef LIB_TARGET_MPI_SPLITTABLE_H
#define LIB_TARGET_MPI_SPLITTABLE_H

#include "Dialect/NSA/Scheduling/LoopSplits.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::nsa {

/// Whether the loops of `op` can be split at all. Any other op runs whole.
bool isSplittable(Operation *op);

/// The `SplitObstacle` of a splittable op.
std::string findObstacle(Operation *op, unsigned loop, int64_t parts);

/// For an op, the splits of its operands and then of its results.
using Proposals = DenseMap<Operation *, SmallVector<shard::ShardingArray, 0>>;

/// What `--sharding-propagation` finds for the ops of `function`, which stays
/// as it is.
FailureOr<Proposals> propagateShardings(func::FuncOp function);

} // namespace mlir::nsa

#endif // LIB_TARGET_MPI_SPLITTABLE_H
