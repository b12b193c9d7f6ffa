//===- Optimizer.cpp - LLVM's passes on generated code --------------------===//

#include "Runtime/Target.h"

#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace {
/// A wide vector op becomes several independent instructions in a row, which
/// hide each other's latency. To save registers, LLVM's scheduler would sort
/// them into one chain after another, and make the GELU gradient a fifth
/// slower.
struct KeepInstructionOrder final : OptPassGate {
  bool shouldRunPass(StringRef pass, StringRef) const override {
    return pass != "machine-scheduler" &&
           pass != "Machine Instruction Scheduler";
  }
  bool isEnabled() const override { return true; }
};
} // namespace

void mlir::nsa::optimizeLLVMIR(Module &module, TargetMachine &machine) {
  static KeepInstructionOrder gate;
  module.getContext().setOptPassGate(gate);
  // Otherwise a spilled vector may straddle two pages of the stack, and its
  // loop then runs several times slower.
  for (Function &function : module)
    if (!function.isDeclaration())
      function.addFnAttr("stackrealign");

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
