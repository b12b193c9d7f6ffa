//===- nsa-opt.cpp - The optimizer driver ---------------------------------===//

#include "Dialect/NSA/Registration.h"
#include "PassHelp.h"
#include "Support/Files.h"
#include "Support/Nesting.h"
#include "Support/Tool.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Process.h"

using namespace mlir;

static constexpr StringLiteral kOverview = R"(
nsa-opt runs passes on MLIR. It has the nsa and ascend dialects, and every
dialect, pass and flag of mlir-opt.

Usage: nsa-opt [FILE.mlir] [PASS]... [-o FILE]

Example:
  nsa-opt model.mlir \
    --nsa-refine-arguments="function=main types=tensor<4x8xf32>,tensor<?xi64>" \
    --nsa-infer-shapes
)";

/// MlirOptMain's own file handling reads no byte-order mark, and destroys the
/// old output when a run fails.
static int optimize(StringRef inputPath, StringRef outputPath,
                    DialectRegistry &registry,
                    const MlirOptMainConfig &config) {
  if (inputPath == "-" && llvm::sys::Process::StandardInIsUserInput())
    llvm::errs() << "(reading the standard input; see nsa-opt --help)\n";
  auto input = nsa::readSourceFile(inputPath);
  if (!input)
    return nsa::reportToolError(input.takeError());
  if (llvm::Error error = nsa::checkNesting(**input, registry))
    return nsa::reportToolError(std::move(error));
  auto output = nsa::OutputFile::open(outputPath);
  if (!output)
    return nsa::reportToolError(output.takeError());
  if (failed(MlirOptMain((*output)->os(), std::move(*input), registry, config)))
    return EXIT_FAILURE;
  return nsa::reportToolError((*output)->commit());
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerAllPasses();
  nsa::registerNSADialects(registry);
  nsa::registerNSAPasses();
  nsa::registerNSAPipelines();

  std::string header = registerCLIOptions("nsa-opt", registry);
  llvm::cl::OptionCategory common("Common options");
  for (StringRef name : {"emit-bytecode", "list-passes", "pass-pipeline",
                         "split-input-file", "verify-diagnostics"})
    llvm::cl::getRegisteredOptions()[name]->addCategory(common);
  nsa::installToolHelp(kOverview, {&common}, nsa::printPassHelp);
  auto [inputPath, outputPath] = parseCLIOptions(argc, argv, header);

  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(
        MlirOptMain(argc, argv, inputPath, outputPath, registry));

  llvm::InitLLVM initLLVM(argc, argv);
  nsa::ignoreWriteSignals();
  config.setPassPipelineSetupFn([=](PassManager &passManager) {
    LogicalResult parsed = config.setupPassPipeline(passManager);
    if (failed(parsed))
      nsa::explainMentionedPasses(ArrayRef(argv, argc).drop_front());
    return parsed;
  });
  return optimize(inputPath, outputPath, registry, config);
}
