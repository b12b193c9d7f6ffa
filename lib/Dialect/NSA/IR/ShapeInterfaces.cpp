//===- ShapeInterfaces.cpp - MLIR's interfaces from one rule --------------===//

#include "Dialect/NSA/IR/ShapeInterfaces.h"

#include "Dialect/NSA/Shape/IRShapeEvaluator.h"
#include "Dialect/NSA/Shape/TypeMerging.h"

using namespace mlir;
using namespace mlir::nsa;

/// Gives the types that `evaluator` found, or reports its fault.
static LogicalResult collectTypes(const ShapeEvaluator &evaluator,
                                  StringRef opName,
                                  std::optional<Location> location,
                                  SmallVectorImpl<Type> &types) {
  if (const std::optional<ShapeFault> &fault = evaluator.getFault())
    return emitOptionalError(location, "'", opName, "' op ", fault->message);
  types.clear();
  for (const RuleResult &result : evaluator.getResults())
    types.push_back(result.getType());
  return success();
}

FailureOr<SmallVector<Type>> nsa::detail::inferResultTypes(
    StringRef opName, function_ref<void(ShapeEvaluator &)> rule,
    std::optional<Location> location, ArrayRef<OperandInfo> operands,
    std::optional<Chip> chip) {
  ShapeEvaluator evaluator(operands, chip);
  rule(evaluator);
  SmallVector<Type> types;
  if (failed(collectTypes(evaluator, opName, location, types)))
    return failure();
  return types;
}

std::optional<ShapeFault> nsa::findTypeFault(ShapeRuleOpInterface op,
                                             TypeRange operands,
                                             TypeRange results) {
  ShapeEvaluator evaluator(operands);
  op.evaluateShapeRule(evaluator);
  evaluator.expectResults(results);
  return evaluator.getFault();
}

LogicalResult nsa::detail::verifyShapeRule(ShapeRuleOpInterface op) {
  ShapeEvaluator evaluator(op->getOperandTypes());
  evaluator.run(op);
  if (const std::optional<ShapeFault> &fault = evaluator.getFault())
    return op.emitOpError(fault->message);
  return success();
}

bool nsa::detail::isProvenValid(ShapeRuleOpInterface op) {
  ShapeEvaluator evaluator(op.getOperation());
  evaluator.run(op);
  return evaluator.isProven();
}

bool nsa::detail::areCompatible(TypeRange lhs, TypeRange rhs) {
  return llvm::equal(lhs, rhs, [](Type a, Type b) {
    return getMostSpecificType(a, b) != nullptr;
  });
}

LogicalResult nsa::detail::inferTypes(const ShapeRule &rule,
                                      std::optional<Location> location,
                                      ValueRange operands,
                                      SmallVectorImpl<Type> &types) {
  ShapeEvaluator evaluator(describeOperands(operands));
  rule.apply(evaluator);
  return collectTypes(evaluator, rule.getOpName(), location, types);
}

LogicalResult nsa::detail::refineTypes(const ShapeRule &rule,
                                       std::optional<Location> location,
                                       ValueRange operands,
                                       SmallVectorImpl<Type> &types) {
  ShapeEvaluator evaluator(operands.getTypes());
  rule.apply(evaluator);
  if (!types.empty())
    evaluator.expectResults(types);
  return collectTypes(evaluator, rule.getOpName(), location, types);
}

LogicalResult nsa::detail::inferComponents(
    const ShapeRule &rule, std::optional<Location> location,
    ValueShapeRange operands,
    SmallVectorImpl<ShapedTypeComponents> &components) {
  // The caller may know sharper shapes than the operands' types show.
  SmallVector<OperandInfo, 4> infos = describeOperands(operands.getValues());
  for (auto [index, info] : llvm::enumerate(infos)) {
    auto type = dyn_cast_if_present<TensorType>(info.type);
    if (!type)
      continue;
    ShapeAdaptor shape = operands.getShape(static_cast<int>(index));
    if (!shape || !shape.hasRank())
      continue;
    SmallVector<int64_t> sizes;
    shape.getDims(sizes);
    info.type = type.clone(sizes);
  }

  ShapeEvaluator evaluator(infos);
  rule.apply(evaluator);
  SmallVector<Type> types;
  if (failed(collectTypes(evaluator, rule.getOpName(), location, types)))
    return failure();
  for (Type type : types) {
    if (auto ranked = dyn_cast<RankedTensorType>(type))
      components.emplace_back(ranked.getShape(), ranked.getElementType(),
                              ranked.getEncoding());
    else
      components.emplace_back(cast<TensorType>(type).getElementType());
  }
  return success();
}

LogicalResult nsa::detail::reifyShapes(ShapeRuleOpInterface op,
                                       OpBuilder &builder,
                                       ReifiedRankedShapedTypeDims &shapes) {
  // A dry run, so that a failure leaves no IR behind.
  ShapeEvaluator probe(op.getOperation());
  op.evaluateShapeRule(probe);
  for (auto [result, type] :
       llvm::zip_equal(probe.getResults(), op->getResultTypes()))
    if (!result.shape || !isa<RankedTensorType>(type))
      return failure();
  probe.expectResults(op->getResultTypes());
  if (probe.getFault())
    return failure();

  CodeBuilder b(op.getLoc(), builder);
  IRShapeEvaluator evaluator(b, op, /*emitsChecks=*/false);
  evaluator.run(op);
  for (auto [result, type] :
       llvm::zip_equal(evaluator.getResults(), op->getResultTypes())) {
    // The interface wants an attribute exactly where the type is static.
    SmallVector<OpFoldResult> &sizes = shapes.emplace_back();
    for (auto [size, declared] :
         llvm::zip_equal(*result.shape, cast<TensorType>(type).getShape())) {
      if (ShapedType::isDynamic(declared))
        sizes.push_back(b.index(size));
      else
        sizes.push_back(builder.getIndexAttr(declared));
    }
  }
  return success();
}

void nsa::detail::populateBounds(ShapeRuleOpInterface op, OpResult result,
                                 int64_t dim,
                                 ValueBoundsConstraintSet &constraints) {
  ShapeEvaluator evaluator(op.getOperation());
  evaluator.run(op);
  if (evaluator.getFault())
    return;

  auto express = [&](const Size &size) -> AffineExpr {
    if (size.known)
      return constraints.getExpr(*size.known);
    if (!size.origin || size.origin->isDerived || size.origin->dim < 0)
      return nullptr;
    Value operand = op->getOperand(size.origin->operand);
    if (!isa<RankedTensorType>(operand.getType()))
      return nullptr;
    return constraints.getExpr(operand, size.origin->dim);
  };

  const RuleResult &inferred = evaluator.getResults()[result.getResultNumber()];
  if (!inferred.shape)
    return;
  if (AffineExpr size = express((*inferred.shape)[dim])) {
    constraints.bound(result)[dim] == size;
    return;
  }
  constraints.bound(result)[dim] >= 0;
  if (dim != 0 || !inferred.rowBound)
    return;
  if (AffineExpr dividend = express(inferred.rowBound->dividend))
    constraints.bound(result)[dim] <=
        dividend.floorDiv(inferred.rowBound->divisor);
}
