//===- GeluGrad.cpp - Shape of the GELU gradient --------------------------===//

#include "Dialect/NSA/Shape/ShapeEvaluator.h"

using namespace mlir;
using namespace mlir::nsa;

/// The broadcast of two sizes that are equal or of which one is 1. It tests for
/// 1 rather than taking the larger, since 0 with 1 gives 0.
static Size broadcast(ShapeEvaluator &evaluator, const Size &dy,
                      const Size &x) {
  if (dy.known)
    return *dy.known == 1 ? x : dy;
  return evaluator.select(evaluator.equal(x, 1), dy, x);
}

void GeluGradV2Op::applyShapeRule(ShapeEvaluator &evaluator,
                                  const Properties &) {
  RuleOperand dy = evaluator.getOperand(0, "dy");
  RuleOperand x = evaluator.getOperand(1, "x");
  evaluator.expectSameElementType(dy, x);
  std::optional<Shape> dyShape = evaluator.getShapeIfRanked(dy);
  std::optional<Shape> xShape = evaluator.getShapeIfRanked(x);

  Chip chip = evaluator.getChip().value_or(Chip::Ascend950);
  bool stretchesX = chip == Chip::Ascend950;
  if (!dyShape || !xShape)
    return evaluator.addResultLike(x, stretchesX ? std::nullopt : xShape);

  int dyRank = dyShape->size(), xRank = xShape->size();
  if (!stretchesX) {
    Size found = dyRank, limit = xRank;
    found.origin = Origin{dy.index, Origin::kRank};
    limit.origin = Origin{x.index, Origin::kRank};
    evaluator.require(dyRank <= xRank,
                      "expected 'dy' to be broadcastable to 'x' on " +
                          stringifyChip(chip) +
                          ", but 'dy' has rank {} and 'x' has rank {}",
                      {found, limit});
  }

  Shape &result = dyRank > xRank ? *dyShape : *xShape;
  for (int back = std::min(dyRank, xRank); back > 0; --back) {
    int dyDim = dyRank - back, xDim = xRank - back;
    const Size &dySize = (*dyShape)[dyDim], &xSize = (*xShape)[xDim];
    Condition fits = evaluator.equal(dySize, xSize);
    if (fits.isTrue())
      continue;
    fits = evaluator.either(fits, evaluator.equal(dySize, 1));
    if (stretchesX)
      fits = evaluator.either(fits, evaluator.equal(xSize, 1));
    evaluator.require(
        fits,
        (stretchesX ? "expected 'dy' and 'x' to be broadcastable"
                    : "expected 'dy' to be broadcastable to 'x' on " +
                          stringifyChip(chip)) +
            ", but dimension " + Twine(dyDim) +
            " of 'dy' is {} and dimension " + Twine(xDim) + " of 'x' is {}",
        {dySize, xSize});
    result[result.size() - back] = stretchesX || dySize.known
                                       ? broadcast(evaluator, dySize, xSize)
                                       : xSize;
  }
  evaluator.addResultLike(x, result);
}
