//===- nsa-translate.cpp - Writes host code or a report -------------------===//

#include "Dialect/Ascend/Conversion/Passes.h"
#include "Dialect/Ascend/Target/AscendToCpp.h"
#include "Dialect/NSA/Registration.h"
#include "Dialect/NSA/Sizes/Report.h"
#include "Support/Files.h"
#include "Support/Nesting.h"
#include "Support/Tool.h"
#include "Support/TransformScripts.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
namespace cl = llvm::cl;

static constexpr StringLiteral kOverview =
    R"(Turns the ascend dialect into C++ that calls CANN, or reports the sizes of
a module as formulas.

Example:
  nsa-translate --report-sizes model.mlir
  nsa-opt model.mlir --nsa-to-ascend-pipeline=soc=ascend910b \
      --mlir-print-debuginfo | nsa-translate --ascend-to-cpp -o model.cpp
)";

enum class Action : uint8_t { ToCpp, SupportMatrix, ReportSizes };

static cl::OptionCategory category("nsa-translate options");
static cl::opt<std::string> input(cl::Positional, cl::desc("<input file>"),
                                  cl::init("-"), cl::cat(category));
static cl::opt<std::string> output("o", cl::desc("The output file"),
                                   cl::value_desc("file"), cl::init("-"),
                                   cl::cat(category));
static cl::opt<Action> action(
    cl::desc("What to write:"), cl::cat(category),
    cl::values(clEnumValN(Action::ToCpp, "ascend-to-cpp",
                          "Host code, with an entry for each public function"),
               clEnumValN(Action::SupportMatrix, "ascend-support-matrix",
                          "The ops and limits of each chip, in Markdown"),
               clEnumValN(Action::ReportSizes, "report-sizes",
                          "The sizes, requirements and peak memory of each "
                          "public function")));
static cl::opt<bool> json("json", cl::desc("Write the report of sizes as JSON"),
                          cl::cat(category));

static LogicalResult write(ModuleOp module, raw_ostream &os) {
  if (action == Action::ToCpp)
    return ascend::translateToCpp(module, os);
  FailureOr<nsa::SizeReport> report = nsa::reportSizes(module);
  if (failed(report))
    return failure();
  if (json)
    report->printJSON(os);
  else
    report->print(os);
  return success();
}

static int translate() {
  if (llvm::Error error = nsa::checkOutputPaths({output}, {input}))
    return nsa::reportToolError(std::move(error));
  auto source = nsa::readSourceFile(input);
  if (!source)
    return nsa::reportToolError(source.takeError());

  // With every dialect, a stray op gets a better error than "unknown".
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  nsa::registerNSADialects(registry);
  if (llvm::Error error = nsa::checkNesting(**source, registry))
    return nsa::reportToolError(std::move(error));
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(*source), SMLoc());
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  SourceMgrDiagnosticHandler diagnostics(sources, &context);
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  if (!module)
    return EXIT_FAILURE;
  nsa::dropTransformScripts(*module);

  std::string code;
  llvm::raw_string_ostream stream(code);
  if (failed(write(*module, stream)))
    return EXIT_FAILURE;
  return nsa::reportToolError(
      nsa::writeFile(output, [&](raw_ostream &os) { os << code; }));
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  nsa::parseToolCommandLine(argc, argv, kOverview, {&category});
  if (action.getNumOccurrences() == 0)
    return nsa::reportToolError(
        llvm::createStringError("expected --ascend-to-cpp or "
                                "--ascend-support-matrix, or --report-sizes"));
  if (json && action != Action::ReportSizes)
    return nsa::reportToolError(
        llvm::createStringError("--json needs --report-sizes"));
  if (action == Action::SupportMatrix)
    return nsa::reportToolError(
        nsa::writeFile(output, nsa::printAscendSupportMatrix));
  return translate();
}
