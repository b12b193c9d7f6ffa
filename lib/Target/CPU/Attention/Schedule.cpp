//===- Schedule.cpp - Which queries meet which keys, and when -------------===//

#include "Target/CPU/Attention/Schedule.h"

#include "Target/CPU/Access.h"
#include "Target/CPU/Loops/Threads.h"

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

/// The rows of a list of blocks.
enum BlockField : uint8_t {
  BlockFirst,
  BlockKeys,
  FirstViewer,
  Viewers,
  NumBlockFields
};
} // namespace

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
        b.add(totals[0], sequence.queries),
        b.add(totals[1], sequence.keys),
        b.add(totals[2], countChunks(sequence)),
        b.max(totals[3], sequence.queries),
        b.max(totals[4], sequence.keys),
        b.max(totals[5], b.add(sequence.firstPosition, sequence.queries))};
  };
  Values totals = sequences.forEach(Values(6, b.index(0)), addSequence);
  realQueries = totals[0], realKeys = totals[1], chunks = totals[2];
  mostQueries = totals[3], mostKeys = totals[4], mostTokens = totals[5];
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
  rowFields = allocate(int64_t{2} * RowList::NumFields, limits.tileRows,
                       threads, index);
  Value blocks = b.ceilDiv(mostKeys, limits.blockKeys);
  if (keys.kind == KeyPattern::Selected) {
    Value selections = b.add(b.div(mostKeys, keys.selectSize), 1);
    blockEnds = allocate(1, selections, threads, index);
    blocks = b.add(blocks, selections);
  }
  blockLists = allocate(NumBlockFields, blocks, threads, index);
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

void AttentionSchedule::addBlock(Value thread, Value number,
                                 ArrayRef<Size> fields) {
  Matrix list = Matrix::of(b, blockLists, thread);
  for (int64_t field = 0; field < NumBlockFields; ++field)
    list.store(b, b.index(fields[field]), field, number);
}

/// What a query sees moves on with its position, so a block's viewers are
/// consecutive.
Value AttentionSchedule::listRanges(const QueryChunk &chunk, Value thread) {
  auto getVisible = [&](const Size &query) {
    return keys.getVisibleRows(sizes, getPosition(chunk, query));
  };
  b.repeat(0, chunk.queries, [&](Value query) {
    Matrix::of(b, viewerLists, thread).store(b, query, 0, query);
  });
  Size begin = getVisible(0).first;
  Size end = getVisible(b.sub(chunk.queries, 1)).second;
  Value blocks = b.ceilDiv(b.sub(end, begin), limits.blockKeys);
  b.repeat(0, blocks, [&](Value block) {
    Value first = b.add(begin, b.mul(block, limits.blockKeys));
    Value stop = b.min(b.add(first, limits.blockKeys), end);
    auto countViewer = [&](Value query, ValueRange counts) -> Values {
      auto [from, to] = getVisible(query);
      Value next = b.add(query, 1);
      return {b.select(b.less(first, to), counts[0], next),
              b.select(b.less(from, stop), next, counts[1])};
    };
    Values range = b.loop(0, chunk.queries, Values(2, b.index(0)), countViewer);
    addBlock(thread, block,
             {first, b.sub(stop, first), range[0], b.sub(range[1], range[0])});
  });
  return blocks;
}

/// Sorts the chunk's entries of `blocks` by block, by counting them.
Value AttentionSchedule::listSelections(const QueryChunk &chunk, Value thread) {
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
  auto addSelection = [&](Value block, ValueRange state) -> Values {
    Value firstViewer = state[0], count = ends.load(b, 0, block);
    ends.store(b, firstViewer, 0, block);
    Value first = b.mul(block, keys.selectSize);
    Value size = b.select(b.equal(count, 0), b.index(0),
                          b.min(b.sub(length, first), keys.selectSize));
    auto addPiece = [&](Value offset, ValueRange number) -> Values {
      addBlock(thread, number[0],
               {b.add(first, offset),
                b.min(b.sub(size, offset), limits.blockKeys), firstViewer,
                count});
      return {b.add(number[0], 1)};
    };
    return {b.add(firstViewer, count),
            b.loop(0, size, state[1], addPiece, limits.blockKeys).front()};
  };
  Value pieces = b.loop(0, blocks, Values(2, b.index(0)), addSelection).back();
  forEachEntry([&](Value query, Value block) {
    viewers.store(b, query, 0, increment(block));
  });
  return pieces;
}

