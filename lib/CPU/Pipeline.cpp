//===- Pipeline.cpp - From nsa to the LLVM dialect ------------------------===//

#include "Dialect/NSA/CPU/Passes.h"
#include "Dialect/NSA/Conversion/Passes.h"
#include "Dialect/NSA/Transforms/Passes.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/BufferizationToMemRef/BufferizationToMemRef.h"
#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/Pipelines/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/SCF/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::nsa;

/// Nothing is canonicalised before loops replace linalg: folding a cast can
/// show a linalg op sizes that conflict, in code that never runs.
static void addTensorPasses(OpPassManager &pm) {
  pm.addPass(createSymbolDCEPass());
  pm.addPass(createInferShapesPass());
  pm.addPass(createLiftControlFlowToSCFPass());
  pm.addPass(createCPUGuardPass());
  pm.addPass(createConvertNSAToLinalgPass(
      {/*runtimeChecks=*/true, /*keepCheckOps=*/true}));
  pm.addNestedPass<func::FuncOp>(createCPUFusePass());
}

static void addBufferPasses(OpPassManager &pm) {
  pm.addPass(createCPUBufferizePass());
  pm.addPass(createConvertLinalgToParallelLoopsPass());
  pm.addPass(createForallToParallelLoopPass());
  pm.addPass(createLowerAffinePass());
  bufferization::buildBufferDeallocationPipeline(pm, {});
  pm.addPass(createConvertBufferizationToMemRefPass());
  pm.addNestedPass<func::FuncOp>(
      bufferization::createOptimizeAllocationLivenessPass());
}

static void addLoopPasses(OpPassManager &pm,
                          const NSAToLLVMPipelineOptions &options) {
  pm.addPass(createCPUExpandCopiesPass());
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCPUFlattenPass());
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createLoopInvariantCodeMotionPass());
  pm.addPass(createCSEPass());
  pm.addPass(createCPUDistributePass());
  pm.addPass(createCPUVectorizePass({options.cpu, options.portable}));
  pm.addPass(memref::createExpandStridedMetadataPass());
  pm.addPass(createLowerAffinePass());
  pm.addPass(createCSEPass());
}

/// bf16 is computed in f32 and rounded by integer arithmetic, which needs no
/// helper function.
static void addLLVMPasses(OpPassManager &pm) {
  pm.addPass(createCPUAddEntriesPass());
  pm.addPass(math::createMathExtendToSupportedTypes());
  pm.addPass(arith::createArithEmulateUnsupportedFloats({{"bf16"}, "f32"}));
  pm.addPass(createConvertMathToFuncs());
  pm.addPass(createSCFToControlFlowPass());
  pm.addPass(createCPUToLLVMPass());
}

void nsa::buildNSAToLLVMPipeline(OpPassManager &pm,
                                 const NSAToLLVMPipelineOptions &options) {
  addTensorPasses(pm);
  addBufferPasses(pm);
  addLoopPasses(pm.nest<func::FuncOp>(), options);
  addLLVMPasses(pm);
}

void nsa::registerNSAToLLVMPipeline() {
  PassPipelineRegistration<NSAToLLVMPipelineOptions>(
      "nsa-to-llvm-pipeline",
      "Compile to vectorised, threaded CPU code in the LLVM dialect",
      buildNSAToLLVMPipeline);
}
