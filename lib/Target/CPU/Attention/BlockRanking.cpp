//===- BlockRanking.cpp - Picking the best blocks of a query --------------===//

#include "Target/CPU/Attention/BlockRanking.h"

#include "Target/CPU/IR/CPUOps.h"

using namespace mlir;
using namespace mlir::nsa;

using arith::CmpFPredicate;

/// Scores lie between these two.
static constexpr float kNoCandidate = -1, kAlwaysChosen = INFINITY;

BlockRanking::BlockRanking(CodeBuilder &b, AttentionSchedule &schedule,
                           const BlockChoice &choice)
    : b(b), sequences(schedule.sequences), choice(choice) {
  auto allocateVectors = [&](const Size &count) {
    return allocateBuffer(b, {schedule.threads, count, kQueries},
                          b.getF32Type());
  };
  Value candidates = b.add(b.div(schedule.mostTokens, choice.selectSize), 1);
  weights = schedule.allocate(kQueries, schedule.mostKeys);
  transposedWeights = allocateVectors(b.roundUp(schedule.mostKeys, kQueries));
  allScores = allocateVectors(candidates);
  bestScores = allocateVectors(b.min(candidates, choice.selectCount));
}

Value BlockRanking::constant(float value, bool isVector) {
  Value scalar = arith::ConstantOp::create(b, b.getF32FloatAttr(value));
  return isVector ? b.createOrFold<vector::BroadcastOp>(
                        VectorType::get(kQueries, b.getF32Type()), scalar)
                  : scalar;
}

Value BlockRanking::compare(CmpFPredicate predicate, Value lhs, Value rhs) {
  return arith::CmpFOp::create(b, predicate, lhs, rhs);
}

Value BlockRanking::score(const Matrix &byWindow, Value block) {
  // The windows that reach into the block.
  const KeyPattern &keys = sequences.op.keys;
  int64_t next = choice.isShifted + 1;
  Value start = b.mul(block, choice.selectSize);
  Value first =
      b.select(b.less(start, keys.blockSize), b.index(0),
               b.add(b.div(b.sub(start, keys.blockSize), keys.stride), next));
  Value last = b.div(b.add(start, choice.selectSize - 1), keys.stride);
  Value end = b.min(b.add(b.min(last, byWindow.rows), next), byWindow.rows);

  auto addShare = [&](Value window, ValueRange sum) -> Values {
    Value tokens = b.createOrFold<arith::IndexCastOp>(
        b.getI64Type(), sequences.countSharedTokens(choice, window, block));
    tokens = b.createOrFold<arith::SIToFPOp>(b.getF32Type(), tokens);
    tokens = vector::BroadcastOp::create(b, sum[0].getType(), tokens);
    return {cpu::MulAddOp::create(
        b, byWindow.loadVector(b, window, 0, kQueries), tokens, sum[0])};
  };
  Value zeros = constant(0, /*isVector=*/true);
  Value sum = b.loop(first, end, zeros, addShare).front();
  return b.select(compare(CmpFPredicate::ORD, sum, sum), sum, zeros);
}

void BlockRanking::overrideScores(const Matrix &scores, Value query,
                                  Value candidates) {
  auto set = [&](const Size &begin, const Size &end, float value) {
    b.repeat(begin, end, [&](Value block) {
      scores.store(b, constant(value), block, query);
    });
  };
  set(0, b.min(candidates, choice.keepFirst), kAlwaysChosen);
  set(b.max(b.sub(candidates, choice.keepLast), 0), candidates, kAlwaysChosen);
  set(candidates, scores.rows, kNoCandidate);
}

