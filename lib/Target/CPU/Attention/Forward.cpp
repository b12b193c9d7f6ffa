//===- Forward.cpp - The kernel of the three attentions -------------------===//
//
//   parallel for each chunk of queries:
//     for each block of keys, and each tile of the rows that see it:
//       s = q k^T                            m' = max(m, max of s)
//       p = 2^(s - m')                       l = l * 2^(m - m') + sum of p
//       o = o * 2^(m - m') + p v             m = m'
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
    /// The sums of the weighted values.
    Matrix values;
    /// The highest logit, and the sum of the weights relative to that.
    Matrix highest, total;
  };
  /// For the choice of blocks: each row's weights, and the highest logit that
  /// they were relative to in each block of keys.
  struct History {
    Matrix weights, highest;
  };

  void allocateScratch(Value slots);
  Softmax getSoftmax(Value slot);
  void attend(const QueryChunk &chunk, Value part, Value thread,
              const Softmax &softmax, const History &history);
  void updateSoftmax(const RowTile &tile, const KeyBlock &block, Value thread,
                     const Softmax &softmax, const History &history);
  void merge(const Softmax &softmax, const Softmax &other, Value rows);
  void writeRows(const QueryChunk &chunk, const Softmax &softmax);
  void writeBlocks(const QueryChunk &chunk, Value thread,
                   const Softmax &softmax, const History &history);

  std::optional<BlockChoice> choice;
  Matrix q, k, v, out, lse, blocks;
  /// How many tasks share the keys of one chunk.
  Value parts;
  Value sums, statistics, keptWeights, keptHighest;
  Value keyRows, keyColumns, valueRows, queryRows, logits, tileFactors;
  Value windowWeights, bestScores, bestBlocks;
};
} // namespace

void Forward::allocateScratch(Value slots) {
  Value rows = b.add(schedule.mostChunkRows, 1);
  sums = schedule.allocate(rows, v.columns, slots);
  statistics = schedule.allocate(2, rows, slots);
  keyRows = schedule.allocate(width, k.columns);
  keyColumns = schedule.allocate(pad(k.columns), kForwardBlockKeys);
  valueRows = schedule.allocate(kForwardBlockKeys, v.columns);
  queryRows = schedule.allocate(kForwardTileRows, k.columns);
  logits = schedule.allocate(kForwardTileRows, kForwardBlockKeys);
  tileFactors = schedule.allocate(2, kForwardTileRows);
  allocatePairs();
  if (!choice)
    return;
  Value histories = b.max(b.div(slots, parts), schedule.threads);
  keptWeights = schedule.allocate(rows, schedule.mostKeys, histories);
  keptHighest = schedule.allocate(
      rows, b.ceilDiv(schedule.mostKeys, kForwardBlockKeys), histories);
  windowWeights = schedule.allocate(1, schedule.mostKeys);
  bestScores = schedule.allocate(1, countFreePlaces(*choice));
  bestBlocks = schedule.allocate(1, countFreePlaces(*choice), schedule.threads,
                                 b.getIndexType());
}

Forward::Softmax Forward::getSoftmax(Value slot) {
  Matrix both = Matrix::of(b, statistics, slot);
  return {Matrix::of(b, sums, slot), both,
          both.slice(b, 1, 0, 1, both.columns)};
}

