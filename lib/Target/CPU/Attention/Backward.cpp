//===- Backward.cpp - The kernel of the three gradients -------------------===//
//
//   parallel for each part of each sequence, which has sums for dk and dv of
//   its own:
//     for each of its chunks, each block of keys, and each tile of rows:
//       p = 2^(q k^T - lse)                  ds = p * (dy v^T - sum(dy * out))
//       dv += p^T dy          dk += ds^T q          dq += ds k
//   parallel for each key: add the parts' sums, in order
//
// One pass gives all three gradients, and no two threads write to one place.
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/Attention/Tiles.h"
#include "Target/CPU/Loops/Threads.h"
#include "Target/CPU/Vectors/AcrossLanes.h"
#include "mlir/IR/TypeUtilities.h"

#include <cfloat>

using namespace mlir;
using namespace mlir::nsa;

/// Each part of a sequence takes f32 memory of the size of its keys and values.
static constexpr int64_t kWantedParts = 8;
static constexpr int64_t kBackwardBlockKeys = 64, kBackwardTileRows = 96;

static int64_t chooseBackwardChunk(KeyPattern::Kind kind) {
  return kind == KeyPattern::Selected ? 2048 : 768;
}

namespace {
class Backward final : AttentionTiles {
public:
  Backward(const AttentionView &op, KernelEvaluator &sizes)
      : AttentionTiles(op, sizes, chooseBackwardChunk(op.keys.kind),
                       kBackwardBlockKeys, kBackwardTileRows) {}

  Values build();

private:
  /// A share of the chunks of one sequence, in one key head.
  struct Part {
    AttentionSequence sequence;
    Value keyHead, number, count;
  };

  void allocateScratch();
  void forEachPart(function_ref<void(const Part &)> visit);
  /// The sums of dk, and beside them those of dv, for the sequence's keys.
  Matrix getKeySums(const Part &part, const Size &number);
  Value multiplyRows(const Matrix &lhs, const Matrix &rhs, Value row);
  void differentiateLogits(const RowTile &tile);
  void differentiateTile(const QueryChunk &chunk, const KeyBlock &block,
                         const RowTile &tile, const Matrix &keySums);
  void differentiateChunk(const QueryChunk &chunk, const Matrix &keySums);
  void addParts(const Part &part);

  Matrix dy, q, k, v, out, lse, dq, dk, dv;
  Value parts, tasks, allKeySums;
  /// Where dv starts in a row of sums, and the length of that row.
  Size valueColumn, sumColumns;
  Value querySums, statistics, blockSums, probabilities, slopes;
  std::optional<PackedRows> queries, keys, values, dyRows;
};
} // namespace

void Backward::allocateScratch() {
  valueColumn = pad(k.columns);
  sumColumns = b.add(valueColumn, pad(v.columns));
  allKeySums = schedule.allocate(schedule.realKeys, sumColumns,
                                 b.mul(parts, sequences.keyHeads));
  Value rows = b.add(schedule.mostChunkRows, 1);
  querySums = schedule.allocate(rows, k.columns);
  statistics = schedule.allocate(2, rows);
  blockSums = schedule.allocate(kBackwardBlockKeys + kernel.rows, sumColumns);
  unsigned bothSides = PackedRows::Left | PackedRows::Right;
  queries.emplace(b, schedule, kernel, q, kBackwardTileRows, bothSides);
  dyRows.emplace(b, schedule, kernel, dy, kBackwardTileRows, bothSides);
  keys.emplace(b, schedule, kernel, k, kBackwardBlockKeys,
               PackedRows::Right | PackedRows::TransposedRight);
  values.emplace(b, schedule, kernel, v, kBackwardBlockKeys,
                 PackedRows::TransposedRight);
  probabilities = schedule.allocate(kBackwardTileRows, kBackwardBlockKeys);
  slopes = schedule.allocate(kBackwardTileRows, kBackwardBlockKeys);
  allocatePairs();
}

void Backward::forEachPart(function_ref<void(const Part &)> visit) {
  buildTasks(b, tasks, schedule.threads, [&](Value task, Value taskThread) {
    thread = taskThread;
    Values digits = delinearize(
        b, task,
        {b.index(sequences.count), b.index(sequences.keyHeads), parts});
    AttentionSequence sequence = schedule.getSequence(digits[0]);
    Value count = b.min(b.max(schedule.countChunks(sequence), 1), parts);
    b.branch(b.less(digits[2], count),
             [&] { visit({sequence, digits[1], digits[2], count}); });
  });
}

