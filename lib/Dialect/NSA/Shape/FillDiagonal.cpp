//===- FillDiagonal.cpp - Shape and folds of fill-diagonal ----------------===//

#include "Dialect/NSA/Shape/FillDiagonal.h"

#include "Dialect/NSA/IR/Canonicalization.h"
#include "Dialect/NSA/IR/ShapeInterfaces.h"
#include "Dialect/NSA/Shape/TypeMerging.h"

using namespace mlir;
using namespace mlir::nsa;

Diagonal nsa::getDiagonal(ShapeEvaluator &evaluator, ArrayRef<Size> shape,
                          bool wrap) {
  Size step = 1;
  // A step that would overflow is never taken, as no second row fits.
  for (const Size &size : shape.drop_front())
    step = evaluator.add(
        evaluator.min(evaluator.mul(step, size), INT64_MAX - 1), 1);
  if (!wrap || shape.size() > 2)
    return {step, evaluator.min(shape[0], shape[1])};
  // One row in each `step` stays untouched.
  return {step, evaluator.sub(shape[0], evaluator.div(shape[0], step))};
}

void FillDiagonalV2Op::applyShapeRule(ShapeEvaluator &evaluator,
                                      const Properties &) {
  RuleOperand x = evaluator.getOperand(0, "x");
  RuleOperand value = evaluator.getOperand(1, "value");
  evaluator.expectSameElementType(value, x);
  if (std::optional<Shape> shape = evaluator.getShapeIfRanked(value))
    for (unsigned dim = 0; dim < shape->size(); ++dim)
      evaluator.expectSize(value, *shape, dim, 1, "it holds one element");

  std::optional<Shape> shape = evaluator.getShapeIfRanked(x, /*minRank=*/2);
  if (shape && shape->size() > 2) {
    Size side = shape->front();
    for (unsigned dim = 1; dim < shape->size(); ++dim)
      side = evaluator.expectSize(x, *shape, dim, side,
                                  "above rank 2 all sizes are equal");
    llvm::fill(*shape, side);
  }
  evaluator.addResultLike(x, shape);
}

OpFoldResult FillDiagonalV2Op::foldProven(ShapeEvaluator &evaluator,
                                          RankedTensorType type) {
  DenseElementsAttr x = getConstantElements(getX());
  DenseElementsAttr value = getConstantElements(getValue());
  if (!x || !value || !isSmallEnoughToFold(type))
    return nullptr;
  auto elements = llvm::to_vector(x.getValues<Attribute>());
  Diagonal diagonal = getDiagonal(
      evaluator, Shape(type.getShape().begin(), type.getShape().end()),
      getWrap());
  for (int64_t i = 0; i < *diagonal.count.known; ++i)
    elements[i * *diagonal.step.known] = *value.value_begin<Attribute>();
  return DenseElementsAttr::get(type, elements);
}

/// Skips a fill whose elements the next one overwrites.
LogicalResult FillDiagonalV2Op::simplify(PatternRewriter &rewriter) {
  auto first = getX().getDefiningOp<FillDiagonalV2Op>();
  if (!first || (first.getWrap() && !getWrap()))
    return rewriter.notifyMatchFailure(*this, "no fill is overwritten");
  // The second fill repeats the first one's checks of `x`, but no others.
  if (!first.getValue().getType().hasStaticShape() ||
      !isAsSpecific(first.getX().getType(), first.getType()) ||
      findTypeFault(*this, {first.getX().getType(), getValue().getType()},
                    getType()))
    return rewriter.notifyMatchFailure(*this, "the first fill checks more");
  rewriter.modifyOpInPlace(*this, [&] { getXMutable().set(first.getX()); });
  return success();
}
