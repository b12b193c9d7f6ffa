//===- Source.cpp - C API that answers questions about a source -----------===//

#include "CAPI/Status.h"
#include "Dialect/NSA/Sizes/Report.h"
#include "Dialect/NSA/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::nsa;

/// Hands what `print` writes about the module to `callback`, in one piece and
/// on the calling thread.
static NSAStatus *
describeSource(const char *source, size_t size, const char *name,
               NSATextCallback callback, void *userData,
               llvm::function_ref<llvm::Error(ModuleOp, raw_ostream &)> print) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  NSAStatus *status = withModule(source, size, name, [&](ModuleOp module) {
    return print(module, stream);
  });
  if (!status && callback)
    callback(text.data(), text.size(), userData);
  return status;
}

NSAStatus *nsaSourceInfer(const char *source, size_t size,
                          const char *sourceName, const char *argumentTypes,
                          NSATextCallback callback, void *userData) {
  auto infer = [&](ModuleOp module, raw_ostream &os) -> llvm::Error {
    PassManager passManager(module.getContext());
    if (argumentTypes)
      passManager.addPass(
          createRefineArgumentsPass({/*function=*/"", argumentTypes}));
    passManager.addPass(createInferShapesPass());
    if (failed(passManager.run(module)))
      return llvm::createStringError("cannot infer the module's shapes");
    os << module << "\n";
    return llvm::Error::success();
  };
  return describeSource(source, size, sourceName, callback, userData, infer);
}

NSAStatus *nsaSourceReportSizes(const char *source, size_t size,
                                const char *sourceName,
                                NSATextCallback callback, void *userData) {
  auto report = [](ModuleOp module, raw_ostream &os) -> llvm::Error {
    FailureOr<SizeReport> sizes = reportSizes(module);
    if (failed(sizes))
      return llvm::createStringError("cannot solve the module's sizes");
    sizes->printJSON(os);
    return llvm::Error::success();
  };
  return describeSource(source, size, sourceName, callback, userData, report);
}
