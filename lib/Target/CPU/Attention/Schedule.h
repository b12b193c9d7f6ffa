//===- Schedule.h - Which queries meet which keys, and when -----*- C++ -*-===//
//
// All six kernels walk the same way:
//
//   for each chunk of queries:
//     for each block of keys that some of them see:       pack it once
//       for each tile of the rows that see it:            multiply
//
// A row is a query in one head, and any rows can share a tile. So the queries
// that selected one block share its packing, whatever the size of their groups,
// and what no query sees is never touched.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_TARGET_CPU_ATTENTION_SCHEDULE_H
#define LIB_TARGET_CPU_ATTENTION_SCHEDULE_H

#include "Conversion/NSAToLinalg/AttentionSequences.h"
#include "Target/CPU/Kernels/KernelEvaluator.h"
#include "Target/CPU/Matrices/Matrix.h"

namespace mlir::nsa {

/// Consecutive queries of one sequence, in the heads that share `keyHead`. Its
/// rows are the pairs of a query and a head, query by query.
struct QueryChunk {
  AttentionSequence sequence;
  Value keyHead;
  /// Its first query, counted within the sequence, and how many it has.
  Value first, queries;
};

/// Consecutive keys. The first is counted within the sequence.
struct KeyRange {
  Value first, keys;
};

/// Keys, and the queries of a chunk that see some of them.
struct KeyBlock : KeyRange {
  /// Where those queries stand in the thread's list of viewers, and how many.
  Value firstViewer, viewers;
  /// The block that the thread visits next. It may be empty.
  KeyRange next;
};

/// Some rows of a block's viewers.
struct RowList {
  /// What is known about a row: its number in the chunk and in `q`, seen as
  /// [T * H, D], and the keys of the block that it sees.
  enum Field : uint8_t { InChunk, InOperand, Begin, End, NumFields };

  Value get(CodeBuilder &b, Field field, const Size &row) const {
    return fields.load(b, int64_t{field}, row);
  }

  /// Further rows fill the micro-kernel. In the chunk they are a spare row.
  Value rows;
  Matrix fields;
};

struct RowTile : RowList {
  /// No row sees a key outside these. `begin` is even.
  Value begin, end;
  /// The block's next tile. It may be empty.
  RowList next;
};

class AttentionSchedule {
public:
  struct Sizes {
    int64_t chunkRows, blockKeys, tileRows, rowMultiple;
  };

  /// Builds a table of the sequences.
  AttentionSchedule(const AttentionView &op, KernelEvaluator &sizes,
                    const Sizes &limits);

  /// Decides how many threads are worth it, and allocates their lists. Call it
  /// before any of the following.
  void allocateThreads(Value tasks);
  /// f32 memory for each thread, or for each of `slots`. A row is padded to a
  /// multiple of 32 columns, and has 16 more to spare.
  Value allocate(const Size &rows, const Size &columns, Value slots = nullptr,
                 Type element = nullptr);

  AttentionSequence getSequence(Value number);
  Value countChunks(const AttentionSequence &sequence);
  /// `number` counts within the sequence.
  QueryChunk getChunk(const AttentionSequence &sequence, Value number,
                      Value keyHead);
  /// A table with the sequence of each chunk of all, and its number in that.
  Matrix listChunks();

  /// The number of a chunk's row in `q`.
  Value locateRow(const QueryChunk &chunk, const Size &query, const Size &head);
  /// The number of a key in `k`, seen as [rows * N, D], through any pages.
  Value locateKey(const AttentionSequence &sequence, Value keyHead, Value key);
  Value locateKey(const QueryChunk &chunk, Value key) {
    return locateKey(chunk.sequence, chunk.keyHead, key);
  }
  Value getPosition(const QueryChunk &chunk, const Size &query);

  void forEachRow(const QueryChunk &chunk,
                  function_ref<void(Value inChunk, Value inOperand)> visit);
  /// Visits every `parts`-th block that the chunk sees, from number `part` on.
  void forEachBlock(const QueryChunk &chunk, Value thread, const Size &part,
                    const Size &parts,
                    function_ref<void(const KeyBlock &)> visit);
  void forEachTile(const QueryChunk &chunk, const KeyBlock &block, Value thread,
                   function_ref<void(const RowTile &)> visit);

  AttentionSequences sequences;
  const Sizes limits;
  /// Over all sequences.
  Value realQueries, realKeys, chunks;
  /// The most that any sequence or chunk has, or that any query sees.
  Value mostTokens, mostQueries, mostKeys, mostChunkRows, mostSeen;
  Value threads;

private:
  /// Each fills the thread's lists of blocks and of viewers, and gives the
  /// number of blocks.
  Value listRanges(const QueryChunk &chunk, Value thread);
  Value listSelections(const QueryChunk &chunk, Value thread);
  void addBlock(Value thread, Value number, ArrayRef<Size> fields);
  /// Fills `list` from row `first` of a block on, and gives the range of keys
  /// that it sees.
  Values describeRows(const QueryChunk &chunk, const KeyBlock &block,
                      Value thread, Value first, const RowList &list);

  KernelBuilder &b;
  KernelEvaluator &sizes;
  const KeyPattern &keys;
  Value chunkQueries, table;
  /// The entries in each row of `blocks`, or 1.
  Size listLength = 1;
  Value blockLists, viewerLists, blockEnds, rowFields;
};

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_ATTENTION_SCHEDULE_H
