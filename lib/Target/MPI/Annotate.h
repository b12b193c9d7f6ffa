//===- Annotate.h - A sharding for every tensor -----------------*- C++ -*-===//

#ifndef LIB_TARGET_MPI_ANNOTATE_H
#define LIB_TARGET_MPI_ANNOTATE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Shard/IR/ShardOps.h"

namespace mlir::nsa {

/// Completes the annotations of a function of one block, in the form that
/// `--shard-partition` gets right. Arguments and results are whole. An op that
/// runs whole is hidden from that pass in a region.
LogicalResult annotateFully(func::FuncOp function, shard::GridOp grid);

/// Takes the hidden ops out of their regions again.
void revealWholeOps(func::FuncOp function);

} // namespace mlir::nsa

#endif // LIB_TARGET_MPI_ANNOTATE_H
