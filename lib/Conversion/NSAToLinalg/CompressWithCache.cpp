//===- CompressWithCache.cpp - The definition of the cache update ---------===//

#include "Conversion/NSAToLinalg/TensorBuilder.h"
#include "Dialect/NSA/Shape/Compress.h"
#include "Dialect/NSA/Shape/IRShapeEvaluator.h"

using namespace mlir;
using namespace mlir::nsa;

/// Row `slot` of `cache`, whose pages are counted flat.
static Value sliceCacheRow(TensorBuilder &b, Value cache, const Size &slot) {
  auto type = cast<RankedTensorType>(cache.getType());
  SmallVector<OpFoldResult> shape = tensor::getMixedSizes(b, b.getLoc(), cache);
  SmallVector<OpFoldResult> offsets(shape.size(), b.getIndexAttr(0));
  SmallVector<OpFoldResult> strides(shape.size(), b.getIndexAttr(1));
  offsets[0] = b.index(slot);
  if (type.getRank() == 4) {
    Value pageSize = b.max(b.index(shape[1]), 1);
    offsets[0] = b.div(slot, pageSize);
    offsets[1] = b.rem(slot, pageSize);
  }
  std::fill(shape.begin(), shape.end() - 2, b.getIndexAttr(1));
  return tensor::ExtractSliceOp::create(b, cache, offsets, shape, strides);
}

Values CompressWithCacheOp::lowerToLinalg(TensorBuilder &b,
                                          IRShapeEvaluator &sizes) {
  enum : uint8_t { Head, Channel, Offset };
  Windowing windowing{getBlockSize(), getStride(), getSeqLenType(),
                      Layout::TND};
  Shape pool = sizes.getOperandShape(getXMutable());
  Value pageSize = b.max(pool[1], 1);
  auto read = [&](OpOperand &list, ArrayRef<Size> position) {
    return sizes.readEntry(list.getOperandNumber(), position);
  };

  auto sumWindow = [&](Value sequence, Value start) {
    Indexed zeros(b.createZeros({pool[2], pool[3]}, b.getF64Type()));
    return b.createGeneric(
        Indexed(getW(), {Offset, Head}), zeros, [&](ValueRange pair) -> Value {
          Value token = b.add(start, b.getLoopIndex(Offset));
          Values position = {
              read(getPagesMutable(), {sequence, b.div(token, pageSize)}).value,
              b.rem(token, pageSize), b.getLoopIndex(Head),
              b.getLoopIndex(Channel)};
          Value x = b.convertFloat(
              tensor::ExtractOp::create(b, getX(), position), b.getF64Type());
          Value term = arith::MulFOp::create(
              b, x, b.convertFloat(pair[0], b.getF64Type()));
          return arith::AddFOp::create(b, pair[1], term);
        });
  };
  auto visit = [&](Value sequence, ValueRange state) -> Values {
    Value cache = state[0], begin = state[1];
    Size length = windowing.getLength(sizes, begin,
                                      read(getLensMutable(), Size(sequence)));
    Size slot = read(getSlotsMutable(), Size(sequence));
    auto write = [&]() -> Values {
      Indexed row(sliceCacheRow(b, cache, slot));
      Indexed sums(sumWindow(sequence, b.sub(length, getBlockSize())), {});
      sums.indices.assign(row.indices.end() - 2, row.indices.end());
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
