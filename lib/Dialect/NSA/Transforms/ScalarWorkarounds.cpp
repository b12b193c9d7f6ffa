//===- ScalarWorkarounds.cpp - Scalar code that upstream gets right -------===//

#include "Dialect/NSA/Transforms/ScalarWorkarounds.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::nsa;

void nsa::workAroundScalarFaults(Operation *root) {
  normalizeArithmetic(root);
  normalizeControlFlow(root);
}

std::unique_ptr<Pass> nsa::createSoundCanonicalizerPass() {
  const std::string unsound[] = {
      // It forwards the wrong value if a condition passes one twice (#219456).
      "(anonymous namespace)::WhileMoveIfDown",
      // They round once where the program rounds twice (from #139925).
      "(anonymous namespace)::TruncFSIToFPToSIToFP",
      "(anonymous namespace)::TruncFUIToFPToUIToFP"};
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().setRegionSimplificationLevel(
      GreedySimplifyRegionLevel::Normal);
  return createCanonicalizerPass(config, unsound);
}
