//===- CompressWithCache.cpp - Shape of the cache update ------------------===//

#include "Dialect/NSA/Shape/Compress.h"
#include "Dialect/NSA/Shape/Pages.h"

using namespace mlir;
using namespace mlir::nsa;

void CompressWithCacheOp::applyShapeRule(ShapeEvaluator &evaluator,
                                         const Properties &properties) {
  RuleOperand x = evaluator.getOperand(0, "x");
  RuleOperand w = evaluator.getOperand(1, "w");
  RuleOperand cache = evaluator.getOperand(2, "cache");
  RuleOperand slots = evaluator.getOperand(3, "slots");
  RuleOperand lens = evaluator.getOperand(4, "lens");
  RuleOperand pages = evaluator.getOperand(5, "pages");
  Windowing windowing{
      evaluator.getAttribute(properties.block_size, "block_size", 1),
      evaluator.getAttribute(properties.stride, "stride", 1),
      readSeqLenType(properties), Layout::TND};
  evaluator.expectSameElementType(w, x);
  evaluator.expectSameElementType(cache, x);

  Shape pool = evaluator.getShape(x, 4), weights = evaluator.getShape(w, 2);
  evaluator.expectSize(w, weights, 0, windowing.blockSize, "block_size");
  Size heads = evaluator.expectSize(w, weights, 1, pool[2], "the heads of 'x'");
  std::optional<Shape> shape = evaluator.getShapeIfRanked(cache, /*minRank=*/3);
  Size cacheRows;
  if (shape) {
    Size rank = int64_t(shape->size());
    rank.origin = Origin{cache.index, Origin::kRank};
    evaluator.require(evaluator.atMost(rank, 4),
                      "expected 'cache' to have rank 3 or 4, but found rank {}",
                      rank);
    unsigned dim = shape->size() - 2;
    (*shape)[dim] =
        evaluator.expectSize(cache, *shape, dim, heads, "the heads of 'x'");
    shape->back() = evaluator.expectSize(cache, *shape, dim + 1, pool[3],
                                         "the head size of 'x'");
    cacheRows = evaluator.product(ArrayRef(*shape).take_front(dim));
  }
  evaluator.addResultLike(cache, shape);

  Size count = evaluator.getShape(lens, 1).front();
  count = evaluator.expectSize(slots, evaluator.getShape(slots, 1), 0, count,
                               "the entries of 'lens'");
  PageTable table(evaluator, pages, count, pool);
  auto readLength = [&](const Size &sequence, const Size &begin) {
    Size end =
        expectSequenceEnd(evaluator, windowing.seqLenType, lens, sequence,
                          begin, evaluator.getEntry(lens, sequence));
    return evaluator.sub(end, begin);
  };
  auto isWritten = [&](const Size &slot, const Size &length) {
    Condition isSet =
        evaluator.either(evaluator.atMost(0, slot), evaluator.atMost(slot, -2));
    return evaluator.both(isSet, windowing.completesWindow(evaluator, length));
  };

  // Inference can see constant slots without the table, and the other way
  // round.
  evaluator.loop(count, {lens, slots}, {0}, [&](Size sequence, Shape begin) {
    Size length = readLength(sequence, begin[0]);
    Size slot = evaluator.getEntry(slots, sequence);
    Size checked = evaluator.select(isWritten(slot, length), slot, -1);
    Condition isNatural = evaluator.atMost(-1, checked);
    evaluator.require(
        evaluator.both(isNatural,
                       evaluator.atMost(checked, evaluator.sub(cacheRows, 1))),
        "expected entry {} of 'slots' to be -1 or one of the {} rows of "
        "'cache', but found {}",
        {sequence, cacheRows, slot});
    return Shape{evaluator.add(begin[0], length)};
  });
  auto getWrittenSlot = [&](const Size &sequence) {
    Size length = evaluator.getEntry(lens, sequence);
    if (windowing.seqLenType == SeqLenType::Cumsum) {
      Size begin = evaluator.getEntry(
          lens, evaluator.max(evaluator.sub(sequence, 1), 0));
      length = evaluator.sub(
          length, evaluator.select(evaluator.equal(sequence, 0), 0, begin));
    }
    Size slot = evaluator.getEntry(slots, sequence);
    return evaluator.select(isWritten(slot, length), slot, -1);
  };
  evaluator.requireDistinct(count, {lens, slots}, getWrittenSlot,
                            "expected each written row of 'slots' once, but "
                            "entries {} and {} are both {}");
  evaluator.loop(
      count, {lens, slots, pages}, {0}, [&](Size sequence, Shape begin) {
        Size length =
            getSequenceLength(evaluator, windowing.seqLenType, begin[0],
                              evaluator.getEntry(lens, sequence));
        Condition writes =
            isWritten(evaluator.getEntry(slots, sequence), length);
        table.requireRows(
            sequence, length,
            evaluator.select(writes, evaluator.sub(length, windowing.blockSize),
                             length));
        return Shape{evaluator.add(begin[0], length)};
      });
}
