//===- NarrowFeeds.h - Repeating rows of a few elements ---------*- C++ -*-===//
//
// Such rows are too short to be streamed in vectors, and the CPU cannot predict
// the end of a loop over a feed's count. So each tile of a chunk is built in a
// small staging tensor, with no branch on a small count, and copied as one row.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_TARGET_CPU_KERNELS_NARROWFEEDS_H
#define LIB_TARGET_CPU_KERNELS_NARROWFEEDS_H

#include "Target/CPU/Kernels/FeedChunks.h"

namespace mlir::nsa {

/// The most elements in a narrow row.
constexpr int64_t kMaxNarrowWidth = 32;
/// A multiple of this many rows ends at a cache line.
constexpr int64_t kAlignedRows = 32;

/// Fills `result`, which like `feeds` has rows of `width` elements, in one
/// dimension or none.
Value repeatNarrowFeeds(KernelEvaluator &sizes, FeedChunks &chunks, Value feeds,
                        const Size &width, Value result);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_KERNELS_NARROWFEEDS_H
