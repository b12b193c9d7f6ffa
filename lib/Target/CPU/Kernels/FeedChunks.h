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

  /// A walk over the feeds stands at a `Feed` whose copies begin at `Row`. That
  /// counts from the first row still to fill, and so is never positive. A walk
  /// gives such a cursor, the rows that feeds have `Filled`, and its `Tensor`.
  enum : uint8_t { Feed, Row, Filled, Tensor };

  using Fill =
      function_ref<Value(ValueRange cursor, const Size &rows, Value part)>;
  /// Passes each chunk's part of `result` through `fill`, in parallel. A row
  /// takes `pitch` positions of the first dimension.
  Value forEachChunk(Value result, const Size &pitch, Fill fill);

  /// `from` and `to` bound the feed's copies.
  using Update = function_ref<Value(Value tensor, const Size &feed,
                                    const Size &from, const Size &to)>;
  /// Passes `tensor`, if any, through `update` for each feed in the next
  /// `rows`.
  Values forEachFeed(ValueRange cursor, const Size &rows,
                     Value tensor = nullptr, Update update = nullptr);

private:
  Values walk(const Size &length, function_ref<Size(const Size &)> getCount,
              ValueRange cursor, const Size &rows, Value tensor = nullptr,
              Update update = nullptr);
  void locateChunks();

  KernelEvaluator &sizes;
  KernelBuilder &b;
  /// The position of the counts among the operands.
  unsigned times;
  Size feedCount, allRows, rowsPerChunk, chunks;
  /// For each chunk, the cursor of a walk over groups of feeds.
  Value firstGroups, firstGroupRows;
};

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_KERNELS_FEEDCHUNKS_H
