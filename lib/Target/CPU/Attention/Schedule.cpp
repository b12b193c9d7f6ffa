//===- Schedule.cpp - Which queries meet which keys, and when -------------===//

#include "Target/CPU/Attention/Schedule.h"

#include "Target/CPU/Access.h"
#include "Target/CPU/Loops/Threads.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::nsa;

namespace {
/// The columns of the table of sequences.
enum Column : uint8_t {
  FirstQuery,
  Queries,
  FirstPosition,
  FirstKey,
  Keys,
  NumColumns
};
} // namespace

static Value allocateBuffer(CodeBuilder &b, ArrayRef<Size> shape,
                            Type element) {
  return memref::AllocOp::create(
      b,
      llvm::map_to_vector(shape,
                          [&](const Size &size) { return b.mixed(size); }),
      element);
}

AttentionSchedule::AttentionSchedule(const AttentionView &op,
                                     KernelEvaluator &sizes,
                                     const Sizes &limits)
    : sequences(op, sizes.b, sizes), limits(limits), b(sizes.b), sizes(sizes),
      keys(sequences.op.keys) {
  chunkQueries = b.max(b.div(limits.chunkRows, b.max(sequences.group, 1)), 1);
  table = allocateBuffer(b, {sequences.count, NumColumns}, b.getIndexType());
  auto addSequence = [&](const AttentionSequence &sequence, ValueRange totals) {
    const Size columns[] = {sequence.firstQuery, sequence.queries,
                            sequence.firstPosition, sequence.firstKey,
                            sequence.keys};
    for (int64_t column = 0; column < NumColumns; ++column)
      Matrix::of(b, table).store(b, b.index(columns[column]), sequence.number,
                                 column);
    return Values{
        b.add(totals[0], sequence.queries), b.add(totals[1], sequence.keys),
        b.add(totals[2], countChunks(sequence)),
        b.max(totals[3], sequence.queries), b.max(totals[4], sequence.keys)};
  };
  Values totals = sequences.forEach(Values(5, b.index(0)), addSequence);
  realQueries = totals[0], realKeys = totals[1], chunks = totals[2];
  mostQueries = totals[3], mostKeys = totals[4];
  mostChunkRows = b.mul(b.min(chunkQueries, mostQueries), sequences.group);

  mostSeen = mostKeys;
  if (keys.kind == KeyPattern::Window)
    mostSeen = b.min(mostKeys, keys.window);
  if (op.blocks) {
    listLength = sizes.getOperandShape(*op.blocks).back();
    mostSeen =
        b.mul(b.min(listLength, sizes.countGroups(mostKeys, keys.selectSize)),
              b.min(mostKeys, keys.selectSize));
  }
}

void AttentionSchedule::allocateThreads(Value tasks) {
  threads =
      countThreadsFor(b, {realQueries, sequences.heads, mostSeen,
                          b.add(sequences.headSize, sequences.valueSize)});
  threads = b.min(threads, b.max(tasks, 1));
  Type index = b.getIndexType();
  viewerLists = allocate(1, b.mul(b.min(chunkQueries, mostQueries), listLength),
                         threads, index);
  rowFields = allocate(RowTile::NumFields, limits.tileRows, threads, index);
  if (keys.kind == KeyPattern::Selected)
    blockEnds =
        allocate(1, b.add(b.div(mostKeys, keys.selectSize), 2), threads, index);
}

Value AttentionSchedule::allocate(const Size &rows, const Size &columns,
                                  Value slots, Type element) {
  // With an odd number of lines to a row, a column lies in all sets of the
  // cache.
  constexpr int64_t kLine = kCacheLineBytes / sizeof(float);
  return allocateBuffer(b,
                        {slots ? slots : threads, rows,
                         b.add(b.roundUp(columns, 2 * kLine), kLine)},
                        element ? element : b.getF32Type());
}

AttentionSequence AttentionSchedule::getSequence(Value number) {
  auto read = [&](Column column) {
    return Matrix::of(b, table).load(b, number, int64_t{column});
  };
  return {number,         read(FirstQuery), read(Queries), read(FirstPosition),
          read(FirstKey), read(Keys)};
}

Value AttentionSchedule::countChunks(const AttentionSequence &sequence) {
  return b.ceilDiv(sequence.queries, chunkQueries);
}