Matrix Backward::getKeySums(const Part &part, const Size &number) {
  return Matrix::of(b, allKeySums, b.add(b.mul(part.keyHead, parts), number))
      .slice(b, part.sequence.firstKey, 0, part.sequence.keys, sumColumns);
}

Value Backward::multiplyRows(const Matrix &lhs, const Matrix &rhs, Value row) {
  Value whole = b.roundDown(lhs.columns, kernel.lanes);
  auto addLanes = [&](Value column, ValueRange sum) -> Values {
    Value left = loadVector(lhs, row, column);
    return {multiplyAndAdd(b, left, loadVector(rhs, row, column), sum[0])};
  };
  auto addScalar = [&](Value column, ValueRange sum) -> Values {
    Value left = lhs.load(b, row, column);
    return {multiplyAndAdd(b, left, rhs.load(b, row, column), sum[0])};
  };
  Value sum = b.loop(0, whole, spread(constant(0)), addLanes, kernel.lanes)[0];
  sum = combineLanes(b, vector::CombiningKind::ADD, sum);
  return b.loop(whole, lhs.columns, sum, addScalar)[0];
}

/// From the logits and the gradient of the probabilities, in place, to the
/// probabilities and the gradient of the logits.
void Backward::differentiateLogits(const RowTile &tile) {
  Matrix p = mine(probabilities), ds = mine(slopes), known = mine(statistics);
  std::pair<Value, Value> columns = getColumns(tile);
  maskRows(tile, p);
  b.repeat(0, tile.rows, [&](Value row) {
    Value inChunk = tile.get(b, RowList::InChunk, row);
    Value logSum = known.load(b, 0, inChunk);
    Value mean = spread(known.load(b, 1, inChunk));
    forEachVector(columns.first, columns.second, [&](Value column) {
      Value probability = exp2Minus(loadVector(p, row, column), logSum);
      Value excess =
          arith::SubFOp::create(b, loadVector(ds, row, column), mean);
      p.store(b, probability, row, column);
      ds.store(b, arith::MulFOp::create(b, probability, excess), row, column);
    });
    // The last tile of keys may reach this far.
    for (const Matrix *matrix : {&p, &ds})
      matrix->store(b, spread(constant(0)), row, columns.second);
  });
}

void Backward::differentiateTile(const QueryChunk &chunk, const KeyBlock &block,
                                 const RowTile &tile, const Matrix &keySums) {
  Prefetches ownSums{
      b.select(b.equal(tile.next.rows, 0), block.keys, b.index(0)),
      [&](Value key) { keySums.prefetchRow(b, b.add(block.first, key)); }};
  packTile(*queries, tile);
  multiplyTile(tile, *queries, *keys, mine(probabilities),
               getScale(llvm::numbers::log2e),
               getNextKeys(k, chunk, block, tile));
  packTile(*dyRows, tile);
  multiplyTile(tile, *dyRows, *values, mine(slopes), /*factor=*/nullptr,
               getNextKeys(v, chunk, block, tile));
  differentiateLogits(tile);

  auto addToKeys = [&](Value weights, const PackedRows &rows,
                       const Size &firstColumn, ArrayRef<Prefetches> ahead) {
    Matrix left = getSeen(tile, mine(weights)).transpose();
    addProduct(
        left, rows.getRight(thread, 0),
        mine(blockSums).slice(b, tile.begin, firstColumn, left.rows,
                              rows.operand.columns),
        [](Value key) { return key; }, ahead);
  };
  addToKeys(probabilities, *dyRows, valueColumn,
            getNextRows(dy, RowList::InOperand, tile));
  addToKeys(slopes, *queries, 0, getNextRows(q, RowList::InOperand, tile));
  Matrix rowSums = mine(querySums);
  rowSums.columns = k.columns;
  addToChunk(tile, mine(slopes), *keys, rowSums,
             {getNextRows(rowSums, RowList::InChunk, tile), ownSums});
}