/// Turns the tile's logits into weights. The first row of `tileFactors` then
/// has the factors for what was summed before. Separate loops let the CPU
/// overlap the rows' long chains of dependent instructions.
void Forward::updateSoftmax(const RowTile &tile, const KeyBlock &block,
                            Value thread, const Softmax &softmax,
                            const History &history) {
  Matrix weights = Matrix::of(b, logits, thread);
  Matrix factors = Matrix::of(b, tileFactors, thread);
  Matrix highest = factors.slice(b, 1, 0, 1, factors.columns);
  std::pair<Value, Value> columns = getColumns(tile);
  auto reduceRow = [&](Value start, function_ref<Value(Value, Value)> combine,
                       function_ref<Value(Value column)> getTerm) {
    auto step = [&](Value column, ValueRange old) {
      Values next(old);
      for (auto [vector, value] : llvm::enumerate(next))
        value = combine(value,
                        getTerm(b.add(column, int64_t(vector) * kernel.lanes)));
      return next;
    };
    Values lanes = b.loop(columns.first, columns.second,
                          Values(kernel.vectors, spread(start)), step, width);
    return combineLanes(b, combine(lanes[0], lanes[1]), combine);
  };

  b.repeat(0, tile.rows, [&](Value row) { maskRow(tile, row, weights); });
  b.repeat(0, tile.rows, [&](Value row) {
    Value inChunk = tile.get(b, RowTile::InChunk, row);
    Value old = softmax.highest.load(b, 0, inChunk);
    Value next = reduceRow(
        old, [&](Value lhs, Value rhs) { return larger(lhs, rhs); },
        [&](Value column) { return loadVector(weights, row, column); });
    softmax.highest.store(b, next, 0, inChunk);
    highest.store(b, next, 0, row);
    factors.store(b, arith::SubFOp::create(b, old, next), 0, row);
    if (choice)
      history.highest.store(b, next, inChunk,
                            b.div(block.first, kForwardBlockKeys));
  });
  forEachVector(0, tile.paddedRows, [&](Value row) {
    factors.store(b, exp2Minus(loadVector(factors, 0, row), constant(0)), 0,
                  row);
  });
  b.repeat(0, tile.rows, [&](Value row) {
    Value inChunk = tile.get(b, RowTile::InChunk, row);
    Value reference = highest.load(b, 0, row);
    auto weigh = [&](Value column) {
      Value weight = exp2Minus(loadVector(weights, row, column), reference);
      weights.store(b, weight, row, column);
      if (choice)
        history.weights.store(b, weight, inChunk, b.add(block.first, column));
      return weight;
    };
    Value sum = reduceRow(
        constant(0),
        [&](Value lhs, Value rhs) { return addNumbers(b, lhs, rhs); }, weigh);
    sum = multiplyAndAdd(b, softmax.total.load(b, 0, inChunk),
                         factors.load(b, 0, row), sum);
    softmax.total.store(b, sum, 0, inChunk);
  });
}

void Forward::attend(const QueryChunk &chunk, Value part, Value thread,
                     const Softmax &softmax, const History &history) {
  Value rows = b.mul(chunk.queries, sequences.group);
  zeroRows(softmax.values, rows, v.columns);
  b.repeat(0, rows, [&](Value row) {
    // Unlike -inf, this can be subtracted from itself.
    softmax.highest.store(b, constant(-FLT_MAX), 0, row);
    softmax.total.store(b, constant(0), 0, row);
  });

  auto mine = [&](Value buffer) { return Matrix::of(b, buffer, thread); };
  setThread(thread);
  Value scale = getScale(llvm::numbers::log2e);
  schedule.forEachBlock(chunk, thread, part, parts, [&](const KeyBlock &block) {
    // Strip by strip, the keys stay in the first cache between the two steps.
    auto packStrip = [&](Value offset) {
      Value keys = b.min(b.sub(block.keys, offset), width);
      gatherKeys(chunk, b.add(block.first, offset), keys, k, mine(keyRows));
      transposeKeys(mine(keyRows), keys, k.columns,
                    mine(keyColumns).slice(b, 0, offset, k.columns, width));
    };
    b.repeat(0, block.keys, packStrip, width);
    gatherKeys(chunk, block.first, block.keys, v, mine(valueRows));
    schedule.forEachTile(chunk, block, thread, [&](const RowTile &tile) {
      gatherRows(tile, q, mine(queryRows));
      multiplyTile(tile, mine(queryRows), k.columns, mine(keyColumns),
                   mine(logits), scale);
      updateSoftmax(tile, block, thread, softmax, history);

      Value depth = b.sub(tile.end, tile.begin);
      Matrix factors = mine(tileFactors);
      addToChunk(tile, mine(logits).slice(b, 0, tile.begin, tile.rows, depth),
                 mine(valueRows).slice(b, tile.begin, 0, depth, v.columns),
                 softmax.values, &factors);
    });
  });
}

