//===- NarrowFeeds.cpp - Repeating rows of a few elements -----------------===//

#include "Conversion/NSAToLinalg/NarrowFeeds.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

/// Few enough that reading the feeds and writing the result overlap in time.
static constexpr int64_t kStagedBits = int64_t{4096} * 8;
/// Chunks of a multiple of this many rows start at a cache line.
static constexpr int64_t kRowsPerLine = 32;
/// A block is the widest vector, filled with copies of one row.
static constexpr int64_t kBlockBits = 512;
/// Each column of a block takes a load and a select, so wider rows are copied
/// one by one.
static constexpr int64_t kMaxBlockedWidth = 8;
/// Rows of this many bits or more get two blocks, as a count often exceeds one.
static constexpr int64_t kMinDoubledBits = 128;

static int64_t getStagedElements(Type element) {
  return kStagedBits / element.getIntOrFloatBitWidth();
}

namespace {
class Stager {
public:
  using Chunk = FeedChunks::Chunk;

  Stager(Lowering &lowering, FeedChunks &chunks, Value feeds, const Size &width)
      : lowering(lowering), b(lowering.b), chunks(chunks), feeds(feeds),
        width(width), element(getElementTypeOrSelf(feeds)),
        word(b.getIntegerType(element.getIntOrFloatBitWidth())),
        blockSize(kBlockBits / word.getWidth()) {
    if (width.known.value_or(1) <= kMaxBlockedWidth)
      columns = buildColumns();
  }

  Value fillChunk(const Chunk &chunk, Value part);

private:
  Value buildColumns();
  Value repeatRow(const Size &feed, int64_t maxWidth, Value block);

  /// \name Ways to stage a chunk
  /// Each gives `staging` and the number of its rows that feeds fill.
  /// @{
  SmallVector<Value> gatherRows(const Chunk &chunk, Value staging);
  SmallVector<Value> writeBlocks(const Chunk &chunk, int64_t maxWidth,
                                 Value staging);
  SmallVector<Value> chooseBlocks(const Chunk &chunk, int64_t maxWidth,
                                  Value staging);
  /// @}

  Lowering &lowering;
  ImplicitLocOpBuilder &b;
  FeedChunks &chunks;
  Value feeds;
  Size width;
  Type element;
  /// LLVM loads an integer, unlike an f16, straight into all lanes.
  IntegerType word;
  int64_t blockSize;
  /// The column of each element of a block. Given constants instead, LLVM would
  /// insert 16-bit elements one by one before AVX-512.
  Value columns;
};
} // namespace

Value Stager::buildColumns() {
  Value table = lowering.createEmpty(Size(blockSize), word);
  return lowering.createGeneric({}, {table, {0}}, [&](ValueRange) -> Value {
    Value position = lowering.getIndex(0);
    Value column =
        arith::RemUIOp::create(b, position, lowering.materialize(width));
    return arith::IndexCastOp::create(b, word, column);
  });
}

/// Fills `block` with copies of a row.
Value Stager::repeatRow(const Size &feed, int64_t maxWidth, Value block) {
  Size last = lowering.sub(width, 1);
  auto row = llvm::map_to_vector(llvm::seq(maxWidth), [&](int64_t column) {
    SmallVector<Value> indices = {feed.value};
    // A narrower row has gone to the code for half of `maxWidth`.
    Size position =
        2 * column <= maxWidth ? column : lowering.min(column, last);
    indices.resize(cast<TensorType>(feeds.getType()).getRank(),
                   lowering.materialize(position));
    Value entry = tensor::ExtractOp::create(b, feeds, indices);
    return b.createOrFold<arith::BitcastOp>(word, entry);
  });
  auto pick = [&](ValueRange elements) {
    Value picked = row.front();
    for (int64_t column : llvm::seq<int64_t>(1, maxWidth)) {
      Value number = arith::ConstantIntOp::create(b, word, column);
      Value isHere = arith::CmpIOp::create(b, arith::CmpIPredicate::eq,
                                           elements.front(), number);
      picked = arith::SelectOp::create(b, isHere, row[column], picked);
    }
    return b.createOrFold<arith::BitcastOp>(element, picked);
  };
  Lowering::Indexed input = {columns, {0}};
  return lowering.createGeneric(input, {block, {0}}, pick);
}

