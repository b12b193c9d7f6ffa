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

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace mlir::nsa {

/// What compiled code calls in place of `aligned_alloc` and `free`, from any
/// thread.
struct Allocator {
  void *(*allocate)(size_t alignment, size_t size) = std::aligned_alloc;
  void (*release)(void *block) = std::free;
};

/// A directory in which processes keep machine code for each other. An entry
/// that is damaged, stale, another user's or for another CPU is compiled anew.
struct CodeCacheOptions {
  /// Empty means no cache. A missing directory is created, for its user alone.
  std::string directory;
  /// Beyond this, the entries that were used least recently are removed.
  uint64_t maxBytes = uint64_t(1) << 30;
};

struct ExecutableOptions {
  /// An LLVM processor name such as `x86-64-v3`. Empty means the host.
  std::string cpu;
  /// The most threads that a call uses. 0 leaves it to the OpenMP runtime.
  unsigned threads = 0;
  Allocator allocator;
  CodeCacheOptions cache = {};
};

/// The machine code of a module's public functions. It needs neither the module
/// nor its context, and several threads may use it at once.
class Executable {
public:
  /// Lowers `module` in place and compiles it, unless its code is cached.
  /// Faults in the IR go to the context's diagnostic handler as well.
  static llvm::Expected<std::unique_ptr<Executable>>
  compile(ModuleOp module, const ExecutableOptions &options = {});
  ~Executable();

  /// Calls a public function, as CallingConvention.h describes.
  llvm::Error call(StringRef function, const NSATensor *arguments,
                   NSATensor *results) const;

private:
  Executable();

  std::unique_ptr<llvm::orc::LLJIT> jit;
  llvm::StringMap<NSAEntry *> entries;
  /// 0 if the code is serial, or the number is left to the OpenMP runtime.
  unsigned threads = 0;
};

} // namespace mlir::nsa

#endif // DIALECT_NSA_RUNTIME_EXECUTABLE_H