QueryChunk AttentionSchedule::getChunk(const AttentionSequence &sequence,
                                       Value number, Value keyHead) {
  Value first = b.mul(number, chunkQueries);
  return {sequence, keyHead, first,
          b.min(b.sub(sequence.queries, first), chunkQueries)};
}

Matrix AttentionSchedule::listChunks() {
  Matrix list = Matrix::of(b, allocateBuffer(b, {chunks, 2}, b.getIndexType()));
  b.loop(0, sequences.count, b.index(0), [&](Value number, ValueRange first) {
    Value count = countChunks(getSequence(number));
    b.repeat(0, count, [&](Value offset) {
      list.store(b, number, b.add(first[0], offset), 0);
      // The last chunks see the most keys, and should start first.
      list.store(b, b.sub(b.sub(count, 1), offset), b.add(first[0], offset), 1);
    });
    return Values{b.add(first[0], count)};
  });
  return list;
}

Value AttentionSchedule::locateRow(const QueryChunk &chunk, const Size &query,
                                   const Size &head) {
  Value token = b.add(b.add(chunk.sequence.firstQuery, chunk.first), query);
  Value firstHead = b.mul(chunk.keyHead, sequences.group);
  return b.add(b.mul(token, sequences.heads), b.add(firstHead, head));
}

Value AttentionSchedule::locateKey(const AttentionSequence &sequence,
                                   Value keyHead, Value key) {
  Value row = b.add(sequence.firstKey, key);
  if (sequences.op.pages) {
    auto [page, onPage] = sequences.locateKey(sequence.number, key);
    row = b.add(b.mul(page, sequences.pageSize), onPage);
  }
  return b.add(b.mul(row, sequences.keyHeads), keyHead);
}

Value AttentionSchedule::getPosition(const QueryChunk &chunk,
                                     const Size &query) {
  return b.add(b.add(chunk.sequence.firstPosition, chunk.first), query);
}

void AttentionSchedule::forEachRow(const QueryChunk &chunk,
                                   function_ref<void(Value, Value)> visit) {
  b.repeat(0, chunk.queries, [&](Value query) {
    b.repeat(0, sequences.group, [&](Value head) {
      visit(b.add(b.mul(query, sequences.group), head),
            locateRow(chunk, query, head));
    });
  });
}

void AttentionSchedule::forEachRange(
    const QueryChunk &chunk, Value thread, const Size &part, const Size &parts,
    function_ref<void(const KeyBlock &)> visit) {
  auto getVisible = [&](const Size &query) {
    return keys.getVisibleRows(sizes, getPosition(chunk, query));
  };
  Size begin = getVisible(0).first;
  Size end = getVisible(b.sub(chunk.queries, 1)).second;
  Matrix viewers = Matrix::of(b, viewerLists, thread);
  auto visitBlock = [&](Value first) {
    Value stop = b.min(b.add(first, limits.blockKeys), end);
    auto addViewer = [&](Value query, ValueRange count) -> Values {
      auto [from, to] = getVisible(query);
      viewers.store(b, query, 0, count[0]);
      Value sees = b.less(from, stop);
      sees = b.both(sees, b.less(first, to));
      return {b.select(sees, b.add(count[0], 1), count[0])};
    };
    Value count = b.loop(0, chunk.queries, b.index(0), addViewer).front();
    visit({first, b.sub(stop, first), b.index(0), count});
  };
  b.repeat(b.add(begin, b.mul(part, limits.blockKeys)), end, visitBlock,
           b.mul(parts, limits.blockKeys));
}

