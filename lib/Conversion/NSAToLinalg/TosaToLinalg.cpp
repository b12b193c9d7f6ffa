//===- TosaToLinalg.cpp - From TOSA to linalg, for any back end -----------===//

#include "Conversion/NSAToLinalg/TosaToLinalg.h"

#include "Conversion/NSAToLinalg/TosaLayouts.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace mlir::nsa;

static bool isTosa(Operation *op) {
  return op->getName().getDialectNamespace() == "tosa";
}

static OpPassManager buildTosaPipeline() {
  OpPassManager pm(func::FuncOp::getOperationName());
  pm.addPass(createTosaToSCFPass());
  pm.addPass(tosa::createTosaToLinalgNamed());
  pm.addPass(tosa::createTosaToLinalg());
  pm.addPass(createTosaToTensorPass());
  pm.addPass(createTosaToArithPass({/*includeApplyRescale=*/true}));
  return pm;
}

void nsa::addTosaLoweringDialects(DialectRegistry &registry) {
  buildTosaPipeline().getDependentDialects(registry);
}

LogicalResult
nsa::lowerTosaOps(Operation *function,
                  function_ref<LogicalResult(OpPassManager &)> runPipeline) {
  bool hasTosa = false;
  WalkResult result = function->walk([&](Operation *op) -> WalkResult {
    if (!isTosa(op))
      return WalkResult::advance();
    hasTosa = true;
    if (llvm::any_of(op->getOperandTypes(),
                     llvm::IsaPred<UnrankedTensorType>) ||
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<UnrankedTensorType>))
      return op->emitOpError("cannot be compiled while its tensors are "
                             "unranked; give the arguments ranks, as "
                             "--nsa-refine-arguments does");
    return WalkResult::advance();
  });
  if (result.wasInterrupted())
    return failure();
  if (!hasTosa)
    return success();

  prepareTosaOps(function);
  OpPassManager pm = buildTosaPipeline();
  if (failed(runPipeline(pm)))
    return failure();
  function->walk([](Operation *op) {
    if (isTosa(op) && isOpTriviallyDead(op))
      op->erase();
  });
  return success();
}