void BlockRanking::findBest(const Matrix &scores, const Matrix &best) {
  b.repeat(0, best.rows, [&](Value place) {
    best.store(b, constant(kNoCandidate, /*isVector=*/true), place, 0);
  });
  auto sink = [&](Value place, ValueRange moving) -> Values {
    Value old = best.loadVector(b, place, 0, kQueries);
    // Without NaN, each is one x86 instruction.
    auto flags = arith::FastMathFlags::nnan | arith::FastMathFlags::nsz;
    best.store(b, arith::MaxNumFOp::create(b, moving[0], old, flags), place, 0);
    return {arith::MinNumFOp::create(b, moving[0], old, flags)};
  };
  b.repeat(0, scores.rows, [&](Value block) {
    Value offered = scores.loadVector(b, block, 0, kQueries);
    Value worst = best.loadVector(b, b.sub(best.rows, 1), 0, kQueries);
    Value enters = vector::ReductionOp::create(
        b, vector::CombiningKind::OR,
        compare(CmpFPredicate::OGT, offered, worst));
    b.branch(enters, [&] { b.loop(0, best.rows, offered, sink); });
  });
}

/// `scores` and `best` have the query in their first column.
void BlockRanking::listChoice(const Matrix &scores, const Matrix &best,
                              const Matrix &blocks) {
  auto addIf = [&](Value condition, Value count, int64_t step) {
    return b.select(condition, b.add(count, step), count);
  };
  auto toEntry = [&](const Size &block) -> Value {
    return arith::IndexCastOp::create(b, b.getI32Type(), b.index(block));
  };
  b.repeat(0, choice.selectCount,
           [&](Value place) { blocks.store(b, toEntry(-1), 0, place); });
  Value last = b.sub(best.rows, 1), threshold = best.load(b, last, 0);
  auto countTie = [&](Value place, ValueRange count) -> Values {
    Value isTie =
        compare(CmpFPredicate::OEQ, best.load(b, place, 0), threshold);
    return {addIf(isTie, count[0], 1)};
  };
  Value ties = b.loop(0, best.rows, b.index(0), countTie).front();

  // Which blocks are chosen cannot be predicted, so this has no branch.
  auto offer = [&](Value block, ValueRange state) -> Values {
    Value score = scores.load(b, block, 0), place = b.min(state[0], last);
    Value takesTie = b.both(compare(CmpFPredicate::OEQ, score, threshold),
                            b.less(0, state[1]));
    Value isChosen =
        b.either(compare(CmpFPredicate::OGT, score, threshold), takesTie);
    blocks.store(b,
                 b.select(isChosen, toEntry(block), blocks.load(b, 0, place)),
                 0, place);
    return {addIf(isChosen, state[0], 1), addIf(takesTie, state[1], -1)};
  };
  b.loop(0, scores.rows, {b.index(0), ties}, offer);
}

void BlockRanking::rank(Value thread, Value position, Value queries,
                        Value windows, function_ref<Matrix(Value)> locate) {
  auto countCandidates = [&](Value query) {
    return b.add(b.div(b.add(position, query), choice.selectSize), 1);
  };
  auto getVectors = [&](Value buffer, Value count) {
    return Matrix::of(b, buffer, thread).slice(b, 0, 0, count, kQueries);
  };
  Value candidates = countCandidates(b.sub(queries, 1));
  Matrix byWindow = getVectors(transposedWeights, windows);
  Matrix scores = getVectors(allScores, candidates);
  Matrix best = getVectors(bestScores, b.min(candidates, choice.selectCount));

  Value padded = b.roundUp(windows, kQueries);
  readRows(b, getWeights(thread).slice(b, 0, 0, kQueries, padded).transpose(),
           padded, kQueries, kQueries,
           [&](Value value, Value window, Value query) {
             byWindow.store(b, value, window, query);
           });
  b.repeat(0, candidates, [&](Value block) {
    scores.store(b, score(byWindow, block), block, 0);
  });
  b.repeat(0, queries, [&](Value query) {
    overrideScores(scores, query, countCandidates(query));
  });
  findBest(scores, best);
  b.repeat(0, queries, [&](Value query) {
    listChoice(scores.slice(b, 0, query, countCandidates(query), 1),
               best.slice(b, 0, query, best.rows, 1), locate(query));
  });
}
