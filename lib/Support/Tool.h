//===- Tool.h - What the command-line tools share ---------------*- C++ -*-===//

#ifndef LIB_SUPPORT_TOOL_H
#define LIB_SUPPORT_TOOL_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"

#include <functional>

namespace mlir::nsa {

/// Makes `--version` give our version and LLVM's, and `--help` show only
/// `overview`, what `printMore` prints, and the options of `categories`.
/// `--help-hidden` still shows everything.
void installToolHelp(llvm::StringRef overview,
                     llvm::ArrayRef<llvm::cl::OptionCategory *> categories,
                     std::function<void()> printMore = nullptr);

/// Turns a closed pipe and the file size limit from signals into failed writes.
/// Call it after llvm::InitLLVM, which installs handlers for them.
void ignoreWriteSignals();

/// Does both of the above and parses the command line. A bad one ends the
/// process with status 1 and a list of the options.
void parseToolCommandLine(
    int argc, char **argv, llvm::StringRef overview,
    llvm::ArrayRef<llvm::cl::OptionCategory *> categories);

/// Prints `error`, if it is one, and gives the tool's exit status.
int reportToolError(llvm::Error error);

} // namespace mlir::nsa

#endif // LIB_SUPPORT_TOOL_H
