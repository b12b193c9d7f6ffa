//===- Forward.cpp - The kernel of the three attentions -------------------===//
//
//   parallel for each chunk of queries:
//     for each block of keys, and each tile of the rows that see it:
//       s = q k^T
//       if some s exceeds m + 8:  m' = max of s;  o, l *= 2^(m - m');  m = m'
//       p = 2^(s - m)             l += sum of p             o += p v
//     out = o / l;  lse = (m + log2 l) * ln 2;  rank the blocks by p
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/Attention/BlockRanking.h"
#include "Target/CPU/Attention/Tiles.h"
#include "Target/CPU/Loops/Threads.h"
#include "Target/CPU/Vectors/AcrossLanes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

#include <cfloat>

using namespace mlir;
using namespace mlir::nsa;

/// With fewer chunks than this, as in decoding, each is cut into parts.
static constexpr int64_t kWantedTasks = 8;
static constexpr int64_t kForwardBlockKeys = 192, kForwardTileRows = 48;
/// A row's reference seldom moves, as a logit may exceed it by this much.
static constexpr double kHeadroom = 8;

/// Scattered selections need many queries to make a block worth packing. The
/// compressed branch keeps a row of probabilities for each.
static int64_t chooseForwardChunk(KeyPattern::Kind kind) {
  return kind == KeyPattern::Selected ? 4096 : 384;
}

namespace {
class Forward final : AttentionTiles {
public:
  Forward(const AttentionView &op, KernelEvaluator &sizes,
          std::optional<BlockChoice> choice = std::nullopt)
      : AttentionTiles(op, sizes, chooseForwardChunk(op.keys.kind),
                       kForwardBlockKeys, kForwardTileRows),
        choice(choice) {}

  Values build();

private:
  /// What is known about each row of a chunk, after some of its keys.
  struct Softmax {
    /// The sums of the weighted values, and then one vector whose lanes add up
    /// to the sum of the weights.
    Matrix sums;
    /// The logit whose weight is 1, and at the end the reciprocal of their sum.
    Matrix references, reciprocals;
  };
  /// For the choice of blocks: each row's weights, and the reference that they
  /// had in each block of keys.
  struct History {
    Matrix weights, references;
  };

  void allocateScratch(Value slots);
  Softmax getSoftmax(Value slot);
  void attend(const QueryChunk &chunk, Value part, const Softmax &softmax,
              const History &history);
  Value reduceRow(const RowTile &tile, Value start,
                  function_ref<Value(Value, Value)> combine,
                  function_ref<Value(Value column)> getTerm);
  void moveReference(const Softmax &softmax, Value row, Value reference);
  void weighLogits(const RowTile &tile, const KeyBlock &block,
                   const Softmax &softmax, const History &history);
  void merge(const Softmax &softmax, const Softmax &other, Value rows);
  void writeRows(const QueryChunk &chunk, const Softmax &softmax);
  void addWeights(const Softmax &softmax, const History &history, Value row,
                  const Matrix &sum);
  void writeBlocks(const QueryChunk &chunk, const Softmax &softmax,
                   const History &history);

  std::optional<BlockChoice> choice;
  Matrix q, k, v, out, lse, blocks;
  /// How many tasks share the keys of one chunk.
  Value parts;
  /// Where the sum of the weights stands in a row of sums.
  Size totalColumn;
  Value sums, statistics, logits, keptWeights, keptReferences;
  std::optional<PackedRows> queries, keys, values;
  std::optional<BlockRanking> ranking;
};
} // namespace

void Forward::allocateScratch(Value slots) {
  Value rows = b.add(schedule.mostChunkRows, 1);
  totalColumn = pad(v.columns);
  sums = schedule.allocate(rows, totalColumn, slots);
  statistics = schedule.allocate(2, rows, slots);
  logits = schedule.allocate(kForwardTileRows, kForwardBlockKeys);
  queries.emplace(b, schedule, kernel, q, kForwardTileRows, PackedRows::Left);
  keys.emplace(b, schedule, kernel, k, kForwardBlockKeys,
               PackedRows::TransposedRight);
  values.emplace(b, schedule, kernel, v, kForwardBlockKeys, PackedRows::Right);
  allocatePairs();
  if (!choice || choice->selectCount == 0)
    return;
  ranking.emplace(b, schedule, *choice);
  Value histories = b.max(b.div(slots, parts), schedule.threads);
  keptWeights = schedule.allocate(rows, schedule.mostKeys, histories);
  keptReferences = schedule.allocate(
      rows, b.ceilDiv(schedule.mostKeys, kForwardBlockKeys), histories);
}