void Backward::differentiateChunk(const QueryChunk &chunk,
                                  const Matrix &keySums) {
  zeroRows(mine(querySums), b.mul(chunk.queries, sequences.group), k.columns);
  schedule.forEachRow(chunk, [&](Value inChunk, Value inOperand) {
    Value logSum =
        times(lse.load(b, inOperand, 0), constant(llvm::numbers::log2e));
    // A query that sees no key has -inf, as all its logits do.
    mine(statistics).store(b, larger(logSum, constant(-FLT_MAX)), 0, inChunk);
    mine(statistics).store(b, multiplyRows(dy, out, inOperand), 1, inChunk);
  });

  schedule.forEachBlock(chunk, thread, 0, 1, [&](const KeyBlock &block) {
    packKeys(*keys, chunk, block);
    packKeys(*values, chunk, block);
    zeroRows(mine(blockSums), b.add(block.keys, kernel.rows), sumColumns);
    schedule.forEachTile(chunk, block, thread, [&](const RowTile &tile) {
      differentiateTile(chunk, block, tile, keySums);
    });
    b.repeat(0, block.keys, [&](Value key) {
      Value row = b.add(block.first, key);
      forEachVector(0, sumColumns, [&](Value column) {
        addVector(keySums, loadVector(mine(blockSums), key, column), row,
                  column);
      });
    });
  });

  Value scale = getScale(1);
  schedule.forEachRow(chunk, [&](Value inChunk, Value inOperand) {
    writeRow(mine(querySums), inChunk, dq, inOperand, scale);
  });
}

/// Adds up all parts, in order, for this part's share of the keys.
void Backward::addParts(const Part &part) {
  Matrix total = getKeySums(part, 0);
  Value share = b.ceilDiv(total.rows, part.count);
  Value first = b.mul(share, part.number);
  b.repeat(first, b.min(b.add(first, share), total.rows), [&](Value key) {
    b.repeat(1, part.count, [&](Value other) {
      forEachVector(0, sumColumns, [&](Value column) {
        addVector(total, loadVector(getKeySums(part, other), key, column), key,
                  column);
      });
    });
    Value row = schedule.locateKey(part.sequence, part.keyHead, key);
    writeRow(total, key, dk, row, getScale(1));
    writeRow(total.slice(b, 0, valueColumn, total.rows, v.columns), key, dv,
             row);
  });
}

Values Backward::build() {
  const AttentionView &op = sequences.op;
  dy = readOperand(op.dy), q = readOperand(op.q->get());
  k = readOperand(op.k->get()), v = readOperand(op.v->get());
  out = readOperand(op.out), lse = readOperand(op.lse);
  Type type = getElementTypeOrSelf(op.dy);
  fillRows(dq = addResult(type), b.mul(schedule.realQueries, sequences.heads),
           0);
  Value padding = b.mul(schedule.realKeys, sequences.keyHeads);
  fillRows(dk = addResult(type), padding, 0);
  fillRows(dv = addResult(type), padding, 0);

  // The parts follow from the shape, as the order of the sums must. Key heads
  // and sequences of like length are tasks already.
  Value longSequences =
      b.div(schedule.realQueries, b.max(schedule.mostQueries, 1));
  Value given = b.max(b.mul(longSequences, sequences.keyHeads), 1);
  parts = b.min(b.ceilDiv(kWantedParts, given), b.max(schedule.chunks, 1));
  tasks = b.mul(b.mul(sequences.count, sequences.keyHeads), parts);
  schedule.allocateThreads(tasks);
  allocateScratch();

  forEachPart([&](const Part &part) {
    Matrix keySums = getKeySums(part, part.number);
    zeroRows(keySums, keySums.rows, sumColumns);
    Value chunks = schedule.countChunks(part.sequence);
    // From the end, so that the first part, which starts first, is the longest.
    auto visitChunk = [&](Value fromEnd) {
      Value number = b.sub(b.sub(chunks, 1), fromEnd);
      differentiateChunk(schedule.getChunk(part.sequence, number, part.keyHead),
                         keySums);
    };
    b.repeat(part.number, chunks, visitChunk, part.count);
  });
  forEachPart([&](const Part &part) { addParts(part); });
  return getResultTensors();
}

Values CompressAttentionGradOp::buildCPUKernel(KernelBuilder &,
                                               KernelEvaluator &sizes) {
  return Backward({*this, sizes}, sizes).build();
}

Values SelectedAttentionGradOp::buildCPUKernel(KernelBuilder &,
                                               KernelEvaluator &sizes) {
  return Backward({*this, sizes}, sizes).build();
}

Values WindowAttentionGradOp::buildCPUKernel(KernelBuilder &,
                                             KernelEvaluator &sizes) {
  return Backward({*this, sizes}, sizes).build();
}
