//===- Pipeline.cpp - From nsa to the LLVM dialect ------------------------===//

#include "Dialect/NSA/CPU/Passes.h"
#include "Dialect/NSA/Transforms/Passes.h"
#include "Dialect/NSA/Transforms/ScalarWorkarounds.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/BufferizationToMemRef/BufferizationToMemRef.h"
#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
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
static void addTensorPasses(OpPassManager &pm,
                            const NSAToLLVMPipelineOptions &options) {
  pm.addPass(createSymbolDCEPass());
  pm.addPass(createExpandDeclarationsPass());
  pm.addPass(createInferShapesPass());
  pm.addNestedPass<func::FuncOp>(createCPULowerTosaPass());
  pm.addPass(createLiftControlFlowToSCFPass());
  pm.addPass(createCPUInlinePass());
  pm.addPass(createSymbolDCEPass());
  pm.addPass(createEmitChecksPass());
  pm.addPass(createCPUOutlinePass());
  OpPassManager &functions = pm.nest<func::FuncOp>();
  functions.addPass(createCPUGuardPass());
  functions.addPass(
      createCPUSelectKernelsPass({options.cpu, options.portable}));
  functions.addPass(createCPUFusePass({/*contractions=*/true}));
}

static void addBufferPasses(OpPassManager &pm,
                            const NSAToLLVMPipelineOptions &options) {
  pm.addPass(createCPUBufferizePass({/*copyOnWrite=*/true}));
  OpPassManager &functions = pm.nest<func::FuncOp>();
  functions.addPass(createCPUExpandMatricesPass({options.cpu}));
  functions.addPass(createConvertLinalgToParallelLoopsPass());
  functions.addPass(createForallToParallelLoopPass());
  functions.addPass(createLowerAffinePass());
  functions.addPass(memref::createExpandReallocPass({/*emitDeallocs=*/false}));
  functions.addPass(createConvertBufferizationToMemRefPass());
  // This drops the buffers that loops carry unchanged, which need no count.
  functions.addPass(createSoundCanonicalizerPass());
  functions.addPass(createCSEPass());
  functions.addPass(createSoundCanonicalizerPass());
  pm.addPass(createCPUCountReferencesPass());
}

static void addLoopPasses(OpPassManager &pm,
                          const NSAToLLVMPipelineOptions &options) {
  pm.addPass(createCPUExpandCopiesPass());
  pm.addPass(createSoundCanonicalizerPass());
  pm.addPass(createCPUFlattenPass());
  pm.addPass(createSoundCanonicalizerPass());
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
  addTensorPasses(pm, options);
  addBufferPasses(pm, options);
  addLoopPasses(pm.nest<func::FuncOp>(), options);
  addLLVMPasses(pm);
}

void nsa::registerNSAToLLVMPipeline() {
  PassPipelineRegistration<NSAToLLVMPipelineOptions>(
      "nsa-to-llvm-pipeline",
      "Compile to vectorised, threaded CPU code in the LLVM dialect",
      buildNSAToLLVMPipeline);
}
