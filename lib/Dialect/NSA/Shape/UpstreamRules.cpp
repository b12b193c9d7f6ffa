//===- UpstreamRules.cpp - The shape rules of upstream ops ----------------===//

#include "Dialect/NSA/Shape/UpstreamRules.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

UpstreamRule nsa::findUpstreamRule(Operation *op) {
  UpstreamRule rule = findTensorRule(op);
  return rule ? rule : findLinalgRule(op);
}

void nsa::runUpstreamRule(ShapeEvaluator &evaluator, Operation *op) {
  findUpstreamRule(op)(evaluator, op);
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

void nsa::addResultOf(ShapeEvaluator &evaluator, Value result,
                      ArrayRef<Size> shape) {
  evaluator.addResult(getElementTypeOrSelf(result), shape);
}
