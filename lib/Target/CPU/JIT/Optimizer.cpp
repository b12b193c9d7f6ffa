//===- Optimizer.cpp - LLVM's passes on generated code --------------------===//

#include "Target/CPU/JIT/Target.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Transforms/IPO/CalledValuePropagation.h"
#include "llvm/Transforms/Scalar/InstSimplifyPass.h"
#include "llvm/Transforms/Scalar/Reg2Mem.h"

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

/// A function with more calls than this spends its time in them.
static constexpr int kMaxOptimizedCalls = 128;
/// So does one with more calls than this, if the checks between them make it
/// large.
static constexpr int kMaxCallsIfLarge = 32;
static constexpr unsigned kLargeFunctionInstructions = 4000;
/// A function with more instructions than this gains nothing from being
/// inlined.
static constexpr unsigned kMaxInlinedInstructions = 200;

static bool isMostlyCalls(const Function &function) {
  auto isCall = [](const Instruction &instruction) {
    const auto *call = dyn_cast<CallInst>(&instruction);
    const Function *callee = call ? call->getCalledFunction() : nullptr;
    return callee && !callee->isDeclaration() &&
           !callee->getName().starts_with("call.");
  };
  bool isLarge = function.getInstructionCount() > kLargeFunctionInstructions;
  return count_if(instructions(function), isCall) >
         (isLarge ? kMaxCallsIfLarge : kMaxOptimizedCalls);
}

/// Most of LLVM's passes take more than linear time in a function's size, and
/// so does its register allocator in the values that are alive across blocks.
/// So no function grows large, and one that is large keeps its values on the
/// stack.
static void boundCompileTime(Function &function,
                             FunctionAnalysisManager &analyses) {
  if (function.getInstructionCount() > kMaxInlinedInstructions)
    function.addFnAttr(Attribute::NoInline);
  if (!isMostlyCalls(function))
    return;
  FunctionPassManager passes;
  passes.addPass(InstSimplifyPass());
  passes.addPass(RegToMemPass());
  passes.run(function, analyses);
  function.addFnAttr(Attribute::NoInline);
  function.addFnAttr(Attribute::OptimizeNone);
}

void mlir::nsa::optimizeLLVMIR(Module &module, TargetMachine &machine) {
  static KeepInstructionOrder gate;
  module.getContext().setOptPassGate(gate);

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
  PassInstrumentationCallbacks callbacks;
  OptNoneInstrumentation skipsOptNone(/*DebugLogging=*/false);
  skipsOptNone.registerCallbacks(callbacks);
  // No call is indirect, and this pass takes seconds on a call with
  // thousands of arguments.
  callbacks.registerShouldRunOptionalPassCallback(
      [](StringRef pass, const Any &) {
        return pass != CalledValuePropagationPass::name();
      });
  PassBuilder builder(&machine, tuning, /*PGOOpt=*/std::nullopt, &callbacks);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    // Otherwise a spilled vector may straddle two pages of the stack, and its
    // loop then runs several times slower.
    function.addFnAttr("stackrealign");
    boundCompileTime(function, functions);
  }
  builder.buildPerModuleDefaultPipeline(OptimizationLevel::O2)
      .run(module, modules);
}
