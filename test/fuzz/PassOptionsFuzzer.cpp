//===- PassOptionsFuzzer.cpp - Fuzzes the options of our passes -----------===//
//
// An input is `PASS{OPTIONS}`. Only the passes that parse an option's text
// themselves are run, since the others would take all of the time.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NSA/Registration.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

static constexpr StringLiteral kSource = R"(
func.func @main(%dy: tensor<*xf32>, %x: tensor<?x8xf32>) -> tensor<*xf32> {
  %dx = nsa.gelu_grad_v2 %dy, %x
      : (tensor<*xf32>, tensor<?x8xf32>) -> tensor<*xf32>
  return %dx : tensor<*xf32>
}
)";

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  nsa::registerNSAPasses();
  nsa::registerNSAPipelines();
  std::string text(reinterpret_cast<const char *>(data), size);
  FailureOr<OpPassManager> pipeline =
      parsePassPipeline("builtin.module(" + text + ")", llvm::nulls());
  if (failed(pipeline) || pipeline->size() != 1 ||
      !llvm::is_contained({"nsa-refine-arguments", "nsa-set-target"},
                          pipeline->begin()->getArgument()))
    return 0;

  // A context keeps every type that it has parsed, so each run has its own.
  DialectRegistry registry;
  nsa::registerNSADialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  bool reported = false;
  context.getDiagEngine().registerHandler(
      [&](Diagnostic &) { reported = true; });
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(kSource, &context);
  PassManager passManager(&context);
  static_cast<OpPassManager &>(passManager) = std::move(*pipeline);
  if (failed(passManager.run(*module)) && !reported)
    llvm::report_fatal_error("the pass failed without a diagnostic");
  return 0;
}
