//===- FeedChunks.cpp - The feeds that reach into each chunk --------------===//

#include "Conversion/NSAToLinalg/FeedChunks.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::nsa;

FeedChunks::FeedChunks(FeedsRepeatOp op, Lowering &lowering, const Size &width,
                       const Size &rowsPerChunk)
    : lowering(lowering), times(op.getTimesMutable().getOperandNumber()),
      feedCount(lowering.getOperandShape(op.getTimesMutable()).front()),
      allRows(lowering.getResultShape().front()), rowsPerChunk(rowsPerChunk),
      chunks(lowering.countGroups(allRows, rowsPerChunk)) {
  chunks = lowering.select(lowering.equal(width, 0), 0, chunks);
  locate();
}

void FeedChunks::locate() {
  ImplicitLocOpBuilder &b = lowering.b;
  Value sums = lowering.getGroupSums(times);
  Size groups(b.createOrFold<tensor::DimOp>(sums, 0));
  auto addEntry = [&](Size chunk, ValueRange state) -> SmallVector<Value> {
    // Rounding the last boundary up could overflow.
    Size boundary = lowering.select(lowering.equal(chunk, chunks), allRows,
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
      addEntry);
  firstGroups = tables[0];
  firstGroupRows = tables[1];
}

Value FeedChunks::forEachChunk(
    Value result, const Size &pitch,
    function_ref<Value(const Chunk &, Value part)> fill) {
  auto buildChunk = [&](const Size &chunk, ValueRange whole) {
    Size firstRow = lowering.mul(chunk, rowsPerChunk);
    Size rows = lowering.min(lowering.sub(allRows, firstRow), rowsPerChunk);
    Size begin = lowering.mul(firstRow, pitch);
    Value part =
        lowering.extractRows(whole.front(), begin, lowering.mul(rows, pitch));
    return Lowering::Updates{{part}, {fill({chunk, firstRow, rows}, part)}};
  };
  return lowering.createForall(chunks, result, buildChunk).front();
}

std::pair<Value, Size> FeedChunks::forEachFeed(const Chunk &chunk, Value tensor,
                                               FeedUpdate update) {
  auto toPart = [&](const Size &row) {
    return lowering.min(lowering.max(row, 0), chunk.rows);
  };
  auto visit = [&](Size feed, ValueRange state) -> SmallVector<Value> {
    Size end =
        lowering.add(Size(state[1]), lowering.readEntry(times, feed.value));
    Size to = toPart(end);
    return {update(state[0], feed, Size(state[2]), to), end.value, to.value};
  };
  Size first = lowering.extractSize(firstGroups, chunk.number);
  Size last = lowering.extractSize(firstGroups, lowering.add(chunk.number, 1));
  Size begin = lowering.mul(first, Lowering::kCountsPerGroup);
  Size end = lowering.min(
      lowering.mul(lowering.add(last, 1), Lowering::kCountsPerGroup),
      feedCount);
  Size row = lowering.extractSize(firstGroupRows, chunk.number);
  row = lowering.sub(row, chunk.firstRow);
  ValueRange state = lowering.createLoop(
      begin, end, {tensor, row.value, toPart(row).value}, visit);
  return {state[0], Size(state[2])};
}
