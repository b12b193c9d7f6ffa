//===- NarrowFeeds.cpp - Repeating rows of a few elements -----------------===//

#include "Target/CPU/Kernels/NarrowFeeds.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

/// Few enough that reading the feeds and writing the result overlap in time.
static constexpr int64_t kStagedBits = int64_t{4096} * 8;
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
  Stager(KernelEvaluator &sizes, FeedChunks &chunks, Value feeds,
         const Size &width)
      : sizes(sizes), b(sizes.b), chunks(chunks), feeds(feeds), width(width),
        element(getElementTypeOrSelf(feeds)),
        word(b.getIntegerType(element.getIntOrFloatBitWidth())),
        blockSize(kBlockBits / word.getWidth()) {
    if (width.known.value_or(1) <= kMaxBlockedWidth)
      columns = buildColumns();
  }

  Value fillChunk(ValueRange cursor, const Size &rows, Value part);

private:
  struct Tile {
    ValueRange cursor;
    Size rows;
    Value staging;
  };

  Value buildColumns();
  Value repeatRow(const Size &feed, int64_t maxWidth, Value block);

  /// \name Ways to stage a tile
  /// Each gives what `FeedChunks::forEachFeed` does.
  /// @{
  Values gatherRows(const Tile &tile);
  Values writeBlocks(const Tile &tile, int64_t maxWidth);
  Values chooseBlocks(const Tile &tile, int64_t maxWidth);
  /// @}

  KernelEvaluator &sizes;
  KernelBuilder &b;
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
  Value table = b.createEmpty(Size(blockSize), word);
  return b.createGeneric({}, {table, {0}}, [&](ValueRange) -> Value {
    Value position = b.getLoopIndex(0);
    Value column = arith::RemUIOp::create(b, position, b.index(width));
    return arith::IndexCastOp::create(b, word, column);
  });
}

/// Fills `block` with copies of a row.
Value Stager::repeatRow(const Size &feed, int64_t maxWidth, Value block) {
  Size last = sizes.sub(width, 1);
  auto row = llvm::map_to_vector(llvm::seq(maxWidth), [&](int64_t column) {
    Values indices = {feed.value};
    // A narrower row has gone to the code for half of `maxWidth`.
    Size position = 2 * column <= maxWidth ? column : sizes.min(column, last);
    indices.resize(cast<TensorType>(feeds.getType()).getRank(),
                   b.index(position));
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
  Indexed input = {columns, {0}};
  return b.createGeneric(input, {block, {0}}, pick);
}

/// Each feed marks its first row, and each row takes the last mark so far.
Values Stager::gatherRows(const Tile &tile) {
  auto mark = [&](Value marks, const Size &feed, const Size &from,
                  const Size &) { return b.insertSize(feed, marks, from); };
  int64_t minWidth = width.known.value_or(kMaxBlockedWidth + 1);
  Size entries = getStagedElements(element) / minWidth;
  Values walk = chunks.forEachFeed(
      tile.cursor, tile.rows, b.createZeros(entries, b.getIndexType()), mark);
  Value marks = walk[FeedChunks::Tensor];

  auto copyRow = [&](Size row, ValueRange state) -> Values {
    Size feed = sizes.max(Size(state[1]), b.extractSize(marks, row));
    Value target = b.extractRows(state[0], sizes.mul(row, width), width);
    Value source = b.extractRow(feeds, feed);
    Value copy = linalg::CopyOp::create(b, source, target).getResult(0);
    return {b.putBack(copy, target), feed.value};
  };
  walk[FeedChunks::Tensor] =
      b.loop(0, walk[FeedChunks::Filled], {tile.staging, b.index(0)}, copyRow)
          .front();
  return walk;
}

/// Each feed writes whole blocks, and the next overwrites what was too much.
Values Stager::writeBlocks(const Tile &tile, int64_t maxWidth) {
  int64_t blocks = maxWidth * word.getWidth() < kMinDoubledBits ? 1 : 2;
  Size advance = sizes.mul(sizes.div(blockSize, width), width);
  Size step = sizes.mul(advance, blocks);
  Value empty = b.createEmpty(Size(blockSize), element);
  auto repeat = [&](Value tensor, const Size &feed, const Size &from,
                    const Size &to) {
    Value block = repeatRow(feed, maxWidth, empty);
    auto write = [&](Size position, ValueRange state) -> Values {
      Value target = state.front();
      for (int64_t number : llvm::seq(blocks)) {
        Size begin = sizes.add(position, sizes.mul(advance, number));
        target = b.putBack(block, b.extractRows(target, begin, blockSize));
      }
      return {target};
    };
    Size begin = sizes.mul(from, width), end = sizes.mul(to, width);
    tensor = write(begin, tensor).front();
    return b.loop(sizes.add(begin, step), end, tensor, write, step).front();
  };
  return chunks.forEachFeed(tile.cursor, tile.rows, tile.staging, repeat);
}

/// An unknown width has code for each power of two, from `maxWidth` down.
Values Stager::chooseBlocks(const Tile &tile, int64_t maxWidth) {
  if (width.known || maxWidth == 1)
    return writeBlocks(tile, width.known.value_or(1));
  return b.choose(
      sizes.atMost(width, maxWidth / 2),
      [&] { return chooseBlocks(tile, maxWidth / 2); },
      [&] { return writeBlocks(tile, maxWidth); });
}

Value Stager::fillChunk(ValueRange cursor, const Size &rows, Value part) {
  int64_t elements = getStagedElements(element);
  Size rowsPerTile =
      b.roundDown(b.div(elements, b.max(width, 1)), kAlignedRows);
  auto fillTile = [&](Size first, ValueRange state) -> Values {
    // The last feed may write two blocks beyond the tile.
    Tile tile = {state.drop_front(),
                 sizes.min(sizes.sub(rows, first), rowsPerTile),
                 b.createEmpty(Size(elements + 2 * blockSize), element)};
    Values walk = b.choose(
        sizes.atMost(width, kMaxBlockedWidth),
        [&] { return chooseBlocks(tile, kMaxBlockedWidth); },
        [&] { return gatherRows(tile); });
    // The bound keeps bufferization from analysing each width's loop, slowly.
    Size filled = b.mul(b.min(walk[FeedChunks::Filled], tile.rows), width);
    Size size = sizes.mul(tile.rows, width);
    Value staged = b.zeroRows(walk[FeedChunks::Tensor], filled, size);
    Value target = b.extractRows(state.front(), sizes.mul(first, width), size);
    auto copy =
        linalg::CopyOp::create(b, b.extractRows(staged, 0, size), target);
    return {b.putBack(copy.getResult(0), target), walk[FeedChunks::Feed],
            walk[FeedChunks::Row]};
  };
  return b
      .loop(0, rows, {part, cursor[FeedChunks::Feed], cursor[FeedChunks::Row]},
            fillTile, rowsPerTile)
      .front();
}

Value nsa::repeatNarrowFeeds(KernelEvaluator &sizes, FeedChunks &chunks,
                             Value feeds, const Size &width, Value result) {
  KernelBuilder &b = sizes.b;
  Stager stager(sizes, chunks, feeds, width);
  auto fillChunk = [&](ValueRange cursor, const Size &rows, Value part) {
    return stager.fillChunk(cursor, rows, part);
  };
  auto type = cast<TensorType>(result.getType());
  Shape shape = {type.getDimSize(0), width};
  shape.resize(type.getRank());
  result = b.mergeDims(result, 0, shape.size());
  result = chunks.forEachChunk(result, width, fillChunk);
  return b.castTensor(b.splitDim(result, 0, shape), type);
}
