//===- FeedsRepeat.cpp - The kernel of feeds-repeat -----------------------===//
//
//   parallel for each chunk of the result's rows:
//     for each feed that reaches into the chunk: copy it to its rows
//     zero the rows that are left
//
// NarrowFeeds.h has the variant for rows of a few elements.
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/Kernels/FeedChunks.h"
#include "Target/CPU/Kernels/NarrowFeeds.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

static constexpr int64_t kElementsPerChunk = 1 << 16;
static constexpr int64_t kMinStagedRows = 4096;

/// Fills `result` with a broadcast of each feed, and then with zeros.
static Value broadcastFeeds(KernelEvaluator &sizes, FeedChunks &chunks,
                            Value feeds, Value result) {
  KernelBuilder &b = sizes.b;
  auto repeat = [&](Value part, const Size &feed, const Size &from,
                    const Size &to) {
    Value copies = b.extractRows(part, from, sizes.sub(to, from));
    auto broadcast = linalg::BroadcastOp::create(b, b.extractRow(feeds, feed),
                                                 copies, ArrayRef<int64_t>{0});
    return b.putBack(broadcast->getResult(0), copies);
  };
  auto fillChunk = [&](ValueRange cursor, const Size &rows, Value part) {
    Values walk = chunks.forEachFeed(cursor, rows, part, repeat);
    return b.zeroRows(walk[FeedChunks::Tensor], walk[FeedChunks::Filled], rows);
  };
  return chunks.forEachChunk(result, /*pitch=*/1, fillChunk);
}

/// The feeds with all dimensions after the first merged, as in `result`, whose
/// type may know a row's size where the operand's does not.
static Value flattenFeeds(FeedsRepeatOp op, KernelEvaluator &sizes,
                          Value result) {
  KernelBuilder &b = sizes.b;
  unsigned rank = sizes.getResultShape().size();
  Value feeds = b.mergeDims(op.getFeeds(), 1, rank - 1);
  auto type = cast<TensorType>(result.getType());
  SmallVector<int64_t> shape(type.getShape());
  shape.front() = op.getFeeds().getType().getDimSize(0);
  return b.castTensor(feeds, type.clone(shape));
}

Values FeedsRepeatOp::buildCPUKernel(KernelBuilder &b, KernelEvaluator &sizes) {
  Shape shape = sizes.getResultShape();
  Type element = getElementTypeOrSelf(getFeeds());
  if (sizes.getOperandShape(getTimesMutable()).front().known == 0 ||
      getFeeds().getType().getDimSize(0) == 0)
    return {b.createZeros(shape, element)};

  Size width = sizes.product(ArrayRef(shape).drop_front());
  // Staging takes longer to compile than it could save on a few rows.
  Condition isStaged = sizes.both(sizes.atMost(kMinStagedRows, shape[0]),
                                  sizes.atMost(width, kMaxNarrowWidth));
  Size rowsPerChunk = sizes.countGroups(kElementsPerChunk, sizes.max(width, 1));
  rowsPerChunk = sizes.select(isStaged, b.roundUp(rowsPerChunk, kAlignedRows),
                              rowsPerChunk);

  // A result too large for memory fails before its tables are filled.
  Shape flatShape = {shape[0]};
  if (shape.size() > 1)
    flatShape.push_back(width);
  Value result = b.createEmpty(flatShape, element);
  FeedChunks chunks(*this, sizes, width, rowsPerChunk);
  Value feeds = flattenFeeds(*this, sizes, result);
  auto stage = [&]() -> Values {
    return {repeatNarrowFeeds(sizes, chunks, feeds, width, result)};
  };
  auto broadcast = [&]() -> Values {
    return {broadcastFeeds(sizes, chunks, feeds, result)};
  };
  Value filled = b.choose(isStaged, stage, broadcast).front();
  return {b.splitDim(filled, 1, shape)};
}
