//===- Values.h - The values that a command line names ----------*- C++ -*-===//

#ifndef TOOLS_NSA_RUN_VALUES_H
#define TOOLS_NSA_RUN_VALUES_H

#include "Support/Files.h"
#include "Target/CPU/JIT/Signature.h"
#include "nsa-run/Runner.h"

namespace mlir::nsa {

/// Fails unless there is one `--input` for each argument, and an `--output` and
/// an `--expect` for each result or for none.
llvm::Error checkValueCounts(const Signature &signature,
                             const RunOptions &options);

/// Reads the inputs, and checks them against the signature.
llvm::Expected<std::vector<Tensor>> readArguments(const Signature &signature,
                                                  const RunOptions &options);

/// The same for their types alone, so an input may be a bare `2x3xf32`.
llvm::Expected<std::vector<ValueType>>
readArgumentTypes(const Signature &signature, const RunOptions &options);

/// Compares the results with `--expect`, and reports each that differs.
llvm::Error checkResults(ArrayRef<Tensor> results, const RunOptions &options);

/// Writes the `--output` files, and leaves it to the caller to commit them.
llvm::Expected<std::vector<std::unique_ptr<OutputFile>>>
writeResults(ArrayRef<Tensor> results, const RunOptions &options);

} // namespace mlir::nsa

#endif // TOOLS_NSA_RUN_VALUES_H
