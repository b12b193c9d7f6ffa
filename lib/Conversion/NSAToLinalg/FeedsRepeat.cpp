//===- FeedsRepeat.cpp - Feeds-repeat as linalg ---------------------------===//
//
// The result is cut into chunks of equal size, so that no count, however large,
// unbalances the work. Each chunk repeats its feeds and zeroes its padding.
// A table with an entry for each row would be as large as narrow data.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NSAToLinalg/Lowering.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

static constexpr int64_t kElementsPerChunk = 1 << 16;
/// The most elements, on average, that a feed gives where rows are gathered.
static constexpr int64_t kMaxGatheredPerFeed = 64;
/// Keeps the marks of a chunk in the first-level cache.
static constexpr int64_t kMaxGatheredRows = 1024;

namespace {
class Repeater {
public:
  Repeater(FeedsRepeatOp op, Lowering &lowering)
      : op(op), lowering(lowering), b(lowering.b),
        shape(lowering.getResultShape()),
        feedCount(lowering.getOperandShape(op.getTimesMutable()).front()) {}

  Value build();

private:
  Size getCount(const Size &feed) {
    return lowering.readEntry(op.getTimesMutable().getOperandNumber(),
                              lowering.materialize(feed));
  }
  void chooseMethod(const Size &width);
  void locateChunks(const Size &chunks);

  struct Chunk {
    Size number, firstRow, rows;
  };
  /// `from` and `to` bound the feed's rows within the chunk.
  using FeedUpdate = function_ref<Value(Value tensor, const Size &feed,
                                        const Size &from, const Size &to)>;
  std::pair<Value, Size> forEachFeed(const Chunk &chunk, Value tensor,
                                     FeedUpdate update);
  Value fillChunk(const Chunk &chunk, Value part);
  SmallVector<Value> broadcastFeeds(const Chunk &chunk, Value part);
  SmallVector<Value> gatherFeeds(const Chunk &chunk, Value part);

  Value updateRows(Value part, const Size &begin, const Size &end,
                   function_ref<Value(Value)> update);

  FeedsRepeatOp op;
  Lowering &lowering;
  ImplicitLocOpBuilder &b;
  Shape shape;
  Size feedCount, rowsPerChunk;
  /// Whether a feed gives so few elements that `gatherFeeds` is the faster way.
  Condition gathers;
  /// The feeds, with all dimensions after the first merged.
  Value feeds;
  /// For each chunk and for the end: the first group of feeds that reaches into
  /// it, and the row of the result at which that group begins.
  Value firstGroups, firstGroupRows;
};
} // namespace

void Repeater::locateChunks(const Size &chunks) {
  Value sums = lowering.getGroupSums(op.getTimesMutable().getOperandNumber());
  Size groups(b.createOrFold<tensor::DimOp>(sums, 0));
  auto locate = [&](Size chunk, ValueRange state) -> SmallVector<Value> {
    // Rounding the last boundary up could overflow.
    Size boundary = lowering.select(lowering.equal(chunk, chunks), shape[0],
                                    lowering.mul(chunk, rowsPerChunk));
    auto endsBefore = [&](OpBuilder &, Location, ValueRange cursor) {
      Size group(cursor[0]), row(cursor[1]);
      Condition exists = lowering.atMost(lowering.add(group, 1), groups);
      auto readEnd = [&](OpBuilder &, Location) {
        Size end = lowering.add(row, lowering.extractSize(sums, group));
        Value fits = lowering.materialize(lowering.atMost(end, boundary));
        scf::YieldOp::create(b, ValueRange{fits, end.value});
      };
      auto stop = [&](OpBuilder &, Location) {
        Value no = lowering.materialize(Condition(false));
        scf::YieldOp::create(b, ValueRange{no, row.value});
      };
      auto next = scf::IfOp::create(b, exists.value, readEnd, stop);
      scf::ConditionOp::create(
          b, next.getResult(0),
          ValueRange{group.value, row.value, next.getResult(1)});
    };
    auto advance = [&](OpBuilder &, Location, ValueRange cursor) {
      Size group = lowering.add(Size(cursor[0]), 1);
      scf::YieldOp::create(b, ValueRange{group.value, cursor[2]});
    };
    auto search =
        scf::WhileOp::create(b, SmallVector<Type>(3, b.getIndexType()),
                             state.take_back(2), endsBefore, advance);
    Value group = search.getResult(0), row = search.getResult(1);
    return {lowering.insertSize(Size(group), state[0], chunk),
            lowering.insertSize(Size(row), state[1], chunk), group, row};
  };
  Size entries = lowering.add(chunks, 1);
  Value zero = lowering.materialize(Size(0));
  ValueRange tables = lowering.createLoop(
      0, entries,
      {lowering.createEmpty(entries, b.getIndexType()),
       lowering.createEmpty(entries, b.getIndexType()), zero, zero},
      locate);
  firstGroups = tables[0];
  firstGroupRows = tables[1];
}

Value Repeater::updateRows(Value part, const Size &begin, const Size &end,
                           function_ref<Value(Value)> update) {
  Value rows = lowering.extractRows(part, begin, lowering.sub(end, begin));
  return lowering.putBack(update(rows), rows);
}

