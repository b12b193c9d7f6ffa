//===- Partition.h - One rank's share of a function -------------*- C++ -*-===//

#ifndef LIB_TARGET_MPI_PARTITION_H
#define LIB_TARGET_MPI_PARTITION_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::nsa {

/// Makes `function` compute the share of `rank`, one of `ranks`, and exchange
/// the rest through MPI. It still takes and returns whole
/// tensors. Every rank reaches the same collectives, in the same order.
LogicalResult partitionForRank(ModuleOp module, StringRef function, int rank,
                               int ranks);

/// Removes grids and sharding annotations, which leaves a program for one rank.
LogicalResult dropSharding(ModuleOp module);

} // namespace mlir::nsa

#endif // LIB_TARGET_MPI_PARTITION_H
