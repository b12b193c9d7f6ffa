//===- Canonicalization.cpp - Simplifying the operators -------------------===//
//
// No pattern changes the type that a user sees, and none drops a run-time check
// that might fail.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NSA/IR/Canonicalization.h"

#include "Dialect/NSA/IR/ShapeInterfaces.h"
#include "Dialect/NSA/Shape/TypeMerging.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::nsa;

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
    else if (auto simplifier = dyn_cast<SimplifyOpInterface>(*op))
      value = simplifier.foldProven(evaluator, type);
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

namespace {
/// The simplifications that all operators share.
struct SimplifyOperator final : RewritePattern {
  SimplifyOperator(MLIRContext *context, StringRef opName)
      : RewritePattern(opName, /*benefit=*/1, context) {}

  LogicalResult matchAndRewrite(Operation *root,
                                PatternRewriter &rewriter) const override {
    auto op = cast<ShapeRuleOpInterface>(root);
    auto simplifier = dyn_cast<SimplifyOpInterface>(root);
    return success(succeeded(absorbOperandCast(op, rewriter)) ||
                   succeeded(absorbResultCast(op, rewriter)) ||
                   succeeded(foldProvenOp(op, rewriter)) ||
                   (simplifier && succeeded(simplifier.simplify(rewriter))));
  }
};
} // namespace

void nsa::populateCanonicalization(RewritePatternSet &patterns,
                                   StringRef opName) {
  patterns.add<SimplifyOperator>(patterns.getContext(), opName);
}