Forward::Softmax Forward::getSoftmax(Value slot) {
  Matrix all = Matrix::of(b, sums, slot);
  all.columns = b.add(totalColumn, kernel.lanes);
  Matrix both = Matrix::of(b, statistics, slot);
  return {all, both, both.slice(b, 1, 0, 1, both.columns)};
}

/// Combines the vectors of a row of logits, but not their lanes.
Value Forward::reduceRow(const RowTile &tile, Value start,
                         function_ref<Value(Value, Value)> combine,
                         function_ref<Value(Value)> getTerm) {
  auto step = [&](Value column, ValueRange old) -> Values {
    Value terms = getTerm(column);
    for (int64_t lane = kernel.lanes; lane < width; lane += kernel.lanes)
      terms = combine(terms, getTerm(b.add(column, lane)));
    return {combine(old[0], terms)};
  };
  auto [begin, end] = getColumns(tile);
  return b.loop(begin, end, start, step, width).front();
}

void Forward::moveReference(const Softmax &softmax, Value row,
                            Value reference) {
  Value factor = exp2Minus(softmax.references.load(b, 0, row), reference);
  softmax.references.store(b, reference, 0, row);
  auto scale = [&](Value column) {
    softmax.sums.store(b, times(loadVector(softmax.sums, row, column), factor),
                       row, column);
  };
  b.repeat(0, softmax.sums.columns, scale, kernel.lanes);
}

/// Turns the tile's logits into weights. Separate loops let the CPU overlap the
/// rows' long chains of dependent instructions.
void Forward::weighLogits(const RowTile &tile, const KeyBlock &block,
                          const Softmax &softmax, const History &history) {
  Matrix weights = mine(logits);
  maskRows(tile, weights);
  b.repeat(0, tile.rows, [&](Value row) {
    auto max = [&](Value lhs, Value rhs) { return larger(lhs, rhs); };
    Value inChunk = tile.get(b, RowList::InChunk, row);
    Value limit = spread(addNumbers(b, softmax.references.load(b, 0, inChunk),
                                    constant(kHeadroom)));
    Value highest = reduceRow(tile, limit, max, [&](Value column) {
      return loadVector(weights, row, column);
    });
    Value exceeds = vector::ReductionOp::create(
        b, vector::CombiningKind::OR,
        arith::CmpFOp::create(b, arith::CmpFPredicate::OGT, highest, limit));
    b.branch(exceeds, [&] {
      moveReference(softmax, inChunk, combineLanes(b, highest, max));
    });
  });
  b.repeat(0, tile.rows, [&](Value row) {
    Value inChunk = tile.get(b, RowList::InChunk, row);
    Value reference = softmax.references.load(b, 0, inChunk);
    if (ranking)
      history.references.store(b, reference, inChunk,
                               b.div(block.first, kForwardBlockKeys));
    auto weigh = [&](Value column) {
      Value weight = exp2Minus(loadVector(weights, row, column), reference);
      weights.store(b, weight, row, column);
      if (ranking)
        history.weights.store(b, weight, inChunk, b.add(block.first, column));
      return weight;
    };
    Value total = reduceRow(
        tile, spread(constant(0)),
        [&](Value lhs, Value rhs) { return addNumbers(b, lhs, rhs); }, weigh);
    addVector(softmax.sums, total, inChunk, totalColumn);
  });
}