void Forward::merge(const Softmax &softmax, const Softmax &other, Value rows) {
  b.repeat(0, rows, [&](Value row) {
    Value left = softmax.highest.load(b, 0, row);
    Value right = other.highest.load(b, 0, row), highest = larger(left, right);
    left = exp2Minus(left, highest), right = exp2Minus(right, highest);
    auto mix = [&](Value own, Value added) {
      return multiplyAndAdd(b, own, spread(left, own), times(added, right));
    };
    softmax.highest.store(b, highest, 0, row);
    Value total = softmax.total.load(b, 0, row);
    softmax.total.store(b, mix(total, other.total.load(b, 0, row)), 0, row);
    forEachVector(0, v.columns, [&](Value column) {
      Value own = loadVector(softmax.values, row, column);
      softmax.values.store(b, mix(own, loadVector(other.values, row, column)),
                           row, column);
    });
  });
}

/// Leaves the reciprocal of each total in its place.
void Forward::writeRows(const QueryChunk &chunk, const Softmax &softmax) {
  schedule.forEachRow(chunk, [&](Value row, Value target) {
    Value total = softmax.total.load(b, 0, row), zero = constant(0);
    Value log = math::Log2Op::create(b, total);
    log = addNumbers(b, log, softmax.highest.load(b, 0, row));
    lse.store(b, times(log, constant(llvm::numbers::ln2)), target, 0);
    Value seesNone =
        arith::CmpFOp::create(b, arith::CmpFPredicate::OEQ, total, zero);
    Value factor =
        b.select(seesNone, zero, arith::DivFOp::create(b, constant(1), total));
    softmax.total.store(b, factor, 0, row);
    copyRow(softmax.values, row, out, target, v.columns, v.columns, factor);
  });
}

void Forward::writeBlocks(const QueryChunk &chunk, Value thread,
                          const Softmax &softmax, const History &history) {
  b.repeat(0, chunk.queries, [&](Value query) {
    Value position = schedule.getPosition(chunk, query);
    Size seen = sequences.op.keys.getVisibleRows(sizes, position).second;
    Matrix weights =
        Matrix::of(b, windowWeights, thread).slice(b, 0, 0, 1, seen);
    zeroRows(weights, 1, seen);
    b.repeat(0, sequences.group, [&](Value head) {
      Value row = b.add(b.mul(query, sequences.group), head);
      auto addBlock = [&](Value first) {
        Value then =
            history.highest.load(b, row, b.div(first, kForwardBlockKeys));
        Value factor = exp2Minus(then, softmax.highest.load(b, 0, row));
        factor = spread(times(factor, softmax.total.load(b, 0, row)));
        Value end = b.min(b.add(first, kForwardBlockKeys), seen);
        forEachVector(first, end, [&](Value column) {
          Value weight = loadVector(history.weights, row, column);
          weights.store(
              b,
              multiplyAndAdd(b, weight, factor, loadVector(weights, 0, column)),
              0, column);
        });
      };
      b.repeat(0, seen, addBlock, kForwardBlockKeys);
    });
    Value token = b.add(b.add(chunk.sequence.firstQuery, chunk.first), query);
    Value target = b.add(b.mul(token, sequences.keyHeads), chunk.keyHead);
    rankBlocks(b, sequences, *choice, position, weights,
               Matrix::of(b, bestScores, thread),
               Matrix::of(b, bestBlocks, thread),
               blocks.slice(b, target, 0, 1, blocks.columns));
  });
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
    auto run = [&](Value task, Value thread) {
      Value group = b.div(task, perGroup), part = b.rem(task, perGroup);
      Values digits =
          delinearize(b, group, {schedule.chunks, b.index(sequences.keyHeads)});
      QueryChunk chunk =
          schedule.getChunk(schedule.getSequence(chunks.load(b, digits[0], 0)),
                            chunks.load(b, digits[0], 1), digits[1]);
      Value owner = b.select(isSplit, group, thread),
            slot = b.mul(owner, parts);
      History history;
      if (choice)
        history = {Matrix::of(b, keptWeights, owner),
                   Matrix::of(b, keptHighest, owner)};
      b.branch(isFirst, [&] {
        attend(chunk, part, thread, getSoftmax(b.add(slot, part)), history);
      });
      b.branch(b.equal(perGroup, 1), [&] {
        Softmax softmax = getSoftmax(slot);
        b.repeat(1, parts, [&](Value other) {
          merge(softmax, getSoftmax(b.add(slot, other)),
                b.mul(chunk.queries, sequences.group));
        });
        writeRows(chunk, softmax);
        if (choice)
          writeBlocks(chunk, thread, softmax, history);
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
