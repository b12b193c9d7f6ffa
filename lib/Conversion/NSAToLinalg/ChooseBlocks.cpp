//===- ChooseBlocks.cpp - The definition of block selection ---------------===//

#include "Conversion/NSAToLinalg/AttentionGroup.h"

using namespace mlir;
using namespace mlir::nsa;

Value nsa::chooseBlocks(AttentionGroup &group, const BlockChoice &choice,
                        Value probabilities) {
  enum : uint8_t { Query, Block, Other, Head };
  TensorBuilder &b = group.b;
  IRShapeEvaluator &sizes = group.sizes;
  const AttentionSequence &sequence = group.sequence;
  Size length = sizes.add(sequence.firstPosition, sequence.queries);
  Shape shape = {sequence.queries,
                 sizes.countGroups(length, choice.selectSize)};
  auto getLastCandidate = [&] {
    return b.div(group.getPosition(), choice.selectSize);
  };
  auto compare = [&](arith::CmpFPredicate predicate, Value lhs, Value rhs) {
    return Value(arith::CmpFOp::create(b, predicate, lhs, rhs));
  };
  auto countIf = [&](Value condition, Value count) {
    return b.select(condition, b.add(count, 1), count);
  };

  // A common factor of 1 / stride would change no order.
  Value scores = b.createGeneric(
      Indexed(probabilities, {Query, Head, Other}),
      Indexed(b.createZeros(shape, b.getF64Type())),
      [&](ValueRange pair) -> Value {
        Value shared = group.sequences.countSharedTokens(
            choice, b.getLoopIndex(Other), b.getLoopIndex(Block));
        shared = arith::SIToFPOp::create(
            b, b.getF64Type(),
            arith::IndexCastOp::create(b, b.getI64Type(), shared));
        return arith::AddFOp::create(b, pair[1],
                                     arith::MulFOp::create(b, pair[0], shared));
      });
  // Kept blocks come first, and those that are no candidates last. NaN counts
  // as 0.
  scores = b.createGeneric(
      Indexed(scores), Indexed(b.createEmpty(shape, b.getF64Type())),
      [&](ValueRange old) {
        Value block = b.getLoopIndex(Block), last = getLastCandidate();
        Value score =
            b.select(compare(arith::CmpFPredicate::ORD, old[0], old[0]), old[0],
                     group.constant(0));
        score = b.select(group.sequences.isKept(choice, block, last),
                         group.constant(INFINITY), score);
        return b.select(b.less(last, block), group.constant(-1), score);
      });
  Value betterBlocks = b.createGeneric(
      {Indexed(scores), Indexed(scores, {Query, Other})},
      Indexed(b.createZeros(shape, b.getIndexType())),
      [&](ValueRange elements) {
        Value isEarlier = b.less(b.getLoopIndex(Other), b.getLoopIndex(Block));
        Value winsTie = b.both(isEarlier, compare(arith::CmpFPredicate::OEQ,
                                                  elements[1], elements[0]));
        Value wins =
            compare(arith::CmpFPredicate::OGT, elements[1], elements[0]);
        return countIf(b.either(wins, winsTie), elements[2]);
      });
  Value places = b.createGeneric(
      Indexed(betterBlocks, {Query, Other}),
      Indexed(b.createZeros(shape, b.getIndexType())), [&](ValueRange pair) {
        Value isEarlier = b.less(b.getLoopIndex(Other), b.getLoopIndex(Block));
        return countIf(b.both(isEarlier, b.less(pair[0], choice.selectCount)),
                       pair[1]);
      });

  // The last loop runs over the blocks, and the one before over their places.
  Value none = b.fill(
      b.createEmpty({sequence.queries, choice.selectCount}, b.getI32Type()),
      arith::ConstantIntOp::create(b, -1, 32));
  return b.createGeneric(
      {Indexed(betterBlocks, {Query, Other}), Indexed(places, {Query, Other})},
      Indexed(none), [&](ValueRange elements) -> Value {
        Value block = b.getLoopIndex(Other);
        Value isHere = b.less(elements[0], choice.selectCount);
        isHere = b.both(isHere, b.equal(elements[1], b.getLoopIndex(1)));
        isHere = b.both(isHere, b.less(block, b.add(getLastCandidate(), 1)));
        Value entry = arith::IndexCastOp::create(
            b, b.getI32Type(), b.select(isHere, block, b.index(-1)));
        return arith::MaxSIOp::create(b, elements[2], entry);
      });
}
