//===- Runner.h - What nsa-run does -----------------------------*- C++ -*-===//

#ifndef TOOLS_NSA_RUN_RUNNER_H
#define TOOLS_NSA_RUN_RUNNER_H

#include "Dialect/NSA/Runtime/CodeGen.h"
#include "nsa-run/Report.h"

#include <vector>

namespace mlir::nsa {

/// The flags of nsa-run, which its `--help` explains.
struct RunOptions {
  std::string source;
  std::string function;
  std::vector<std::string> inputs, outputs, expected;
  Tolerance tolerance;
  std::string target = "cpu";
  std::string cpu;
  unsigned threads = 0;
  unsigned repeat = 0;
  bool dynamic = false;
  bool cast = false;
  bool guardPages = false;
};

/// Compiles a function, calls it, and reports on the standard output.
llvm::Error runFunction(const RunOptions &options);

struct CodeFile {
  std::string path;
  CodeFormat format;
};

/// Compiles for the CPU, and writes all of `files` or none. With no function or
/// input in `options`, the code has every public function.
llvm::Error compileToFiles(const RunOptions &options, ArrayRef<CodeFile> files);

} // namespace mlir::nsa

#endif // TOOLS_NSA_RUN_RUNNER_H
