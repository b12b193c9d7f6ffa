//===- LowerTosa.cpp - From TOSA to linalg --------------------------------===//

#include "Conversion/NSAToLinalg/TosaToLinalg.h"
#include "Dialect/NSA/CPU/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CPULOWERTOSAPASS
#include "Dialect/NSA/CPU/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

namespace {
struct LowerTosaPass final : nsa::impl::CPULowerTosaPassBase<LowerTosaPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    addTosaLoweringDialects(registry);
  }

  void runOnOperation() override {
    if (failed(lowerTosaOps(getOperation(), [&](OpPassManager &pm) {
          return runPipeline(pm, getOperation());
        })))
      signalPassFailure();
  }
};
} // namespace
