//===- Executable.h - Compiles a module for this process --------*- C++ -*-===//

#ifndef DIALECT_NSA_RUNTIME_EXECUTABLE_H
#define DIALECT_NSA_RUNTIME_EXECUTABLE_H

#include "Dialect/NSA/CPU/CallingConvention.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

#include <cstdlib>
#include <memory>
#include <string>

namespace mlir {
class ExecutionEngine;
} // namespace mlir

namespace mlir::nsa {

/// What compiled code calls in place of `aligned_alloc` and `free`, from any
/// thread.
struct Allocator {
  void *(*allocate)(size_t alignment, size_t size) = std::aligned_alloc;
  void (*release)(void *block) = std::free;
};

struct ExecutableOptions {
  /// An LLVM processor name such as `x86-64-v3`. Empty means the host.
  std::string cpu;
  /// The most threads that a call uses. 0 leaves it to the OpenMP runtime.
  unsigned threads = 0;
  Allocator allocator;
};

/// The machine code of a module's public functions. It needs neither the module
/// nor its context, and several threads may use it at once.
class Executable {
public:
  /// Lowers `module` in place and compiles it. Faults in the IR go to the
  /// context's diagnostic handler as well.
  static llvm::Expected<std::unique_ptr<Executable>>
  compile(ModuleOp module, const ExecutableOptions &options = {});
  ~Executable();

  /// Calls a public function, as CallingConvention.h describes.
  llvm::Error call(StringRef function, const NSATensor *arguments,
                   NSATensor *results) const;

private:
  Executable();

  std::unique_ptr<ExecutionEngine> engine;
  llvm::StringMap<NSAEntry *> entries;
  /// 0 if the code is serial, or the number is left to the OpenMP runtime.
  unsigned threads = 0;
};

} // namespace mlir::nsa

#endif // DIALECT_NSA_RUNTIME_EXECUTABLE_H