/// Passes `tensor` through `update` for each feed that may reach into `chunk`.
/// Gives the outcome, and the number of the chunk's rows that feeds fill.
std::pair<Value, Size> Repeater::forEachFeed(const Chunk &chunk, Value tensor,
                                             FeedUpdate update) {
  auto toPart = [&](const Size &row) {
    return lowering.min(lowering.max(lowering.sub(row, chunk.firstRow), 0),
                        chunk.rows);
  };
  auto visit = [&](Size feed, ValueRange state) -> SmallVector<Value> {
    Size begin(state[1]), end = lowering.add(begin, getCount(feed));
    Size from = toPart(begin), to = toPart(end);
    return {update(state[0], feed, from, to), end.value};
  };
  Size first = lowering.extractSize(firstGroups, chunk.number);
  Size last = lowering.extractSize(firstGroups, lowering.add(chunk.number, 1));
  Size begin = lowering.mul(first, Lowering::kCountsPerGroup);
  Size end = lowering.min(
      lowering.mul(lowering.add(last, 1), Lowering::kCountsPerGroup),
      feedCount);
  Size row = lowering.extractSize(firstGroupRows, chunk.number);
  ValueRange state =
      lowering.createLoop(begin, end, {tensor, row.value}, visit);
  return {state[0], toPart(Size(state[1]))};
}

/// Gives `part` and the number of its rows that are filled.
SmallVector<Value> Repeater::broadcastFeeds(const Chunk &chunk, Value part) {
  auto repeat = [&](Value part, const Size &feed, const Size &from,
                    const Size &to) {
    return updateRows(part, from, to, [&](Value copies) -> Value {
      return linalg::BroadcastOp::create(b, lowering.extractRow(feeds, feed),
                                         copies, ArrayRef<int64_t>{0})
          ->getResult(0);
    });
  };
  auto [filledPart, filled] = forEachFeed(chunk, part, repeat);
  return {filledPart, lowering.materialize(filled)};
}

/// The same with no loop over a feed's count, whose end the CPU cannot predict.
/// Each feed marks its first row, and each row takes the last mark so far.
SmallVector<Value> Repeater::gatherFeeds(const Chunk &chunk, Value part) {
  auto mark = [&](Value marks, const Size &feed, const Size &from,
                  const Size &) {
    return lowering.insertSize(feed, marks, from);
  };
  Value marks =
      lowering.createZeros(Size(kMaxGatheredRows + 1), b.getIndexType());
  Size filled;
  std::tie(marks, filled) = forEachFeed(chunk, marks, mark);

  auto copyRow = [&](Size row, ValueRange state) -> SmallVector<Value> {
    Size feed = lowering.max(Size(state[1]), lowering.extractSize(marks, row));
    Value target = lowering.extractRow(state[0], row);
    Value source = lowering.extractRow(feeds, feed);
    Value copy = linalg::CopyOp::create(b, source, target).getResult(0);
    return {lowering.putBack(copy, target), feed.value};
  };
  Value first = lowering.materialize(Size(0));
  return {lowering.createLoop(0, filled, {part, first}, copyRow).front(),
          lowering.materialize(filled)};
}

Value Repeater::fillChunk(const Chunk &chunk, Value part) {
  SmallVector<Value> filled = lowering.choose(
      gathers, [&] { return gatherFeeds(chunk, part); },
      [&] { return broadcastFeeds(chunk, part); });
  return updateRows(filled[0], Size(filled[1]), chunk.rows, [&](Value padding) {
    return lowering.fillWithZeros(padding);
  });
}

/// Sets `gathers` and `rowsPerChunk`, for rows of `width` elements.
void Repeater::chooseMethod(const Size &width) {
  Size elements = lowering.mul(shape[0], width);
  Size perFeed = lowering.div(elements, lowering.max(feedCount, 1));
  // Its smaller chunks would start threads for a small result.
  Condition isLarge = lowering.atMost(kElementsPerChunk + 1, elements);
  gathers =
      lowering.both(isLarge, lowering.atMost(perFeed, kMaxGatheredPerFeed));
  rowsPerChunk =
      lowering.max(lowering.div(kElementsPerChunk, lowering.max(width, 1)), 1);
  rowsPerChunk =
      lowering.min(rowsPerChunk, lowering.select(gathers, kMaxGatheredRows,
                                                 kElementsPerChunk));
}

Value Repeater::build() {
  Type elementType = getElementTypeOrSelf(op.getFeeds());
  if (feedCount.known == 0 || op.getFeeds().getType().getDimSize(0) == 0)
    return lowering.createZeros(shape, elementType);

  Size width = lowering.product(ArrayRef(shape).drop_front());
  chooseMethod(width);
  Size chunks = lowering.countGroups(shape[0], rowsPerChunk);
  chunks = lowering.select(lowering.equal(width, 0), 0, chunks);
  // A result too large for memory fails before its tables are filled.
  Shape flatShape = {shape[0]};
  if (shape.size() > 1)
    flatShape.push_back(width);
  Value result = lowering.createEmpty(flatShape, elementType);
  locateChunks(chunks);
  feeds = lowering.mergeDims(op.getFeeds(), 1, shape.size() - 1);
  // The result's type may know a row's size where the operand's does not.
  auto type = cast<TensorType>(result.getType());
  SmallVector<int64_t> sizes(type.getShape());
  sizes.front() = op.getFeeds().getType().getDimSize(0);
  feeds = lowering.castTensor(feeds, type.clone(sizes));

  auto buildChunk = [&](const Size &chunk, ValueRange whole) {
    Size firstRow = lowering.mul(chunk, rowsPerChunk);
    Size rows = lowering.min(lowering.sub(shape[0], firstRow), rowsPerChunk);
    Value part = lowering.extractRows(whole.front(), firstRow, rows);
    return Lowering::Updates{{part},
                             {fillChunk({chunk, firstRow, rows}, part)}};
  };
  result = lowering.createForall(chunks, result, buildChunk).front();
  return lowering.splitDim(result, 1, shape);
}

SmallVector<Value> nsa::lowerToLinalg(FeedsRepeatOp op, Lowering &lowering) {
  return {Repeater(op, lowering).build()};
}