void Forward::attend(const QueryChunk &chunk, Value part,
                     const Softmax &softmax, const History &history) {
  Value rows = b.mul(chunk.queries, sequences.group);
  zeroRows(softmax.sums, rows, totalColumn);
  b.repeat(0, rows, [&](Value row) {
    softmax.sums.store(b, spread(constant(0)), row, totalColumn);
    // Unlike -inf, this can be subtracted from itself.
    softmax.references.store(b, constant(-FLT_MAX), 0, row);
  });

  Value scale = getScale(llvm::numbers::log2e);
  schedule.forEachBlock(chunk, thread, part, parts, [&](const KeyBlock &block) {
    packKeys(*keys, chunk, block);
    packKeys(*values, chunk, block);
    schedule.forEachTile(chunk, block, thread, [&](const RowTile &tile) {
      packTile(*queries, tile);
      multiplyTile(tile, *queries, *keys, mine(logits), scale,
                   {getNextKeys(k, chunk, block, tile),
                    getNextRows(softmax.sums, RowList::InChunk, tile)});
      weighLogits(tile, block, softmax, history);
      addToChunk(tile, mine(logits), *values, softmax.sums,
                 {getNextKeys(v, chunk, block, tile),
                  getNextRows(q, RowList::InOperand, tile)});
    });
  });
}

void Forward::merge(const Softmax &softmax, const Softmax &other, Value rows) {
  b.repeat(0, rows, [&](Value row) {
    Value theirs = other.references.load(b, 0, row);
    Value reference = larger(softmax.references.load(b, 0, row), theirs);
    moveReference(softmax, row, reference);
    Value factor = exp2Minus(theirs, reference);
    auto add = [&](Value column) {
      addVector(softmax.sums,
                times(loadVector(other.sums, row, column), factor), row,
                column);
    };
    b.repeat(0, softmax.sums.columns, add, kernel.lanes);
  });
}

void Forward::writeRows(const QueryChunk &chunk, const Softmax &softmax) {
  schedule.forEachRow(chunk, [&](Value row, Value target) {
    Value total = combineLanes(b, vector::CombiningKind::ADD,
                               loadVector(softmax.sums, row, totalColumn));
    Value log = math::Log2Op::create(b, total), zero = constant(0);
    log = addNumbers(b, log, softmax.references.load(b, 0, row));
    lse.store(b, times(log, constant(llvm::numbers::ln2)), target, 0);
    Value seesNone =
        arith::CmpFOp::create(b, arith::CmpFPredicate::OEQ, total, zero);
    Value factor =
        b.select(seesNone, zero, arith::DivFOp::create(b, constant(1), total));
    softmax.reciprocals.store(b, factor, 0, row);
    writeRow(softmax.sums, row, out, target, factor);
  });
}

/// Adds a row's probabilities to `sum`, which has a column for each.
void Forward::addWeights(const Softmax &softmax, const History &history,
                         Value row, const Matrix &sum) {
  auto addBlock = [&](Value first) {
    Value then =
        history.references.load(b, row, b.div(first, kForwardBlockKeys));
    Value factor = times(exp2Minus(then, softmax.references.load(b, 0, row)),
                         softmax.reciprocals.load(b, 0, row));
    Value end = b.min(b.add(first, kForwardBlockKeys), sum.columns);
    forEachVector(first, end, [&](Value column) {
      Value weight = loadVector(history.weights, row, column);
      addVector(sum, times(weight, factor), 0, column);
    });
  };
  b.repeat(0, sum.columns, addBlock, kForwardBlockKeys);
}

void Forward::writeBlocks(const QueryChunk &chunk, const Softmax &softmax,
                          const History &history) {
  auto countWindows = [&](Value query) {
    Value position = schedule.getPosition(chunk, query);
    return b.index(sequences.op.keys.getVisibleRows(sizes, position).second);
  };
  auto rankQueries = [&](Value first) {
    Value count = b.min(b.sub(chunk.queries, first), BlockRanking::kQueries);
    Value windows = countWindows(b.add(first, b.sub(count, 1)));
    Matrix weights = ranking->getWeights(thread);
    zeroRows(weights, BlockRanking::kQueries, windows);
    b.repeat(0, count, [&](Value offset) {
      Value query = b.add(first, offset);
      Matrix sum = weights.slice(b, offset, 0, 1, countWindows(query));
      b.repeat(0, sequences.group, [&](Value head) {
        addWeights(softmax, history, b.add(b.mul(query, sequences.group), head),
                   sum);
      });
    });
    Value token = b.add(b.add(chunk.sequence.firstQuery, chunk.first), first);
    auto locate = [&](Value query) {
      Value row = b.mul(b.add(token, query), sequences.keyHeads);
      return blocks.slice(b, b.add(row, chunk.keyHead), 0, 1, blocks.columns);
    };
    ranking->rank(thread, schedule.getPosition(chunk, first), count, windows,
                  locate);
  };
  b.repeat(0, chunk.queries, rankQueries, BlockRanking::kQueries);
}

