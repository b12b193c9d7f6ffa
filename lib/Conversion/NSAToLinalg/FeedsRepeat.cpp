//===- FeedsRepeat.cpp - Feeds-repeat as linalg ---------------------------===//
//
// The result is cut into chunks of equal size, so that no count, however large,
// unbalances the work. Each chunk broadcasts its feeds and zeroes its padding.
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
  Value extractFeed(const Size &feed);
  void locateChunks(const Size &chunks);
  Value fillChunk(Value part, const Size &chunk, const Size &firstRow,
                  const Size &rows);
  Value updateRows(Value part, const Size &begin, const Size &end,
                   function_ref<Value(Value)> update);

  FeedsRepeatOp op;
  Lowering &lowering;
  ImplicitLocOpBuilder &b;
  Shape shape;
  Size feedCount, rowsPerChunk;
  /// The feeds, with all dimensions after the first merged.
  Value feeds;
  /// For each chunk and for the end: the first feed that reaches into it, and
  /// the row of the result at which that feed begins.
  Value firstFeeds, firstFeedRows;
};
} // namespace

void Repeater::locateChunks(const Size &chunks) {
  auto locate = [&](Size chunk, ValueRange state) -> SmallVector<Value> {
    // Rounding the last boundary up could overflow.
    Size boundary = lowering.select(lowering.equal(chunk, chunks), shape[0],
                                    lowering.mul(chunk, rowsPerChunk));
    auto endsBefore = [&](OpBuilder &, Location, ValueRange cursor) {
      Size feed(cursor[0]), row(cursor[1]);
      Condition exists = lowering.atMost(lowering.add(feed, 1), feedCount);
      auto readEnd = [&](OpBuilder &, Location) {
        Size end = lowering.add(row, getCount(feed));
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
          ValueRange{feed.value, row.value, next.getResult(1)});
    };
    auto advance = [&](OpBuilder &, Location, ValueRange cursor) {
      Size feed = lowering.add(Size(cursor[0]), 1);
      scf::YieldOp::create(b, ValueRange{feed.value, cursor[2]});
    };
    auto search =
        scf::WhileOp::create(b, SmallVector<Type>(3, b.getIndexType()),
                             state.take_back(2), endsBefore, advance);
    Value feed = search.getResult(0), row = search.getResult(1);
    return {lowering.insertSize(Size(feed), state[0], chunk),
            lowering.insertSize(Size(row), state[1], chunk), feed, row};
  };
  Size entries = lowering.add(chunks, 1);
  Value zero = lowering.materialize(Size(0));
  ValueRange tables = lowering.createLoop(
      0, entries,
      {lowering.createEmpty(entries, b.getIndexType()),
       lowering.createEmpty(entries, b.getIndexType()), zero, zero},
      locate);
  firstFeeds = tables[0];
  firstFeedRows = tables[1];
}

Value Repeater::extractFeed(const Size &feed) {
  auto row = lowering.extractRows(feeds, feed, 1)
                 .getDefiningOp<tensor::ExtractSliceOp>();
  RankedTensorType type = RankedTensorType::Builder(row.getType()).dropDim(0);
  return tensor::ExtractSliceOp::create(b, type, feeds, row.getMixedOffsets(),
                                        row.getMixedSizes(),
                                        row.getMixedStrides());
}

Value Repeater::updateRows(Value part, const Size &begin, const Size &end,
                           function_ref<Value(Value)> update) {
  Value rows = lowering.extractRows(part, begin, lowering.sub(end, begin));
  auto slice = rows.getDefiningOp<tensor::ExtractSliceOp>();
  return tensor::InsertSliceOp::create(
      b, update(rows), part, slice.getMixedOffsets(), slice.getMixedSizes(),
      slice.getMixedStrides());
}

Value Repeater::fillChunk(Value part, const Size &chunk, const Size &firstRow,
                          const Size &rows) {
  auto toPart = [&](const Size &row) {
    return lowering.min(lowering.max(lowering.sub(row, firstRow), 0), rows);
  };

  auto repeatFeed = [&](Size feed, ValueRange state) -> SmallVector<Value> {
    Size begin(state[1]), end = lowering.add(begin, getCount(feed));
    Value row = extractFeed(feed);
    auto broadcast = [&](Value copies) -> Value {
      // The result's type may know a row's size where the operand's does not.
      RankedTensorType type =
          RankedTensorType::Builder(cast<RankedTensorType>(copies.getType()))
              .dropDim(0);
      return linalg::BroadcastOp::create(b, lowering.castTensor(row, type),
                                         copies, ArrayRef<int64_t>{0})
          ->getResult(0);
    };
    Size from = toPart(begin), to = toPart(end);
    return {updateRows(state[0], from, to, broadcast), end.value};
  };
  Size begin = lowering.extractSize(firstFeeds, chunk);
  Size last = lowering.extractSize(firstFeeds, lowering.add(chunk, 1));
  Size end = lowering.min(lowering.add(last, 1), feedCount);
  Size row = lowering.extractSize(firstFeedRows, chunk);
  ValueRange state =
      lowering.createLoop(begin, end, {part, row.value}, repeatFeed);

  Type elementType = getElementTypeOrSelf(part);
  Value zero = arith::ConstantOp::create(b, b.getZeroAttr(elementType));
  return updateRows(state[0], toPart(Size(state[1])), rows, [&](Value padding) {
    return lowering.fill(padding, zero);
  });
}

Value Repeater::build() {
  Type elementType = getElementTypeOrSelf(op.getFeeds());
  if (feedCount.known == 0 || op.getFeeds().getType().getDimSize(0) == 0)
    return lowering.createZeros(shape, elementType);

  Size width = lowering.product(ArrayRef(shape).drop_front());
  rowsPerChunk =
      lowering.max(lowering.div(kElementsPerChunk, lowering.max(width, 1)), 1);
  Size chunks =
      lowering.add(lowering.div(lowering.sub(shape[0], 1), rowsPerChunk), 1);
  chunks = lowering.select(lowering.equal(width, 0), 0, chunks);
  // A result too large for memory fails before its tables are filled.
  Shape flatShape = {shape[0]};
  if (shape.size() > 1)
    flatShape.push_back(width);
  Value result = lowering.createEmpty(flatShape, elementType);
  locateChunks(chunks);
  feeds = lowering.mergeDims(op.getFeeds(), 1, shape.size() - 1);

  auto buildChunk = [&](OpBuilder &, Location, ValueRange arguments) {
    Size chunk(arguments[0]);
    Size firstRow = lowering.mul(chunk, rowsPerChunk);
    Size rows = lowering.min(lowering.sub(shape[0], firstRow), rowsPerChunk);
    Value part = lowering.extractRows(arguments[1], firstRow, rows);
    auto slice = part.getDefiningOp<tensor::ExtractSliceOp>();
    part = fillChunk(part, chunk, firstRow, rows);
    b.setInsertionPointToStart(scf::InParallelOp::create(b).getBody());
    tensor::ParallelInsertSliceOp::create(
        b, part, arguments[1], slice.getMixedOffsets(), slice.getMixedSizes(),
        slice.getMixedStrides());
  };

  result = scf::ForallOp::create(b, lowering.getFoldResult(chunks), result,
                                 std::nullopt, buildChunk)
               .getResult(0);
  return lowering.splitDim(result, 1, shape);
}

SmallVector<Value> nsa::lowerToLinalg(FeedsRepeatOp op, Lowering &lowering) {
  return {Repeater(op, lowering).build()};
}
