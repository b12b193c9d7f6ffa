//===- nsa-translate.cpp - Writes Ascend host code ------------------------===//

#include "Dialect/Ascend/Conversion/Passes.h"
#include "Dialect/Ascend/Target/AscendToCpp.h"
#include "Dialect/NSA/Registration.h"
#include "Support/Files.h"
#include "Support/Nesting.h"
#include "Support/Tool.h"

#include "mlir/InitAllDialects.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
namespace cl = llvm::cl;

static constexpr StringLiteral kOverview =
    R"(Turns the ascend dialect into C++ that calls CANN.

Example:
  nsa-opt model.mlir --nsa-to-ascend-pipeline=soc=ascend910b \
      --mlir-print-debuginfo | nsa-translate --ascend-to-cpp -o model.cpp
)";

enum class Action : uint8_t { ToCpp, SupportMatrix };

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
                          "The ops and limits of each chip, in Markdown")));

static int translate() {
  if (llvm::Error error = nsa::checkOutputPaths({output}, {input}))
    return nsa::reportToolError(std::move(error));
  auto source = nsa::readSourceFile(input);
  if (!source)
    return nsa::reportToolError(source.takeError());

  // With every dialect, a stray op gets a better error than "unknown".
  DialectRegistry registry;
  registerAllDialects(registry);
  nsa::registerNSADialects(registry);
  if (llvm::Error error = nsa::checkNesting(**source, registry))
    return nsa::reportToolError(std::move(error));
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(*source), SMLoc());
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  SourceMgrDiagnosticHandler diagnostics(sources, &context);
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);

  std::string code;
  llvm::raw_string_ostream stream(code);
  if (!module || failed(ascend::translateToCpp(*module, stream)))
    return 1;
  return nsa::reportToolError(
      nsa::writeFile(output, [&](raw_ostream &os) { os << code; }));
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  nsa::parseToolCommandLine(argc, argv, kOverview, {&category});
  if (action.getNumOccurrences() == 0)
    return nsa::reportToolError(llvm::createStringError(
        "expected --ascend-to-cpp or --ascend-support-matrix"));
  if (action == Action::SupportMatrix)
    return nsa::reportToolError(
        nsa::writeFile(output, nsa::printAscendSupportMatrix));
  return translate();
}
