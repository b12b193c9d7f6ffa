//===- PassHelp.cpp - Help on our passes alone ----------------------------===//

#include "PassHelp.h"

#include "mlir/Pass/PassRegistry.h"
#include "llvm/Support/CommandLine.h"

#include <unistd.h>

using namespace mlir;

/// MLIR cannot list its registry, but each entry is a command-line option.
static SmallVector<const PassRegistryEntry *> findOurPasses() {
  SmallVector<const PassRegistryEntry *> passes;
  for (StringRef name : make_first_range(llvm::cl::getRegisteredOptions())) {
    if (!name.contains("nsa-") && !name.contains("ascend"))
      continue;
    if (const PassInfo *pass = PassInfo::lookup(name))
      passes.push_back(pass);
    else if (const PassPipelineInfo *pipeline = PassPipelineInfo::lookup(name))
      passes.push_back(pipeline);
  }
  llvm::sort(passes, [](const auto *left, const auto *right) {
    return left->getPassArgument() < right->getPassArgument();
  });
  return passes;
}

static void printPasses(ArrayRef<const PassRegistryEntry *> passes) {
  size_t width = 0;
  for (const PassRegistryEntry *pass : passes)
    width = std::max({width, pass->getOptionWidth() + 4,
                      pass->getPassArgument().size() + 8});
  for (const PassRegistryEntry *pass : passes)
    pass->printHelpStr(/*indent=*/2, width);
}

void nsa::printPassHelp() {
  llvm::outs() << "\nPasses and pipelines:\n";
  printPasses(findOurPasses());
}

void nsa::explainMentionedPasses(ArrayRef<char *> arguments) {
  SmallVector<const PassRegistryEntry *> passes = findOurPasses();
  llvm::erase_if(passes, [&](const PassRegistryEntry *pass) {
    return llvm::none_of(arguments, [&](StringRef argument) {
      return argument.contains(pass->getPassArgument());
    });
  });
  if (passes.empty())
    return;

  // MLIR prints a pass's options on the standard output and nowhere else.
  llvm::outs().flush();
  int output = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  llvm::outs() << "The valid options are:\n";
  printPasses(passes);
  llvm::outs().flush();
  dup2(output, STDOUT_FILENO);
  close(output);
}
