//===- LowerTosa.cpp - From TOSA to linalg --------------------------------===//

#include "Dialect/NSA/CPU/Passes.h"
#include "Target/CPU/Tensors/TosaLayouts.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CPULOWERTOSAPASS
#include "Dialect/NSA/CPU/Passes.h.inc"
} // namespace mlir::nsa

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

namespace {
struct LowerTosaPass final : nsa::impl::CPULowerTosaPassBase<LowerTosaPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    buildTosaPipeline().getDependentDialects(registry);
  }

  void runOnOperation() override {
    bool hasTosa = false;
    WalkResult result = getOperation().walk([&](Operation *op) -> WalkResult {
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
      return signalPassFailure();
    if (!hasTosa)
      return markAllAnalysesPreserved();

    prepareTosaOps(getOperation());
    OpPassManager pm = buildTosaPipeline();
    if (failed(runPipeline(pm, getOperation())))
      return signalPassFailure();
    getOperation().walk([](Operation *op) {
      if (isTosa(op) && isOpTriviallyDead(op))
        op->erase();
    });
  }
};
} // namespace
