//===- SetTarget.cpp - Recording the chip on a module ---------------------===//

#include "Dialect/NSA/IR/Chip.h"
#include "Dialect/NSA/IR/NSADialect.h"
#include "Dialect/NSA/Transforms/Passes.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_SETTARGETPASS
#include "Dialect/NSA/Transforms/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

namespace {
struct SetTargetPass final : nsa::impl::SetTargetPassBase<SetTargetPass> {
  using Base::Base;

  void runOnOperation() override {
    std::optional<Chip> chip = symbolizeChip(soc);
    if (!chip) {
      emitError(getOperation().getLoc(), describeUnknownChip(soc));
      return signalPassFailure();
    }
    setTargetChip(getOperation(), *chip);
  }
};
} // namespace
