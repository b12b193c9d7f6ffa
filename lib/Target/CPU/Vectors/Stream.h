//===- Stream.h - Stores that bypass the cache ------------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_VECTORS_STREAM_H
#define LIB_TARGET_CPU_VECTORS_STREAM_H

#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "Target/CPU/Access.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"

namespace mlir::nsa {

/// The only store of a row, into a buffer whose alignment is known.
class Stream {
public:
  /// A whole vector can be streamed only to a multiple of this many bytes.
  static constexpr int64_t kAlignment = 32;

  /// `accesses` are those of `row` that differ between its iterations.
  static std::optional<Stream> find(scf::ForOp row, ArrayRef<Access> accesses);

  int64_t getElementBytes() const { return store.getElementBytes(); }
  /// The elements in `kAlignment` bytes.
  int64_t getGranule() const { return kAlignment / getElementBytes(); }

  /// Whether the buffer is too large to gain from the cache.
  Value buildIsLarge(CodeBuilder &b) const;
  /// Whether all rows of `extent` elements start and end at whole granules.
  Value buildIsAligned(CodeBuilder &b, Value extent) const;
  /// The elements of this row before its first whole granule.
  Value buildLead(CodeBuilder &b) const;

private:
  Stream(Access store, memref::AllocOp allocation, Value firstColumn)
      : store(store), allocation(allocation), firstColumn(firstColumn) {}

  /// The stride of each dimension but the last, and then the position of the
  /// first element of the row whose indices are 0.
  SmallVector<Value> buildLayout(CodeBuilder &b) const;

  Access store;
  memref::AllocOp allocation;
  /// Null for 0.
  Value firstColumn;
};

/// Orders the streamed stores of `team` before the plain store with which a
/// thread signals that it is done.
void fenceStreams(omp::ParallelOp team);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_VECTORS_STREAM_H
