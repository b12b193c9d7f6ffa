//===- UpstreamRules.cpp - The shape rules of upstream ops ----------------===//

#include "Dialect/NSA/Shape/UpstreamRules.h"

#include "Dialect/NSA/Shape/Declaration.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

UpstreamRule nsa::findUpstreamRule(Operation *op) {
  if (isa<ExpectSizesOp>(op))
    return [](ShapeEvaluator &evaluator, Operation *op) {
      SizeDeclaration::read(cast<ExpectSizesOp>(op))->apply(evaluator);
    };
  UpstreamRule rule = findTensorRule(op);
  return rule ? rule : findLinalgRule(op);
}

/// Requires that `shape`, which is that of `operand`, has the static sizes of
/// `declared`, and sharpens it by them.
static void expectStaticSizes(ShapeEvaluator &evaluator, OpOperand &operand,
                              Shape &shape, Type declared) {
  for (auto [dim, size, expected] :
       llvm::enumerate(shape, cast<TensorType>(declared).getShape()))
    if (ShapedType::isStatic(expected))
      size = expectDim(evaluator, operand, dim, size, expected);
}

static void sameShapeRule(ShapeEvaluator &evaluator, Operation *op) {
  std::optional<Shape> shape;
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<TensorType>(operand.get().getType()))
      continue;
    Shape found = readShape(evaluator, operand);
    if (shape) {
      for (auto [dim, size, expected] : llvm::enumerate(found, *shape))
        expected = expectDim(evaluator, operand, dim, size, expected);
      continue;
    }
    for (Type declared : op->getResultTypes())
      expectStaticSizes(evaluator, operand, found, declared);
    shape = found;
  }
  for (Value result : op->getResults())
    addResultOf(evaluator, result, *shape);
}

static void castRule(ShapeEvaluator &evaluator, tensor::CastOp op) {
  if (!op.getType().hasRank())
    return;
  Shape shape = evaluator.getShape(evaluator.getOperand(0, "source"),
                                   op.getType().getRank());
  expectStaticSizes(evaluator, op.getSourceMutable(), shape, op.getType());
  addResultOf(evaluator, op, shape);
}

UpstreamRule nsa::findSameShapeRule(Operation *op) {
  if (isa<tensor::CastOp>(op))
    return applyAs<tensor::CastOp, castRule>;
  // A scalar condition picks a whole tensor, whatever the other's shape.
  auto select = dyn_cast<SelectLikeOpInterface>(op);
  if (select && !isa<TensorType>(select.getCondition().getType()))
    return nullptr;
  bool applies =
      (op->hasTrait<OpTrait::Elementwise>() || isa<tensor::BitcastOp>(op)) &&
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>) &&
      llvm::none_of(op->getOperandTypes(), llvm::IsaPred<UnrankedTensorType>) &&
      llvm::all_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>);
  return applies ? sameShapeRule : nullptr;
}

UpstreamRule nsa::findCheckedRule(Operation *op) {
  if (isa<ShapeRuleOpInterface>(op))
    return [](ShapeEvaluator &evaluator, Operation *op) {
      cast<ShapeRuleOpInterface>(op).evaluateShapeRule(evaluator);
    };
  UpstreamRule rule = findUpstreamRule(op);
  return rule ? rule : findSameShapeRule(op);
}

void nsa::runUpstreamRule(ShapeEvaluator &evaluator, Operation *op,
                          UpstreamRule rule) {
  rule(evaluator, op);
  if (!evaluator.getResults().empty())
    evaluator.expectResults(op->getResultTypes());
}

Shape nsa::readShape(ShapeEvaluator &evaluator, OpOperand &operand) {
  return *evaluator.getShapeIfRanked(
      evaluator.getOperand(operand.getOperandNumber(), "operand"));
}

Shape nsa::readMixed(ShapeEvaluator &evaluator, ArrayRef<int64_t> sizes,
                     OperandRange values) {
  unsigned next = values.empty() ? 0 : values.getBeginOperandIndex();
  return llvm::map_to_vector<4>(sizes, [&](int64_t size) {
    return ShapedType::isStatic(size) ? Size(size) : evaluator.getIndex(next++);
  });
}

Size nsa::expectDim(ShapeEvaluator &evaluator, OpOperand &operand, unsigned dim,
                    const Size &found, const Size &expected) {
  evaluator.require(evaluator.equal(found, expected),
                    "expected dimension " + Twine(dim) + " of operand #" +
                        Twine(operand.getOperandNumber()) +
                        " to be {}, but found {}",
                    {expected, found});
  return found.known && !expected.known ? found : expected;
}

Size nsa::addSizes(ShapeEvaluator &evaluator, const Size &lhs,
                   const Size &rhs) {
  evaluator.requireFit(evaluator.atMost(rhs, evaluator.sub(INT64_MAX, lhs)),
                       "expected a size to fit in 64 bits, but {} plus {} "
                       "overflows",
                       {lhs, rhs});
  return evaluator.add(lhs, rhs);
}

void nsa::addResultOf(ShapeEvaluator &evaluator, Value result,
                      ArrayRef<Size> shape) {
  evaluator.addResult(getElementTypeOrSelf(result), shape);
}
