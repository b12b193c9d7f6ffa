//===- InferShapes.cpp - Sharpening types through a module ----------------===//

#include "Dialect/NSA/Shape/ShapeEvaluator.h"
#include "Dialect/NSA/Shape/TypeMerging.h"
#include "Dialect/NSA/Transforms/Passes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_INFERSHAPESPASS
#include "Dialect/NSA/Transforms/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

/// The source of `value`, if it is a cast that only forgets.
static Value skipForgetting(Value value) {
  while (auto cast = value.getDefiningOp<tensor::CastOp>()) {
    Type source = cast.getSource().getType();
    if (getMostSpecificType(cast.getType(), source) != source)
      break;
    value = cast.getSource();
  }
  return value;
}

static LogicalResult inferOperator(ShapeRuleOpInterface op) {
  for (OpOperand &operand : op->getOpOperands())
    operand.set(skipForgetting(operand.get()));
  ShapeEvaluator evaluator(op.getOperation());
  evaluator.run(op);
  if (evaluator.getFault())
    return op.emitOpError(evaluator.getFault()->message);
  OpBuilder builder(op.getContext());
  builder.setInsertionPointAfter(op);
  for (auto [result, inferred] :
       llvm::zip_equal(op->getResults(), evaluator.getResults())) {
    Type old = result.getType();
    result.setType(inferred.getType());
    if (result.getType() == old)
      continue;
    auto cast = tensor::CastOp::create(builder, op.getLoc(), old, result);
    result.replaceAllUsesExcept(cast, cast);
  }
  return success();
}

namespace {
struct InferShapesPass final : nsa::impl::InferShapesPassBase<InferShapesPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (module
            .walk([](ShapeRuleOpInterface op) {
              return WalkResult(inferOperator(op));
            })
            .wasInterrupted())
      return signalPassFailure();
    for (auto function : module.getOps<FunctionOpInterface>()) {
      if (keepSignatures || !function.getFunctionBody().hasOneBlock() ||
          !SymbolTable::symbolKnownUseEmpty(function, module))
        continue;
      Operation *exit = function.front().getTerminator();
      for (OpOperand &operand : exit->getOpOperands())
        operand.set(skipForgetting(operand.get()));
      function.setType(function.cloneTypeWith(function.getArgumentTypes(),
                                              exit->getOperandTypes()));
    }
  }
};
} // namespace
