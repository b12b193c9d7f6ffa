//===- InferShapes.cpp - Sharpening types through a module ----------------===//

#include "Dialect/NSA/Analysis/Contradictions.h"
#include "Dialect/NSA/Shape/Declaration.h"
#include "Dialect/NSA/Transforms/Inference.h"
#include "Dialect/NSA/Transforms/Rewrite.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_INFERSHAPESPASS
#include "Dialect/NSA/Transforms/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

static LogicalResult solveAndRewrite(ModuleOp module,
                                     const InferShapesPassOptions &options,
                                     bool reports) {
  inference::Program program(module, options.keepSignatures);
  inference::Solver solver(program, options.maxSpecializations);
  solver.solve();
  if (reports && failed(inference::reportContradictions(solver)))
    return failure();
  solver.solveDeadCode();
  inference::rewrite(solver);
  return success();
}

/// Undoes `expectCalleeSizes`, and erases the casts that only its op needed.
static void eraseCalleeExpectation(CallOpInterface call, FunctionOpInterface) {
  Operation *check = call;
  while (!isa<ExpectSizesOp>(check))
    check = check->getPrevNode();
  SetVector<Value> operands(llvm::from_range, check->getOperands());
  check->erase();
  for (Value operand : operands)
    if (operand.use_empty() && operand.getDefiningOp<tensor::CastOp>())
      operand.getDefiningOp()->erase();
}

LogicalResult nsa::inferShapes(ModuleOp module,
                               const InferShapesPassOptions &options,
                               bool reports) {
  // As an op on entry, a declaration is checked against each call.
  forEachDeclaring(module, expectDeclaredSizes);
  forEachExternalCall(module, expectCalleeSizes);
  LogicalResult result = solveAndRewrite(module, options, reports);
  forEachExternalCall(module, eraseCalleeExpectation);
  forEachDeclaring(module, [](FunctionOpInterface function) {
    ShapeEvaluator evaluator(TypeRange(function.getArgumentTypes()));
    SizeDeclaration::read(function)->apply(evaluator);
    // A call that may never run has given types that the verifier would refuse.
    if (evaluator.getFault())
      eraseDeclaredSizes(function);
    else
      (*function.front().getOps<ExpectSizesOp>().begin()).erase();
  });
  return result;
}

namespace {
struct InferShapesPass final : nsa::impl::InferShapesPassBase<InferShapesPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(
            inferShapes(getOperation(), {keepSignatures, maxSpecializations})))
      signalPassFailure();
  }
};
} // namespace
