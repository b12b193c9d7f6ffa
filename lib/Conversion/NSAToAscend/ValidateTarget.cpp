//===- ValidateTarget.cpp - Checking ops against the chip -----------------===//

#include "Conversion/NSAToAscend/ChipLimits.h"
#include "Dialect/Ascend/Conversion/Passes.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_VALIDATETARGETPASS
#include "Dialect/Ascend/Conversion/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

namespace {
struct ValidateTarget final
    : nsa::impl::ValidateTargetPassBase<ValidateTarget> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    getOperation().walk([&](ShapeRuleOpInterface op) {
      std::optional<Chip> chip = getTargetChip(op);
      if (!chip) {
        emitError(op->getParentOfType<ModuleOp>().getLoc())
            << "the module has no target to validate against; record one with "
               "--nsa-set-target=soc=ascend910b";
        signalPassFailure();
        return WalkResult::interrupt();
      }
      if (failed(reportBrokenLimits(op, *chip, /*emitsWarnings=*/true)))
        signalPassFailure();
      return WalkResult::advance();
    });
  }
};
} // namespace
