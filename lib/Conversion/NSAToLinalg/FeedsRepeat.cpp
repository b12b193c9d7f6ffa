//===- FeedsRepeat.cpp - Feeds-repeat as linalg ---------------------------===//

#include "Conversion/NSAToLinalg/FeedChunks.h"
#include "Conversion/NSAToLinalg/NarrowFeeds.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

static constexpr int64_t kElementsPerChunk = 1 << 16;

/// Fills `result` with a broadcast of each feed, and then with zeros.
static Value broadcastFeeds(Lowering &lowering, FeedChunks &chunks, Value feeds,
                            Value result) {
  auto repeat = [&](Value part, const Size &feed, const Size &from,
                    const Size &to) {
    Value copies = lowering.extractRows(part, from, lowering.sub(to, from));
    auto broadcast = linalg::BroadcastOp::create(
        lowering.b, lowering.extractRow(feeds, feed), copies,
        ArrayRef<int64_t>{0});
    return lowering.putBack(broadcast->getResult(0), copies);
  };
  auto fillChunk = [&](const FeedChunks::Chunk &chunk, Value part) {
    auto [repeated, filled] = chunks.forEachFeed(chunk, part, repeat);
    return lowering.zeroRows(repeated, filled, chunk.rows);
  };
  return chunks.forEachChunk(result, /*pitch=*/1, fillChunk);
}

/// The feeds with all dimensions after the first merged, as in `result`, whose
/// type may know a row's size where the operand's does not.
static Value flattenFeeds(FeedsRepeatOp op, Lowering &lowering, Value result) {
  unsigned rank = lowering.getResultShape().size();
  Value feeds = lowering.mergeDims(op.getFeeds(), 1, rank - 1);
  auto type = cast<TensorType>(result.getType());
  SmallVector<int64_t> sizes(type.getShape());
  sizes.front() = op.getFeeds().getType().getDimSize(0);
  return lowering.castTensor(feeds, type.clone(sizes));
}

/// Whether to stage the rows. Staged chunks are smaller, so they would start
/// threads for a result that otherwise has one chunk.
static Condition shouldStage(Lowering &lowering, const Size &rows,
                             const Size &width) {
  if (rows.known && *rows.known <= kElementsPerChunk / kMaxNarrowWidth)
    return Condition(false);
  Condition isLarge =
      lowering.atMost(kElementsPerChunk + 1, lowering.mul(rows, width));
  return lowering.both(isLarge, lowering.atMost(width, kMaxNarrowWidth));
}

SmallVector<Value> nsa::lowerToLinalg(FeedsRepeatOp op, Lowering &lowering) {
  Shape shape = lowering.getResultShape();
  Type element = getElementTypeOrSelf(op.getFeeds());
  if (lowering.getOperandShape(op.getTimesMutable()).front().known == 0 ||
      op.getFeeds().getType().getDimSize(0) == 0)
    return {lowering.createZeros(shape, element)};

  Size width = lowering.product(ArrayRef(shape).drop_front());
  Condition isStaged = shouldStage(lowering, shape[0], width);
  Size rowsPerChunk =
      lowering.max(lowering.div(kElementsPerChunk, lowering.max(width, 1)), 1);
  rowsPerChunk = lowering.select(
      isStaged, getRowsPerNarrowChunk(lowering, width, element), rowsPerChunk);

  // A result too large for memory fails before its tables are filled.
  Shape flatShape = {shape[0]};
  if (shape.size() > 1)
    flatShape.push_back(width);
  Value result = lowering.createEmpty(flatShape, element);
  FeedChunks chunks(op, lowering, width, rowsPerChunk);
  Value feeds = flattenFeeds(op, lowering, result);
  auto stage = [&]() -> SmallVector<Value> {
    return {repeatNarrowFeeds(lowering, chunks, feeds, width, result)};
  };
  auto broadcast = [&]() -> SmallVector<Value> {
    return {broadcastFeeds(lowering, chunks, feeds, result)};
  };
  Value filled = lowering.choose(isStaged, stage, broadcast).front();
  return {lowering.splitDim(filled, 1, shape)};
}
