//===- FeedsRepeat.cpp - Shape and folds of feeds-repeat ------------------===//

#include "Dialect/NSA/IR/Canonicalization.h"
#include "Dialect/NSA/Shape/ShapeEvaluator.h"

using namespace mlir;
using namespace mlir::nsa;

void FeedsRepeatOp::applyShapeRule(ShapeEvaluator &evaluator,
                                   const Properties &properties) {
  RuleOperand feeds = evaluator.getOperand(0, "feeds");
  RuleOperand times = evaluator.getOperand(1, "times");
  Size outputSize =
      evaluator.getAttribute(properties.output_size, "output_size", 0);

  std::optional<Shape> shape = evaluator.getShapeIfRanked(feeds, /*minRank=*/1);
  if (shape) {
    evaluator.expectSize(times, evaluator.getShape(times, 1), 0, shape->front(),
                         "the rows of 'feeds'");
    shape->front() = outputSize;
    evaluator.expectCountable(*shape, "the result");
  }

  Size total = evaluator.sumCounts(times);
  evaluator.require(evaluator.atMost(total, outputSize),
                    "expected the sum of 'times' to be at most {} "
                    "(output_size), but found {}",
                    {outputSize, total});
  evaluator.addResult(feeds.elementType, shape);
}

OpFoldResult FeedsRepeatOp::foldProven(ShapeEvaluator &,
                                       RankedTensorType type) {
  DenseElementsAttr times = getConstantElements(getTimes());
  if (!times)
    return nullptr;
  if (matchPattern(times, m_One()) && times.size() == getOutputSize())
    return getFeeds();

  DenseElementsAttr feeds = getConstantElements(getFeeds());
  if (!feeds || !isSmallEnoughToFold(type))
    return nullptr;
  int64_t width = type.getNumElements() / getOutputSize();
  SmallVector<Attribute> elements;
  auto row = feeds.value_begin<Attribute>();
  for (const APInt &count : times.getValues<APInt>()) {
    for (int64_t copy = 0; copy < count.getSExtValue(); ++copy)
      elements.append(row, row + width);
    row += width;
  }
  elements.resize(type.getNumElements(),
                  FloatAttr::get(type.getElementType(), 0.0));
  return DenseElementsAttr::get(type, elements);
}
