//===- FeedChunks.cpp - The feeds that reach into each chunk --------------===//

#include "Target/CPU/Kernels/FeedChunks.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::nsa;

FeedChunks::FeedChunks(FeedsRepeatOp op, KernelEvaluator &sizes,
                       const Size &width, const Size &rowsPerChunk)
    : sizes(sizes), b(sizes.b), times(op.getTimesMutable().getOperandNumber()),
      feedCount(sizes.getOperandShape(op.getTimesMutable()).front()),
      allRows(sizes.getResultShape().front()), rowsPerChunk(rowsPerChunk),
      chunks(sizes.countGroups(allRows, rowsPerChunk)) {
  chunks = sizes.select(sizes.equal(width, 0), 0, chunks);
  locate();
}

void FeedChunks::locate() {
  Value sums = sizes.getGroupSums(times);
  Size groups(b.createOrFold<tensor::DimOp>(sums, 0));
  auto addEntry = [&](Size chunk, ValueRange state) -> Values {
    // Rounding the last boundary up could overflow.
    Size boundary = sizes.select(sizes.equal(chunk, chunks), allRows,
                                 sizes.mul(chunk, rowsPerChunk));
    auto endsBefore = [&](OpBuilder &, Location, ValueRange cursor) {
      Size group(cursor[0]), row(cursor[1]);
      Condition exists = sizes.atMost(sizes.add(group, 1), groups);
      auto readEnd = [&](OpBuilder &, Location) {
        Size end = sizes.add(row, b.extractSize(sums, group));
        Value fits = b.truth(sizes.atMost(end, boundary));
        scf::YieldOp::create(b, ValueRange{fits, end.value});
      };
      auto stop = [&](OpBuilder &, Location) {
        Value no = b.truth(Condition(false));
        scf::YieldOp::create(b, ValueRange{no, row.value});
      };
      auto next = scf::IfOp::create(b, exists.value, readEnd, stop);
      scf::ConditionOp::create(
          b, next.getResult(0),
          ValueRange{group.value, row.value, next.getResult(1)});
    };
    auto advance = [&](OpBuilder &, Location, ValueRange cursor) {
      Size group = sizes.add(Size(cursor[0]), 1);
      scf::YieldOp::create(b, ValueRange{group.value, cursor[2]});
    };
    auto search =
        scf::WhileOp::create(b, SmallVector<Type>(3, b.getIndexType()),
                             state.take_back(2), endsBefore, advance);
    Value group = search.getResult(0), row = search.getResult(1);
    return {b.insertSize(Size(group), state[0], chunk),
            b.insertSize(Size(row), state[1], chunk), group, row};
  };
  Size entries = sizes.add(chunks, 1);
  Value zero = b.index(0);
  Values tables = b.loop(0, entries,
                         {b.createEmpty(entries, b.getIndexType()),
                          b.createEmpty(entries, b.getIndexType()), zero, zero},
                         addEntry);
  firstGroups = tables[0];
  firstGroupRows = tables[1];
}

Value FeedChunks::forEachChunk(
    Value result, const Size &pitch,
    function_ref<Value(const Chunk &, Value part)> fill) {
  auto buildChunk = [&](const Size &chunk, ValueRange whole) {
    Size firstRow = sizes.mul(chunk, rowsPerChunk);
    Size rows = sizes.min(sizes.sub(allRows, firstRow), rowsPerChunk);
    Size begin = sizes.mul(firstRow, pitch);
    Value part = b.extractRows(whole.front(), begin, sizes.mul(rows, pitch));
    return KernelBuilder::Updates{{part},
                                  {fill({chunk, firstRow, rows}, part)}};
  };
  return b.createForall(chunks, result, buildChunk).front();
}

std::pair<Value, Size> FeedChunks::forEachFeed(const Chunk &chunk, Value tensor,
                                               FeedUpdate update) {
  auto toPart = [&](const Size &row) {
    return sizes.min(sizes.max(row, 0), chunk.rows);
  };
  auto visit = [&](Size feed, ValueRange state) -> Values {
    Size end = sizes.add(Size(state[1]), sizes.readEntry(times, feed));
    Size to = toPart(end);
    return {update(state[0], feed, Size(state[2]), to), end.value, to.value};
  };
  Size first = b.extractSize(firstGroups, chunk.number);
  Size last = b.extractSize(firstGroups, sizes.add(chunk.number, 1));
  Size begin = sizes.mul(first, KernelEvaluator::kCountsPerGroup);
  Size end =
      sizes.min(sizes.mul(sizes.add(last, 1), KernelEvaluator::kCountsPerGroup),
                feedCount);
  Size row = b.extractSize(firstGroupRows, chunk.number);
  row = sizes.sub(row, chunk.firstRow);
  Values state =
      b.loop(begin, end, {tensor, row.value, toPart(row).value}, visit);
  return {state[0], Size(state[2])};
}
