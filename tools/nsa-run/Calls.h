//===- Calls.h - Timed and guarded calls ------------------------*- C++ -*-===//

#ifndef TOOLS_NSA_RUN_CALLS_H
#define TOOLS_NSA_RUN_CALLS_H

#include "Dialect/NSA/CPU/CallingConvention.h"
#include "nsa-run/Tensor.h"

#include <functional>
#include <vector>

namespace mlir::nsa {

/// A compiled function.
struct Callee {
  std::function<llvm::Error(const NSATensor *arguments, NSATensor *results)>
      call;
  /// If set, it follows the last call.
  std::function<llvm::Error()> finish;
  llvm::SmallVector<ElementType> results;
  /// The arguments that it may overwrite, and return as results.
  std::vector<size_t> donated;
  /// Whether it takes its memory from `guarded`, and not from `pool`.
  bool isGuarded = false;
};

struct Outcome {
  std::vector<Tensor> results;
  /// Of the calls after the first, if there were any.
  std::optional<double> medianMilliseconds;
};

/// Calls `callee` once, and then `repeat` more times.
llvm::Expected<Outcome> callRepeatedly(const Callee &callee,
                                       llvm::ArrayRef<Tensor> arguments,
                                       unsigned repeat);

} // namespace mlir::nsa

#endif // TOOLS_NSA_RUN_CALLS_H
