//===- Values.h - The values that a command line names ----------*- C++ -*-===//

#ifndef NSA_LIB_RUNNER_VALUES_H
#define NSA_LIB_RUNNER_VALUES_H

#include "Runner/Runner.h"
#include "Runtime/Signature.h"
#include "Support/Files.h"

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

/// Fails for an `--output` that cannot be written, and touches none.
llvm::Error checkOutputs(const RunOptions &options);

/// Writes the `--output` files, and leaves it to the caller to commit them.
llvm::Expected<std::vector<std::unique_ptr<OutputFile>>>
writeResults(ArrayRef<Tensor> results, const RunOptions &options);

} // namespace mlir::nsa

#endif // NSA_LIB_RUNNER_VALUES_H
