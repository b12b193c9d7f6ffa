//===- Exchanges.h - Functions in which ranks communicate -------*- C++ -*-===//
//
// MPI works on buffers. Among a function's tensors those would keep it from
// being cut into kernels, so each exchange is a function of its own.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_TARGET_MPI_EXCHANGES_H
#define LIB_TARGET_MPI_EXCHANGES_H

#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Shard/IR/ShardOps.h"

namespace mlir::nsa {

/// Upstream's mpi dialect has no gather, so the process that runs the code must
/// export this function of five `int64_t`: (address, rows, bytes, group,
/// place). The ranks that pass one `group` share a buffer of `rows` rows. Each
/// row has `bytes` from each of them, in the order of their `place`. A rank has
/// filled in its own, and gets the others.
constexpr StringLiteral kAllGatherName = "nsaRunAllGather";

/// A function, in no module, that sums a tensor of `type` along `gridAxes`.
FailureOr<func::FuncOp> buildAllReduce(Location loc, Type type,
                                       shard::GridOp grid,
                                       ArrayRef<shard::GridAxis> gridAxes);

/// The same for `op`, on the rank with the indices `place`.
func::FuncOp buildAllGather(shard::AllGatherOp op, shard::GridOp grid,
                            ArrayRef<int64_t> place);

} // namespace mlir::nsa

#endif // LIB_TARGET_MPI_EXCHANGES_H
