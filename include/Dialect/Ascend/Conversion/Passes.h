//===- Passes.h - From nsa to the ascend dialect ----------------*- C++ -*-===//

#ifndef DIALECT_ASCEND_CONVERSION_PASSES_H
#define DIALECT_ASCEND_CONVERSION_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassOptions.h"

namespace mlir::nsa {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Dialect/Ascend/Conversion/Passes.h.inc"

struct NSAToAscendPipelineOptions
    : PassPipelineOptions<NSAToAscendPipelineOptions> {
  Option<std::string> soc{
      *this, "soc",
      llvm::cl::desc("The chip's short or full name (default: the module's)")};
  Option<bool> customFeedsRepeat{
      *this, "custom-feeds-repeat",
      llvm::cl::desc(
          "Call aclnnFeedsRepeat, which needs a custom operator package")};
};

/// Sets the target, infers shapes, validates, converts and tidies up.
void buildNSAToAscendPipeline(OpPassManager &manager,
                              const NSAToAscendPipelineOptions &options);

void registerNSAToAscendPipeline();

/// Prints the chips and limits that validation applies, as Markdown tables.
void printAscendSupportMatrix(raw_ostream &os);

} // namespace mlir::nsa

#endif // DIALECT_ASCEND_CONVERSION_PASSES_H
