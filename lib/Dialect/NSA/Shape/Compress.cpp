//===- Compress.cpp - Shapes of compress and its gradient -----------------===//

#include "Dialect/NSA/Shape/Compress.h"

using namespace mlir;
using namespace mlir::nsa;

Size Windowing::countWindows(ShapeEvaluator &evaluator,
                             const Size &length) const {
  Size steps = evaluator.div(evaluator.sub(length, blockSize), stride);
  Size count = evaluator.add(steps, 1);
  return evaluator.select(evaluator.atMost(blockSize, length), count, 0);
}

Condition Windowing::completesWindow(ShapeEvaluator &evaluator,
                                     const Size &length) const {
  Size start = evaluator.sub(length, blockSize);
  Size aligned = evaluator.mul(evaluator.div(start, stride), stride);
  Condition isLongEnough = evaluator.atMost(0, start);
  return evaluator.both(isLongEnough, evaluator.equal(start, aligned));
}

Size Windowing::getLength(ShapeEvaluator &evaluator, const Size &begin,
                          const Size &entry) const {
  return getSequenceLength(evaluator, seqLenType, begin, entry);
}

template <typename PropertiesT>
static Windowing readWindowing(ShapeEvaluator &evaluator,
                               const PropertiesT &properties) {
  return {evaluator.getAttribute(properties.block_size, "block_size", 1),
          evaluator.getAttribute(properties.stride, "stride", 1),
          readSeqLenType(properties),
          properties.layout ? properties.layout.getValue() : Layout::TND};
}

/// The windows of all sequences that `lens` cuts `tokens` into.
static Size countRaggedWindows(ShapeEvaluator &evaluator,
                               const Windowing &windowing,
                               const RuleOperand &lens, const Size &tokens) {
  auto addSequence = [&](Size position, Size entry, Shape state) -> Shape {
    Size begin = state[0];
    Size end = expectSequenceEnd(evaluator, windowing.seqLenType, lens,
                                 position, begin, entry);
    Size length = windowing.getLength(evaluator, begin, entry);
    return {end,
            evaluator.add(state[1], windowing.countWindows(evaluator, length))};
  };
  Shape totals = evaluator.scan(lens, {0, 0}, addSequence);
  evaluator.require(evaluator.atMost(totals[0], tokens),
                    "expected the sequences of 'lens' to hold at most the {} "
                    "tokens of 'x', but found a total of {}",
                    {tokens, totals[0]});
  return totals[1];
}

/// The most windows that any cutting of `tokens` gives. Where the stride skips
/// tokens, sequences of one block each waste none.
static RuleResult::RowBound boundWindows(ShapeEvaluator &evaluator,
                                         Windowing windowing,
                                         const Size &tokens) {
  windowing.stride = std::min(windowing.stride, windowing.blockSize);
  if (tokens.known)
    return {windowing.countWindows(evaluator, tokens), 1};
  return {tokens, windowing.stride};
}

namespace {
/// The shapes around `nsa.compress`, each sharpened by the others.
struct CompressShapes {
  Shape x, w, y;
};
} // namespace

static CompressShapes
getCompressShapes(ShapeEvaluator &evaluator, const Windowing &windowing,
                  const RuleOperand &x, const RuleOperand &w,
                  const std::optional<RuleOperand> &lens) {
  bool isBatched = windowing.layout == Layout::BSND;
  evaluator.require(!(isBatched && lens),
                    "expected no 'lens' with layout(BSND), but found one");
  evaluator.expectSameElementType(w, x);

  unsigned tokenDim = isBatched ? 1 : 0, headDim = tokenDim + 1;
  CompressShapes shapes;
  shapes.x = evaluator.getShape(x, isBatched ? 4 : 3);
  shapes.w = evaluator.getShape(w, 2);
  shapes.w[0] =
      evaluator.expectSize(w, shapes.w, 0, windowing.blockSize, "block_size");
  shapes.w[1] = shapes.x[headDim] = evaluator.expectSize(
      w, shapes.w, 1, shapes.x[headDim], "the heads of 'x'");

  const Size &tokens = shapes.x[tokenDim];
  shapes.y = shapes.x;
  shapes.y[tokenDim] =
      lens ? countRaggedWindows(evaluator, windowing, *lens, tokens)
           : windowing.countWindows(evaluator, tokens);
  return shapes;
}

void CompressOp::applyShapeRule(ShapeEvaluator &evaluator,
                                const Properties &properties) {
  RuleOperand x = evaluator.getOperand(0, "x");
  RuleOperand w = evaluator.getOperand(1, "w");
  std::optional<RuleOperand> lens = evaluator.getOptionalOperand(2, "lens");
  Windowing windowing = readWindowing(evaluator, properties);

  CompressShapes shapes = getCompressShapes(evaluator, windowing, x, w, lens);
  RuleResult &y = evaluator.addResult(x.elementType, shapes.y);
  if (windowing.layout == Layout::TND)
    y.rowBound = boundWindows(evaluator, windowing, shapes.x.front());
}

void CompressGradOp::applyShapeRule(ShapeEvaluator &evaluator,
                                    const Properties &properties) {
  RuleOperand dy = evaluator.getOperand(0, "dy");
  RuleOperand x = evaluator.getOperand(1, "x");
  RuleOperand w = evaluator.getOperand(2, "w");
  std::optional<RuleOperand> lens = evaluator.getOptionalOperand(3, "lens");
  Windowing windowing = readWindowing(evaluator, properties);
  evaluator.expectSameElementType(dy, x);

  CompressShapes shapes = getCompressShapes(evaluator, windowing, x, w, lens);
  unsigned rank = shapes.y.size(), tokenDim = rank - 3, headDim = rank - 2;
  Shape dyShape = evaluator.getShape(dy, rank);
  for (unsigned dim = 0; dim < rank; ++dim) {
    if (dim == tokenDim)
      evaluator.expectSize(dy, dyShape, dim, shapes.y[dim],
                           "the number of windows");
    else
      shapes.x[dim] = evaluator.expectSize(
          dy, dyShape, dim, shapes.y[dim],
          dim == headDim ? "the heads of 'x' and 'w'" : "as in 'x'");
  }
  shapes.w[1] = shapes.x[headDim];
  evaluator.addResultLike(x, shapes.x);
  evaluator.addResultLike(w, shapes.w);
}