Values Forward::build() {
  const AttentionView &op = sequences.op;
  q = readOperand(op.q->get()), k = readOperand(op.k->get());
  v = readOperand(op.v->get());
  Value padding = b.mul(schedule.realQueries, sequences.heads);
  fillRows(out = addResult(getElementTypeOrSelf(op.q->get())), padding, 0);
  fillRows(lse = addResult(b.getF32Type()), padding, -INFINITY);
  if (choice)
    fillRows(blocks = addResult(b.getI32Type()),
             b.mul(schedule.realQueries, sequences.keyHeads), -1);

  // The parts follow from the shape, as the order of the sums must.
  Matrix chunks = schedule.listChunks();
  Value groups = b.mul(schedule.chunks, sequences.keyHeads);
  Value blockKeys =
      b.index(op.blocks ? std::min(op.keys.selectSize, kForwardBlockKeys)
                        : kForwardBlockKeys);
  parts = b.min(b.div(kWantedTasks, b.max(groups, 1)),
                b.ceilDiv(schedule.mostSeen, blockKeys));
  parts = b.max(parts, 1);
  Value tasks = b.mul(groups, parts), isSplit = b.less(1, parts);
  schedule.allocateThreads(tasks);
  allocateScratch(b.select(isSplit, tasks, schedule.threads));

  // A second round merges the parts, if there are several.
  b.repeat(0, b.min(parts, 2), [&](Value round) {
    Value isFirst = b.equal(round, 0);
    Value perGroup = b.select(isFirst, parts, b.index(1));
    auto run = [&](Value task, Value taskThread) {
      thread = taskThread;
      Value group = b.div(task, perGroup), part = b.rem(task, perGroup);
      Values digits =
          delinearize(b, group, {schedule.chunks, b.index(sequences.keyHeads)});
      QueryChunk chunk =
          schedule.getChunk(schedule.getSequence(chunks.load(b, digits[0], 0)),
                            chunks.load(b, digits[0], 1), digits[1]);
      Value owner = b.select(isSplit, group, thread),
            slot = b.mul(owner, parts);
      History history;
      if (ranking)
        history = {Matrix::of(b, keptWeights, owner),
                   Matrix::of(b, keptReferences, owner)};
      b.branch(isFirst, [&] {
        attend(chunk, part, getSoftmax(b.add(slot, part)), history);
      });
      b.branch(b.equal(perGroup, 1), [&] {
        Softmax softmax = getSoftmax(slot);
        b.repeat(1, parts, [&](Value other) {
          merge(softmax, getSoftmax(b.add(slot, other)),
                b.mul(chunk.queries, sequences.group));
        });
        writeRows(chunk, softmax);
        if (ranking)
          writeBlocks(chunk, softmax, history);
      });
    };
    buildTasks(b, b.mul(groups, perGroup), schedule.threads, run);
  });
  return getResultTensors();
}

Values CompressAttentionOp::buildCPUKernel(KernelBuilder &,
                                           KernelEvaluator &sizes) {
  return Forward({*this, sizes}, sizes, BlockChoice::of(*this)).build();
}

Values SelectedAttentionOp::buildCPUKernel(KernelBuilder &,
                                           KernelEvaluator &sizes) {
  return Forward({*this, sizes}, sizes).build();
}

Values WindowAttentionOp::buildCPUKernel(KernelBuilder &,
                                         KernelEvaluator &sizes) {
  return Forward({*this, sizes}, sizes).build();
}
