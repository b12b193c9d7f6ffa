//===- CompressWithCache.cpp - The definition of the cache update ---------===//

#include "Conversion/NSAToLinalg/TensorBuilder.h"
#include "Dialect/NSA/Shape/Compress.h"
#include "Dialect/NSA/Shape/IRShapeEvaluator.h"

using namespace mlir;
using namespace mlir::nsa;

/// Row `slot` of `cache`, whose pages are counted flat, as [N, D].
static Value sliceCacheRow(TensorBuilder &b, Value cache, const Size &slot) {
  Shape shape = b.getSizes(cache);
  if (shape.size() == 3)
    return b.extractRow(cache, slot);
  Value pageSize = b.max(shape[1], 1);
  return b.extractSlice(
      cache, {{0, b.div(slot, pageSize)}, {1, b.rem(slot, pageSize)}});
}

Values CompressWithCacheOp::lowerToLinalg(TensorBuilder &b,
                                          IRShapeEvaluator &sizes) {
  Windowing windowing{getBlockSize(), getStride(), getSeqLenType(),
                      Layout::TND};
  Shape pool = sizes.getOperandShape(getXMutable());
  Value pageSize = b.max(pool[1], 1);
  auto read = [&](OpOperand &list, ArrayRef<Size> position) {
    return sizes.readEntry(list.getOperandNumber(), position);
  };

  auto sumWindow = [&](Value sequence, Value start) {
    auto addToken = [&](Value offset, ValueRange sums) -> Values {
      Value token = b.add(start, offset);
      Size page = read(getPagesMutable(), {sequence, b.div(token, pageSize)});
      Indexed x(
          b.extractSlice(getX(), {{0, page}, {1, b.rem(token, pageSize)}}));
      Indexed w(b.extractRow(getW(), offset));
      return {b.addProducts(x, w, Indexed(sums[0]))};
    };
    Value zeros = b.createZeros({pool[2], pool[3]}, b.getF64Type());
    return b.loop(0, getBlockSize(), zeros, addToken).front();
  };
  auto visit = [&](Value sequence, ValueRange state) -> Values {
    Value cache = state[0], begin = state[1];
    Size length = windowing.getLength(sizes, begin,
                                      read(getLensMutable(), Size(sequence)));
    Size slot = read(getSlotsMutable(), Size(sequence));
    auto write = [&]() -> Values {
      Indexed row(sliceCacheRow(b, cache, slot));
      Indexed sums(sumWindow(sequence, b.sub(length, getBlockSize())));
      Value rounded = b.createGeneric(sums, row, [&](ValueRange pair) {
        return b.convertFloat(pair[0], pair[1].getType());
      });
      return {b.putBack(rounded, row.tensor)};
    };
    Condition isSet = sizes.atMost(0, slot);
    Condition writes =
        sizes.both(isSet, windowing.completesWindow(sizes, length));
    return {b.choose(writes, write, [&] { return Values{cache}; }).front(),
            b.add(begin, length)};
  };
  Size count = sizes.getOperandShape(getLensMutable()).front();
  return {b.loop(0, count, {getCache(), b.index(0)}, visit).front()};
}
