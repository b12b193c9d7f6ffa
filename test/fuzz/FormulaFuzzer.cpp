//===- FormulaFuzzer.cpp - Fuzzes nsa.sizes and nsa.assume ----------------===//

#include "Dialect/NSA/Registration.h"
#include "Dialect/NSA/Sizes/Report.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;

static constexpr StringLiteral kModule = R"(
  func.func @main(%x: tensor<?x?xf32> {nsa.sizes = "T, N"}, %y: tensor<?x?xf32>) {
    return
  })";

static MLIRContext *createContext() {
  DialectRegistry registry;
  nsa::registerNSADialects(registry);
  return new MLIRContext(registry, MLIRContext::Threading::DISABLED);
}

/// The input is the sizes of `%y`, a semicolon and an assumption. They get a
/// report or an error.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static MLIRContext *context = createContext();
  bool hasError = false;
  ScopedDiagnosticHandler handler(context,
                                  [&](Diagnostic &) { hasError = true; });
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(kModule, context);
  auto function = *module->getOps<func::FuncOp>().begin();
  auto [sizes, assumption] =
      StringRef(reinterpret_cast<const char *>(data), size).split(';');
  Builder b(context);
  function.setArgAttr(1, "nsa.sizes", b.getStringAttr(sizes));
  if (!assumption.empty())
    function->setAttr("nsa.assume", b.getStrArrayAttr(assumption));
  bool isReported =
      succeeded(verify(*module)) && succeeded(nsa::reportSizes(*module));
  if (isReported == hasError)
    llvm::report_fatal_error("expected either a report or an error");
  return 0;
}
