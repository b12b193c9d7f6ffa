//===- FeedChunks.h - The feeds that reach into each chunk ------*- C++ -*-===//
//
// The result of feeds-repeat is cut into chunks of equal size, so that no
// count, however large, unbalances the work. The tables have an entry for each
// chunk: one for each row would be as large as narrow data.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_TARGET_CPU_KERNELS_FEEDCHUNKS_H
#define LIB_TARGET_CPU_KERNELS_FEEDCHUNKS_H

#include "Target/CPU/Kernels/KernelEvaluator.h"

namespace mlir::nsa {

class FeedChunks {
public:
  /// Builds the tables, for a result with rows of `width` elements.
  FeedChunks(FeedsRepeatOp op, KernelEvaluator &sizes, const Size &width,
             const Size &rowsPerChunk);

  struct Chunk {
    Size number, firstRow, rows;
  };
  /// Passes each chunk's part of `result` through `fill`, in parallel. A row
  /// takes `pitch` positions of the first dimension.
  Value forEachChunk(Value result, const Size &pitch,
                     function_ref<Value(const Chunk &, Value part)> fill);

  /// `from` and `to` bound the feed's rows within the chunk.
  using FeedUpdate = function_ref<Value(Value tensor, const Size &feed,
                                        const Size &from, const Size &to)>;
  /// Passes `tensor` through `update` for each feed that may reach into
  /// `chunk`. Gives the outcome, and the number of rows that feeds fill.
  std::pair<Value, Size> forEachFeed(const Chunk &chunk, Value tensor,
                                     FeedUpdate update);

private:
  void locate();

  KernelEvaluator &sizes;
  KernelBuilder &b;
  /// The position of the counts among the operands.
  unsigned times;
  Size feedCount, allRows, rowsPerChunk, chunks;
  /// For each chunk and for the end: the first group of feeds that reaches into
  /// it, and the row of the result at which that group begins.
  Value firstGroups, firstGroupRows;
};

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_KERNELS_FEEDCHUNKS_H