/// Each feed marks its first row, and each row takes the last mark so far.
SmallVector<Value> Stager::gatherRows(const Chunk &chunk, Value staging) {
  auto mark = [&](Value marks, const Size &feed, const Size &from,
                  const Size &) {
    return lowering.insertSize(feed, marks, from);
  };
  int64_t minWidth = width.known.value_or(kMaxBlockedWidth + 1);
  Size entries = getStagedElements(element) / minWidth + 1;
  Value marks = lowering.createZeros(entries, b.getIndexType());
  Size filled;
  std::tie(marks, filled) = chunks.forEachFeed(chunk, marks, mark);

  auto copyRow = [&](Size row, ValueRange state) -> SmallVector<Value> {
    Size feed = lowering.max(Size(state[1]), lowering.extractSize(marks, row));
    Value target =
        lowering.extractRows(state[0], lowering.mul(row, width), width);
    Value source = lowering.extractRow(feeds, feed);
    Value copy = linalg::CopyOp::create(b, source, target).getResult(0);
    return {lowering.putBack(copy, target), feed.value};
  };
  Value first = lowering.materialize(Size(0));
  return {lowering.createLoop(0, filled, {staging, first}, copyRow).front(),
          filled.value};
}

/// Each feed writes whole blocks, and the next overwrites what was too much.
SmallVector<Value> Stager::writeBlocks(const Chunk &chunk, int64_t maxWidth,
                                       Value staging) {
  int64_t blocks = maxWidth * word.getWidth() < kMinDoubledBits ? 1 : 2;
  Size advance = lowering.mul(lowering.div(blockSize, width), width);
  Size step = lowering.mul(advance, blocks);
  Value empty = lowering.createEmpty(Size(blockSize), element);
  auto repeat = [&](Value tensor, const Size &feed, const Size &from,
                    const Size &to) {
    Value block = repeatRow(feed, maxWidth, empty);
    auto write = [&](Size position, ValueRange state) -> SmallVector<Value> {
      Value target = state.front();
      for (int64_t number : llvm::seq(blocks)) {
        Size begin = lowering.add(position, lowering.mul(advance, number));
        target = lowering.putBack(
            block, lowering.extractRows(target, begin, blockSize));
      }
      return {target};
    };
    Size begin = lowering.mul(from, width), end = lowering.mul(to, width);
    tensor = write(begin, tensor).front();
    return lowering
        .createLoop(lowering.add(begin, step), end, tensor, write, step)
        .front();
  };
  auto [staged, rows] = chunks.forEachFeed(chunk, staging, repeat);
  return {staged, rows.value};
}

/// An unknown width has code for each power of two, from `maxWidth` down.
SmallVector<Value> Stager::chooseBlocks(const Chunk &chunk, int64_t maxWidth,
                                        Value staging) {
  if (width.known || maxWidth == 1)
    return writeBlocks(chunk, width.known.value_or(1), staging);
  return lowering.choose(
      lowering.atMost(width, maxWidth / 2),
      [&] { return chooseBlocks(chunk, maxWidth / 2, staging); },
      [&] { return writeBlocks(chunk, maxWidth, staging); });
}

Value Stager::fillChunk(const Chunk &chunk, Value part) {
  // The last feed may write two blocks beyond the chunk.
  Size capacity = getStagedElements(element) + 2 * blockSize;
  Value staging = lowering.createEmpty(capacity, element);
  SmallVector<Value> staged = lowering.choose(
      lowering.atMost(width, kMaxBlockedWidth),
      [&] { return chooseBlocks(chunk, kMaxBlockedWidth, staging); },
      [&] { return gatherRows(chunk, staging); });
  // The bound keeps bufferization from analysing each width's loop, slowly.
  Size filled = lowering.mul(lowering.min(Size(staged[1]), chunk.rows), width);
  Size size = lowering.mul(chunk.rows, width);
  staging = lowering.zeroRows(staged[0], filled, size);
  return linalg::CopyOp::create(b, lowering.extractRows(staging, 0, size), part)
      .getResult(0);
}

Size nsa::getRowsPerNarrowChunk(Lowering &lowering, const Size &width,
                                Type element) {
  Size lines = lowering.div(getStagedElements(element) / kRowsPerLine,
                            lowering.max(width, 1));
  return lowering.mul(lines, kRowsPerLine);
}

Value nsa::repeatNarrowFeeds(Lowering &lowering, FeedChunks &chunks,
                             Value feeds, const Size &width, Value result) {
  Stager stager(lowering, chunks, feeds, width);
  auto fillChunk = [&](const FeedChunks::Chunk &chunk, Value part) {
    return stager.fillChunk(chunk, part);
  };
  auto type = cast<TensorType>(result.getType());
  Shape shape = {type.getDimSize(0), width};
  shape.resize(type.getRank());
  result = lowering.mergeDims(result, 0, shape.size());
  result = chunks.forEachChunk(result, width, fillChunk);
  return lowering.castTensor(lowering.splitDim(result, 0, shape), type);
}