void AttentionSchedule::forEachBlock(
    const QueryChunk &chunk, Value thread, const Size &part, const Size &parts,
    function_ref<void(const KeyBlock &)> visit) {
  Value blocks = keys.kind == KeyPattern::Selected
                     ? listSelections(chunk, thread)
                     : listRanges(chunk, thread);
  auto read = [&](BlockField field, Value block) {
    return Matrix::of(b, blockLists, thread).load(b, int64_t{field}, block);
  };
  auto visitBlock = [&](Value block) {
    Value next = b.add(block, parts), hasNext = b.less(next, blocks);
    next = b.select(hasNext, next, block);
    visit({{read(BlockFirst, block), read(BlockKeys, block)},
           read(FirstViewer, block),
           read(Viewers, block),
           {read(BlockFirst, next),
            b.select(hasNext, read(BlockKeys, next), b.index(0))}});
  };
  b.repeat(part, blocks, visitBlock, parts);
}

Values AttentionSchedule::describeRows(const QueryChunk &chunk,
                                       const KeyBlock &block, Value thread,
                                       Value first, const RowList &list) {
  Value group = b.max(sequences.group, 1), end = b.add(first, list.rows);
  auto describeViewer = [&](Value viewer, ValueRange bounds) -> Values {
    Value query = Matrix::of(b, viewerLists, thread)
                      .load(b, 0, b.add(block.firstViewer, viewer));
    auto clip = [&](const Size &key) {
      return b.min(b.max(b.sub(key, block.first), 0), block.keys);
    };
    auto [from, to] = keys.getVisibleRows(sizes, getPosition(chunk, query));
    Value seen[] = {clip(from), clip(to)}, start = b.mul(viewer, group);
    b.repeat(b.max(start, first), b.min(b.add(start, group), end),
             [&](Value row) {
               Value head = b.sub(row, start);
               const Value values[] = {b.add(b.mul(query, group), head),
                                       locateRow(chunk, query, head), seen[0],
                                       seen[1]};
               for (int64_t field = 0; field < RowList::NumFields; ++field)
                 list.fields.store(b, values[field], field, b.sub(row, first));
             });
    return {b.min(bounds[0], seen[0]), b.max(bounds[1], seen[1])};
  };
  b.repeat(list.rows, b.roundUp(list.rows, limits.rowMultiple), [&](Value row) {
    list.fields.store(b, mostChunkRows, int64_t{RowList::InChunk}, row);
  });
  return b.loop(b.div(first, group), b.ceilDiv(end, group),
                {block.keys, b.index(0)}, describeViewer);
}

/// Each round describes one tile, and visits the one before.
void AttentionSchedule::forEachTile(const QueryChunk &chunk,
                                    const KeyBlock &block, Value thread,
                                    function_ref<void(const RowTile &)> visit) {
  Value allRows = b.mul(block.viewers, sequences.group);
  auto getFields = [&](Value round) {
    return Matrix::of(b, rowFields, thread)
        .slice(b, b.mul(b.rem(round, 2), RowList::NumFields), 0,
               RowList::NumFields, limits.tileRows);
  };
  auto advance = [&](Value round, ValueRange tile) -> Values {
    Value first = b.min(b.mul(round, limits.tileRows), allRows);
    RowList next{b.min(b.sub(allRows, first), limits.tileRows),
                 getFields(round)};
    Values bounds = describeRows(chunk, block, thread, first, next);
    b.branch(b.less(0, round), [&] {
      visit({{tile[0], getFields(b.add(round, 1))}, tile[1], tile[2], next});
    });
    return {next.rows, b.roundDown(bounds[0], 2), bounds[1]};
  };
  b.loop(0, b.add(b.ceilDiv(allRows, limits.tileRows), 1),
         Values(3, b.index(0)), advance);
}
