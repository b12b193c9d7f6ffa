//===- FeedsRepeat.cpp - Shape of feeds-repeat ----------------------------===//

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
  evaluator.addResult(feeds, shape);
}
