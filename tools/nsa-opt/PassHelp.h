//===- PassHelp.h - Help on our passes alone --------------------*- C++ -*-===//

#ifndef TOOLS_NSA_OPT_PASSHELP_H
#define TOOLS_NSA_OPT_PASSHELP_H

#include "llvm/ADT/ArrayRef.h"

namespace mlir::nsa {

/// Prints our passes and pipelines, with their options, on the standard output.
void printPassHelp();

/// Prints the same on the standard error, for those that `arguments` mention.
void explainMentionedPasses(llvm::ArrayRef<char *> arguments);

} // namespace mlir::nsa

#endif // TOOLS_NSA_OPT_PASSHELP_H
