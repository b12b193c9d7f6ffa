//===- Collectives.h - From the shard dialect to MPI ------------*- C++ -*-===//

#ifndef LIB_TARGET_MPI_COLLECTIVES_H
#define LIB_TARGET_MPI_COLLECTIVES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Shard/IR/ShardOps.h"

namespace mlir::nsa {

/// Lowers what `--shard-partition` has put into `function`, for one `rank` of a
/// static grid.
LogicalResult lowerCollectives(func::FuncOp function, shard::GridOp grid,
                               int rank);

} // namespace mlir::nsa

#endif // LIB_TARGET_MPI_COLLECTIVES_H
