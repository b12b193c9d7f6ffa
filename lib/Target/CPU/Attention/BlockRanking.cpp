//===- BlockRanking.cpp - Picking the best blocks of one query ------------===//

#include "Target/CPU/Attention/BlockRanking.h"

#include "Target/CPU/IR/CPUOps.h"

using namespace mlir;
using namespace mlir::nsa;

static Value buildScore(CodeBuilder &b, AttentionSequences &sequences,
                        const BlockChoice &choice, const Matrix &weights,
                        Value block) {
  // The windows that reach into the block.
  const KeyPattern &keys = sequences.op.keys;
  int64_t next = choice.isShifted + 1;
  Value start = b.mul(block, choice.selectSize);
  Value first =
      b.select(b.less(start, keys.blockSize), b.index(0),
               b.add(b.div(b.sub(start, keys.blockSize), keys.stride), next));
  Value last = b.div(b.add(start, choice.selectSize - 1), keys.stride);
  Value end = b.min(b.add(b.min(last, weights.columns), next), weights.columns);

  Value zero = arith::ConstantOp::create(b, b.getF32FloatAttr(0));
  auto addShare = [&](Value sum, Value window, Value tokens) -> Value {
    tokens = b.createOrFold<arith::IndexCastOp>(b.getI64Type(), tokens);
    tokens = b.createOrFold<arith::SIToFPOp>(b.getF32Type(), tokens);
    return cpu::MulAddOp::create(b, weights.load(b, 0, window), tokens, sum);
  };
  auto addAnyWindows = [&] {
    return b.loop(
        first, end, zero, [&](Value window, ValueRange sum) -> Values {
          return {addShare(sum[0], window,
                           sequences.countSharedTokens(choice, window, block))};
        });
  };
  // Away from the ends, every block shares the same tokens with its windows.
  constexpr int64_t kMaxUnrolled = 16;
  int64_t before = (keys.blockSize - 1) / keys.stride;
  int64_t within = choice.selectSize / keys.stride;
  auto addAllWindows = [&]() -> Values {
    Value sum = zero;
    for (int64_t offset = 0; offset < before + within; ++offset) {
      Value model = b.index(offset - before + choice.isShifted);
      sum = addShare(sum, b.add(first, offset),
                     sequences.countSharedTokens(choice, model, b.index(0)));
    }
    return {sum};
  };
  Value hasAll = b.truth(false);
  if (choice.selectSize % keys.stride == 0 && within <= kMaxUnrolled - before)
    hasAll = b.both(b.less(keys.blockSize - 1, start),
                    b.equal(b.sub(end, first), before + within));
  Value score = b.choose(hasAll, addAllWindows, addAnyWindows).front();
  return b.select(
      arith::CmpFOp::create(b, arith::CmpFPredicate::ORD, score, score), score,
      zero);
}

void nsa::rankBlocks(CodeBuilder &b, AttentionSequences &sequences,
                     const BlockChoice &choice, Value position,
                     const Matrix &weights, const Matrix &bestScores,
                     const Matrix &bestBlocks, const Matrix &blocks) {
  int64_t places = countFreePlaces(choice);
  Value candidates = b.add(b.div(position, choice.selectSize), 1);
  Value begin = b.min(candidates, choice.keepFirst);
  Value end = b.max(b.sub(candidates, choice.keepLast), begin);
  Value infinity = arith::ConstantOp::create(b, b.getF32FloatAttr(INFINITY));

  auto findWorst = [&](Value filled) {
    auto compare = [&](Value place, ValueRange worst) -> Values {
      Value score = bestScores.load(b, 0, place);
      Value isWorse =
          arith::CmpFOp::create(b, arith::CmpFPredicate::OLE, score, worst[1]);
      return {b.select(isWorse, place, worst[0]),
              b.select(isWorse, score, worst[1])};
    };
    return b.loop(0, filled, {b.index(0), infinity}, compare);
  };
  auto offer = [&](Value block, ValueRange worst) {
    Value score = buildScore(b, sequences, choice, weights, block);
    Value earlier = b.sub(block, begin), hasRoom = b.less(earlier, places);
    auto admit = [&] {
      Value place = b.min(earlier, places - 1);
      b.repeat(b.select(hasRoom, place, worst[0]), place, [&](Value moved) {
        for (const Matrix *list : {&bestScores, &bestBlocks})
          list->store(b, list->load(b, 0, b.add(moved, 1)), 0, moved);
      });
      bestScores.store(b, score, 0, place);
      bestBlocks.store(b, block, 0, place);
      Value isFull = b.equal(place, places - 1);
      return findWorst(b.select(isFull, b.index(places), b.index(0)));
    };
    Value wins =
        arith::CmpFOp::create(b, arith::CmpFPredicate::OGT, score, worst[1]);
    return b.choose(b.either(hasRoom, wins), admit,
                    [&] { return Values(worst); });
  };
  auto rank = [&] {
    if (places > 0)
      b.loop(begin, end, {b.index(0), infinity}, offer);
  };
  b.branch(b.less(places, b.sub(end, begin)), rank, [&] {
    b.repeat(begin, end, [&](Value block) {
      bestBlocks.store(b, block, 0, b.sub(block, begin));
    });
  });

  Value ranked = b.add(begin, b.min(b.sub(end, begin), places));
  b.repeat(0, choice.selectCount, [&](Value place) {
    Value isRanked = b.less(b.sub(begin, 1), place);
    isRanked = b.both(isRanked, b.less(place, ranked));
    auto readRanked = [&]() -> Values {
      return {bestBlocks.load(b, 0, b.sub(place, begin))};
    };
    auto countKept = [&]() -> Values {
      Value late = b.add(end, b.sub(place, ranked));
      late = b.select(b.less(late, candidates), late, b.index(-1));
      return {b.select(b.less(place, begin), place, late)};
    };
    Value block = b.choose(isRanked, readRanked, countKept).front();
    blocks.store(b, arith::IndexCastOp::create(b, b.getI32Type(), block), 0,
                 place);
  });
}
