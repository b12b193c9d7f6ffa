//===- Canonicalization.cpp - Simplifying the operators -------------------===//
//
// No pattern changes the type that a user sees, and none drops a run-time check
// that might fail.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NSA/IR/Canonicalization.h"

#include "Dialect/NSA/IR/ShapeInterfaces.h"
#include "Dialect/NSA/Shape/FillDiagonal.h"
#include "Dialect/NSA/Shape/TypeMerging.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::nsa;

/// The most elements that folding puts into a constant.
static constexpr int64_t kMaxFoldedElements = 1024;

/// Whether `type` says all that `other` says.
static bool isAsSpecific(Type type, Type other) {
  return getMostSpecificType(other, type) == type;
}

static Value castTo(PatternRewriter &rewriter, Value value, Type type) {
  if (value.getType() == type)
    return value;
  return tensor::CastOp::create(rewriter, value.getLoc(), type, value);
}

//===----------------------------------------------------------------------===//
// Casts
//===----------------------------------------------------------------------===//

static LogicalResult absorbOperandCast(ShapeRuleOpInterface op,
                                       PatternRewriter &rewriter) {
  for (OpOperand &operand : op->getOpOperands()) {
    auto cast = operand.get().getDefiningOp<tensor::CastOp>();
    if (!cast || !isAsSpecific(cast.getSource().getType(), cast.getType()))
      continue;
    SmallVector<Type> types(op->getOperandTypes());
    types[operand.getOperandNumber()] = cast.getSource().getType();
    if (findTypeFault(op, types, op->getResultTypes()))
      continue;
    rewriter.modifyOpInPlace(op, [&] { operand.set(cast.getSource()); });
    return success();
  }
  return rewriter.notifyMatchFailure(op, "no operand can be sharper");
}

static LogicalResult absorbResultCast(ShapeRuleOpInterface op,
                                      PatternRewriter &rewriter) {
  for (OpResult result : op->getResults()) {
    if (!result.hasOneUse())
      continue;
    // A cast in another block may hold only where that block runs.
    auto cast = dyn_cast<tensor::CastOp>(*result.user_begin());
    if (!cast || cast->getBlock() != op->getBlock() ||
        !isAsSpecific(cast.getType(), result.getType()))
      continue;
    SmallVector<Type> types(op->getResultTypes());
    types[result.getResultNumber()] = cast.getType();
    if (findTypeFault(op, op->getOperandTypes(), types))
      continue;
    rewriter.modifyOpInPlace(op, [&] { result.setType(cast.getType()); });
    rewriter.replaceOp(cast, result);
    return success();
  }
  return rewriter.notifyMatchFailure(op, "no result can be sharper");
}

//===----------------------------------------------------------------------===//
// Folds of ops that are proven valid
//===----------------------------------------------------------------------===//

static DenseElementsAttr getConstant(Value value) {
  DenseElementsAttr constant;
  matchPattern(value, m_Constant(&constant));
  return constant;
}

static bool isSmall(RankedTensorType type) {
  return type.hasStaticShape() && type.getNumElements() <= kMaxFoldedElements;
}

static OpFoldResult foldResult(FeedsRepeatOp op, ShapeEvaluator &,
                               RankedTensorType type) {
  DenseElementsAttr times = getConstant(op.getTimes());
  if (!times)
    return nullptr;
  if (matchPattern(times, m_One()) && times.size() == op.getOutputSize())
    return op.getFeeds();

  DenseElementsAttr feeds = getConstant(op.getFeeds());
  if (!feeds || !isSmall(type))
    return nullptr;
  int64_t width = type.getNumElements() / op.getOutputSize();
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

static OpFoldResult foldResult(FillDiagonalV2Op op, ShapeEvaluator &evaluator,
                               RankedTensorType type) {
  DenseElementsAttr x = getConstant(op.getX());
  DenseElementsAttr value = getConstant(op.getValue());
  if (!x || !value || !isSmall(type))
    return nullptr;
  auto elements = llvm::to_vector(x.getValues<Attribute>());
  Diagonal diagonal = getDiagonal(
      evaluator, Shape(type.getShape().begin(), type.getShape().end()),
      op.getWrap());
  for (int64_t i = 0; i < *diagonal.count.known; ++i)
    elements[i * *diagonal.step.known] = *value.value_begin<Attribute>();
  return DenseElementsAttr::get(type, elements);
}

static LogicalResult foldProvenOp(ShapeRuleOpInterface op,
                                  PatternRewriter &rewriter) {
  ShapeEvaluator evaluator(op.getOperation());
  evaluator.run(op);
  if (!evaluator.isProven())
    return rewriter.notifyMatchFailure(op, "a run-time check may fail");

  SmallVector<OpFoldResult> folded;
  for (const RuleResult &result : evaluator.getResults()) {
    auto type = cast<RankedTensorType>(result.getType());
    OpFoldResult value;
    if (type.hasStaticShape() && llvm::is_contained(type.getShape(), 0))
      value = DenseElementsAttr::get(type, ArrayRef<Attribute>());
    else if (auto repeat = dyn_cast<FeedsRepeatOp>(*op))
      value = foldResult(repeat, evaluator, type);
    else if (auto fill = dyn_cast<FillDiagonalV2Op>(*op))
      value = foldResult(fill, evaluator, type);
    if (!value)
      return rewriter.notifyMatchFailure(op, "a result is not known");
    folded.push_back(value);
  }

  SmallVector<Value> values;
  for (auto [result, type] : llvm::zip_equal(folded, op->getResultTypes())) {
    Value value = dyn_cast<Value>(result);
    if (!value)
      value = arith::ConstantOp::create(
          rewriter, op.getLoc(), cast<TypedAttr>(cast<Attribute>(result)));
    values.push_back(castTo(rewriter, value, type));
  }
  rewriter.replaceOp(op, values);
  return success();
}

/// Skips a fill whose elements the next one overwrites.
static LogicalResult skipOverwrittenFill(FillDiagonalV2Op op,
                                         PatternRewriter &rewriter) {
  auto first = op.getX().getDefiningOp<FillDiagonalV2Op>();
  if (!first || (first.getWrap() && !op.getWrap()))
    return rewriter.notifyMatchFailure(op, "no fill is overwritten");
  // The second fill repeats the first one's checks of `x`, but no others.
  if (!first.getValue().getType().hasStaticShape() ||
      !isAsSpecific(first.getX().getType(), first.getType()) ||
      findTypeFault(op, {first.getX().getType(), op.getValue().getType()},
                    op.getType()))
    return rewriter.notifyMatchFailure(op, "the first fill checks more");
  rewriter.modifyOpInPlace(op, [&] { op.getXMutable().set(first.getX()); });
  return success();
}

namespace {
/// The simplifications that all operators share.
struct SimplifyOperator final : RewritePattern {
  SimplifyOperator(MLIRContext *context, StringRef opName)
      : RewritePattern(opName, /*benefit=*/1, context) {}

  LogicalResult matchAndRewrite(Operation *root,
                                PatternRewriter &rewriter) const override {
    auto op = cast<ShapeRuleOpInterface>(root);
    return success(succeeded(absorbOperandCast(op, rewriter)) ||
                   succeeded(absorbResultCast(op, rewriter)) ||
                   succeeded(foldProvenOp(op, rewriter)));
  }
};
} // namespace

void nsa::populateCanonicalization(RewritePatternSet &patterns,
                                   StringRef opName) {
  patterns.add<SimplifyOperator>(patterns.getContext(), opName);
  if (opName == FillDiagonalV2Op::getOperationName())
    patterns.add(skipOverwrittenFill);
}
