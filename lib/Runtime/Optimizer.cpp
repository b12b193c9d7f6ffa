//===- Optimizer.cpp - LLVM's passes on generated code --------------------===//

#include "Runtime/Target.h"

#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

void mlir::nsa::optimizeLLVMIR(Module &module, TargetMachine &machine) {
  // The CPU pipeline has chosen vector sizes and unrolling already. LLVM's own
  // attempts would only cost compile time.
  PipelineTuningOptions tuning;
  tuning.LoopVectorization = false;
  tuning.LoopInterleaving = false;
  tuning.LoopUnrolling = false;
  tuning.SLPVectorization = false;

  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager callGraph;
  ModuleAnalysisManager modules;
  PassBuilder builder(&machine, tuning);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);
  builder.buildPerModuleDefaultPipeline(OptimizationLevel::O2)
      .run(module, modules);
}