/// Sorts the chunk's entries of `blocks` by block, by counting them.
void AttentionSchedule::forEachSelection(
    const QueryChunk &chunk, Value thread, const Size &part, const Size &parts,
    function_ref<void(const KeyBlock &)> visit) {
  Matrix viewers = Matrix::of(b, viewerLists, thread);
  Matrix ends = Matrix::of(b, blockEnds, thread);
  Value length = getPosition(chunk, chunk.queries);
  Value blocks = b.add(b.div(b.sub(length, 1), keys.selectSize), 1);
  auto forEachEntry = [&](function_ref<void(Value query, Value block)> body) {
    b.repeat(0, chunk.queries, [&](Value query) {
      Value token = b.add(b.add(chunk.sequence.firstQuery, chunk.first), query);
      Value last = b.div(getPosition(chunk, query), keys.selectSize);
      b.repeat(0, listLength, [&](Value place) {
        Value block = sizes
                          .readEntry(sequences.op.blocks->getOperandNumber(),
                                     {token, chunk.keyHead, place})
                          .value;
        // As an unsigned number, -1 lies beyond the last block too.
        Value isSeen =
            arith::CmpIOp::create(b, arith::CmpIPredicate::ule, block, last);
        b.branch(isSeen, [&] { body(query, block); });
      });
    });
  };
  auto increment = [&](Value block) {
    Value old = ends.load(b, 0, block);
    ends.store(b, b.add(old, 1), 0, block);
    return old;
  };
  b.repeat(0, blocks,
           [&](Value block) { ends.store(b, b.index(0), 0, block); });
  forEachEntry([&](Value, Value block) { increment(block); });
  b.loop(0, blocks, b.index(0), [&](Value block, ValueRange start) -> Values {
    Value count = ends.load(b, 0, block);
    ends.store(b, start[0], 0, block);
    return {b.add(start[0], count)};
  });
  forEachEntry([&](Value query, Value block) {
    viewers.store(b, query, 0, increment(block));
  });

  auto visitSelection = [&](Value block, ValueRange state) -> Values {
    Value start = state[0], end = ends.load(b, 0, block);
    Value first = b.mul(block, keys.selectSize);
    Value size =
        b.select(b.less(start, end),
                 b.min(b.sub(length, first), keys.selectSize), b.index(0));
    auto visitPiece = [&](Value offset, ValueRange turn) -> Values {
      b.branch(b.equal(b.rem(turn[0], parts), part), [&] {
        visit({b.add(first, offset),
               b.min(b.sub(size, offset), limits.blockKeys), start,
               b.sub(end, start)});
      });
      return {b.add(turn[0], 1)};
    };
    return {end,
            b.loop(0, size, state[1], visitPiece, limits.blockKeys).front()};
  };
  b.loop(0, blocks, Values(2, b.index(0)), visitSelection);
}

void AttentionSchedule::forEachBlock(
    const QueryChunk &chunk, Value thread, const Size &part, const Size &parts,
    function_ref<void(const KeyBlock &)> visit) {
  if (keys.kind == KeyPattern::Selected)
    forEachSelection(chunk, thread, part, parts, visit);
  else
    forEachRange(chunk, thread, part, parts, visit);
}

void AttentionSchedule::forEachTile(const QueryChunk &chunk,
                                    const KeyBlock &block, Value thread,
                                    function_ref<void(const RowTile &)> visit) {
  Matrix viewers = Matrix::of(b, viewerLists, thread);
  Matrix fields = Matrix::of(b, rowFields, thread);
  Value allRows = b.mul(block.viewers, sequences.group);
  Value group = b.max(sequences.group, 1);
  auto visitTile = [&](Value firstRow) {
    Value rows = b.min(b.sub(allRows, firstRow), limits.tileRows);
    Value paddedRows = b.roundUp(rows, limits.rowMultiple);
    auto describeRow = [&](Value row, ValueRange bounds) -> Values {
      Value number = b.add(firstRow, b.min(row, b.sub(rows, 1)));
      Value viewer = b.div(number, group), head = b.rem(number, group);
      Value query = viewers.load(b, 0, b.add(block.firstViewer, viewer));
      auto [from, to] = keys.getVisibleRows(sizes, getPosition(chunk, query));
      auto clip = [&](const Size &key) {
        return b.min(b.max(b.sub(key, block.first), 0), block.keys);
      };
      const Value values[] = {
          b.select(b.less(row, rows), b.add(b.mul(query, group), head),
                   mostChunkRows),
          locateRow(chunk, query, head), clip(from), clip(to)};
      for (int64_t field = 0; field < RowTile::NumFields; ++field)
        fields.store(b, values[field], field, row);
      return {b.min(bounds[0], values[RowTile::Begin]),
              b.max(bounds[1], values[RowTile::End])};
    };
    Values bounds =
        b.loop(0, paddedRows, {block.keys, b.index(0)}, describeRow);
    visit({rows, paddedRows, bounds[0], bounds[1], fields});
  };
  b.repeat(0, allRows, visitTile, limits.tileRows);
}
