//===- FeedChunks.cpp - The feeds that reach into each chunk --------------===//

#include "Target/CPU/Kernels/FeedChunks.h"

using namespace mlir;
using namespace mlir::nsa;

FeedChunks::FeedChunks(FeedsRepeatOp op, KernelEvaluator &sizes,
                       const Size &width, const Size &rowsPerChunk)
    : sizes(sizes), b(sizes.b), times(op.getTimesMutable().getOperandNumber()),
      feedCount(sizes.getOperandShape(op.getTimesMutable()).front()),
      allRows(sizes.getResultShape().front()), rowsPerChunk(rowsPerChunk),
      chunks(sizes.countGroups(allRows, rowsPerChunk)) {
  chunks = sizes.select(sizes.equal(width, 0), 0, chunks);
  locateChunks();
}

/// Walks over `length` items, each of which fills `getCount` rows.
Values FeedChunks::walk(const Size &length,
                        function_ref<Size(const Size &)> getCount,
                        ValueRange cursor, const Size &rows, Value tensor,
                        Update update) {
  auto goesOn = [&](ValueRange state) {
    return b.both(b.less(state[Filled], rows), b.less(state[Feed], length));
  };
  auto visit = [&](ValueRange state) {
    Value end = b.add(state[Row], getCount(state[Feed])), to = b.min(end, rows);
    Values next = {b.add(state[Feed], 1), end, to};
    if (tensor)
      next.push_back(update(state[Tensor], state[Feed], state[Filled], to));
    return next;
  };
  Values state = {cursor[Feed], cursor[Row], b.index(0)};
  if (tensor)
    state.push_back(tensor);
  state = b.loopWhile(state, goesOn, visit);

  // The last item may have rows left for the next walk.
  auto stepBack = [&]() -> Values {
    Value last = b.sub(state[Feed], 1);
    return {last, b.sub(b.sub(state[Row], getCount(last)), rows)};
  };
  auto stay = [&]() -> Values { return {state[Feed], b.index(0)}; };
  llvm::copy(b.choose(b.less(rows, state[Row]), stepBack, stay), state.begin());
  return state;
}

void FeedChunks::locateChunks() {
  Value sums = sizes.getGroupSums(times);
  Size groups(b.createOrFold<tensor::DimOp>(sums, 0));
  auto getSum = [&](const Size &group) { return b.extractSize(sums, group); };
  auto addEntry = [&](Size chunk, ValueRange state) -> Values {
    ValueRange cursor = state.drop_front(2);
    Values next = walk(groups, getSum, cursor, rowsPerChunk);
    return {b.insertSize(cursor[Feed], state[0], chunk),
            b.insertSize(cursor[Row], state[1], chunk), next[Feed], next[Row]};
  };
  Value zero = b.index(0);
  Values tables = b.loop(0, chunks,
                         {b.createEmpty(chunks, b.getIndexType()),
                          b.createEmpty(chunks, b.getIndexType()), zero, zero},
                         addEntry);
  firstGroups = tables[0];
  firstGroupRows = tables[1];
}

Value FeedChunks::forEachChunk(Value result, const Size &pitch, Fill fill) {
  auto buildChunk = [&](const Size &chunk, ValueRange whole) {
    Size firstRow = sizes.mul(chunk, rowsPerChunk);
    Size rows = sizes.min(sizes.sub(allRows, firstRow), rowsPerChunk);
    Size begin = sizes.mul(firstRow, pitch);
    Value part = b.extractRows(whole.front(), begin, sizes.mul(rows, pitch));

    // Skips the rows that the chunk's first group has in earlier chunks.
    Value feed = b.mul(b.extractSize(firstGroups, chunk),
                       KernelEvaluator::kCountsPerGroup);
    Value skipped = b.sub(0, b.extractSize(firstGroupRows, chunk));
    Values cursor = forEachFeed({feed, b.index(0)}, skipped);
    return KernelBuilder::Updates{{part}, {fill(cursor, rows, part)}};
  };
  return b.createForall(chunks, result, buildChunk).front();
}

Values FeedChunks::forEachFeed(ValueRange cursor, const Size &rows,
                               Value tensor, Update update) {
  auto getCount = [&](const Size &feed) {
    return sizes.readEntry(times, feed);
  };
  return walk(feedCount, getCount, cursor, rows, tensor, update);
}
