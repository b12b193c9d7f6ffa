//===- Blocks.h - Lists of blocks on the device -----------------*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOASCEND_ATTENTION_BLOCKS_H
#define LIB_CONVERSION_NSATOASCEND_ATTENTION_BLOCKS_H

#include "Conversion/NSAToAscend/DeviceView.h"
#include "Dialect/NSA/Shape/Attention.h"

namespace mlir::nsa {

// In these functions, `own` is the i64 block that holds each query. It
// broadcasts with the lists, whose last dimension holds the blocks.

/// Whether each of the i64 `blocks` is one that its query sees.
inline DeviceView areVisible(const DeviceView &blocks, const DeviceView &own) {
  DeviceView isBlock = blocks >= blocks.getScalar(0);
  return isBlock & (own >= blocks);
}

/// Whether each of `blocks` is always chosen. Future blocks are not.
inline DeviceView areKept(const BlockChoice &choice, const DeviceView &blocks,
                          const DeviceView &own) {
  DeviceView isFirst = blocks.getScalar(choice.keepFirst) > blocks;
  DeviceView isLast = blocks > own - own.getScalar(choice.keepLast);
  DeviceView isKept = isFirst | isLast;
  return isKept & (own >= blocks);
}

/// The result `blocks`, from each query's best blocks in any order.
inline DeviceView listBlocks(const DeviceView &best, const DeviceView &own) {
  HostCodeBuilder &host = best.getHost();
  // The vector cores sort only floats, which hold these numbers exactly.
  DeviceView blocks = convertElements(
      sortRows(convertElements(best, host.b.getF32Type()), false).first,
      own.getElementType());
  // A query that has no more candidates than places gets them all.
  DeviceView places = DeviceView::iota(host, best.getSizes().back());
  DeviceView hasChoice = own >= own.getScalar(*best.getSizes().back().known);
  blocks = where(hasChoice, blocks, places);
  DeviceView isFuture = blocks > own;
  return convertElements(where(isFuture, own.getScalar(-1), blocks),
                         host.b.getI32Type());
}

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOASCEND_ATTENTION_BLOCKS_H
