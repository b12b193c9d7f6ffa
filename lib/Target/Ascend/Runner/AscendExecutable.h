//===- AscendExecutable.h - A function, ready to run on a chip --*- C++ -*-===//

#ifndef LIB_TARGET_ASCEND_RUNNER_ASCENDEXECUTABLE_H
#define LIB_TARGET_ASCEND_RUNNER_ASCENDEXECUTABLE_H

#include "Dialect/Ascend/Target/CallingConvention.h"
#include "Dialect/NSA/IR/Chip.h"
#include "Target/Ascend/Runner/Toolkit.h"

#include <memory>

namespace mlir::nsa {

/// Owns device 0 and a stream on it, and so belongs to one thread.
class AscendExecutable {
public:
  /// Lowers `module` in place, and builds the host code of `function`. Faults
  /// in the IR go to the context's diagnostics.
  static llvm::Expected<std::unique_ptr<AscendExecutable>>
  compile(ModuleOp module, StringRef function, Chip chip);

  ~AscendExecutable();

  /// Like an `NSAEntry`, it takes host memory and gives blocks to `free`.
  llvm::Error call(const NSATensor *arguments, NSATensor *results);

  /// A sentence that tells where the calls run.
  std::string describe() const;

  /// Shuts CANN down. This is where the stand-in reports a leak.
  llvm::Error finish();

private:
  AscendExecutable(Toolkit toolkit, Chip chip)
      : toolkit(std::move(toolkit)), chip(chip) {}

  llvm::Error start();
  llvm::Error upload(NSATensor &tensor, unsigned elementSize);
  llvm::Error download(NSATensor &tensor, unsigned elementSize);
  template <typename Function, typename... Args>
  llvm::Error invoke(const char *name, Args... args);

  Toolkit toolkit;
  Chip chip;
  NSAAscendEntry *entry = nullptr;
  /// The bytes of one element of each argument and each result.
  std::vector<unsigned> argumentSizes, resultSizes;
  bool isInitialized = false, hasDevice = false;
  void *stream = nullptr;
  /// The device memory of the current call.
  std::vector<void *> blocks;
};

} // namespace mlir::nsa

#endif // LIB_TARGET_ASCEND_RUNNER_ASCENDEXECUTABLE_H
