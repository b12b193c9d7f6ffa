//===- Passes.h - The CPU pipeline and its steps ----------------*- C++ -*-===//

#ifndef DIALECT_NSA_CPU_PASSES_H
#define DIALECT_NSA_CPU_PASSES_H

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassOptions.h"

namespace mlir::func {
class FuncOp;
} // namespace mlir::func

namespace mlir::nsa {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Dialect/NSA/CPU/Passes.h.inc"

struct NSAToLLVMPipelineOptions
    : PassPipelineOptions<NSAToLLVMPipelineOptions> {
  Option<std::string> cpu{
      *this, "cpu",
      llvm::cl::desc("LLVM's name of the CPU to tune for (default: the host)")};
  Option<bool> portable{
      *this, "portable",
      llvm::cl::desc("Name no instruction that other CPUs lack"),
      llvm::cl::init(true)};
};

/// Adds the passes that take a module from nsa and upstream tensor ops to the
/// LLVM and OpenMP dialects, with the entries of CallingConvention.h.
void buildNSAToLLVMPipeline(OpPassManager &pm,
                            const NSAToLLVMPipelineOptions &options);

/// Registers that as `--nsa-to-llvm-pipeline`.
void registerNSAToLLVMPipeline();

} // namespace mlir::nsa

#endif // DIALECT_NSA_CPU_PASSES_H
