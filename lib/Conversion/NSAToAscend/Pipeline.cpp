//===- Pipeline.cpp - From nsa to host code for a chip --------------------===//

#include "Dialect/Ascend/Conversion/Passes.h"
#include "Dialect/NSA/Transforms/Passes.h"
#include "Dialect/NSA/Transforms/ScalarWorkarounds.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::nsa;

void nsa::buildNSAToAscendPipeline(OpPassManager &manager,
                                   const NSAToAscendPipelineOptions &options) {
  if (!options.soc.empty())
    manager.addPass(createSetTargetPass({options.soc}));
  manager.addPass(createExpandDeclarationsPass());
  manager.addPass(createInferShapesPass());
  manager.addPass(createEmitChecksPass({/*inLowerings=*/true}));
  manager.addPass(createValidateTargetPass());
  manager.addPass(createConvertNSAToAscendPass({options.customFeedsRepeat}));
  manager.addPass(createCSEPass());
  manager.addPass(createSoundCanonicalizerPass());
  manager.addPass(createCSEPass());
}

void nsa::registerNSAToAscendPipeline() {
  PassPipelineRegistration<NSAToAscendPipelineOptions>(
      "nsa-to-ascend-pipeline",
      "Set the target, infer shapes, validate and convert to ascend",
      buildNSAToAscendPipeline);
}
