//===- CodeCache.h - Object code on disk ------------------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_JIT_CODECACHE_H
#define LIB_TARGET_CPU_JIT_CODECACHE_H

#include "Dialect/NSA/Runtime/Executable.h"
#include "llvm/Support/MemoryBuffer.h"

#include <optional>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace mlir::nsa {

/// The file that holds the code of one module, from one build of the compiler,
/// for one processor. It appears by a rename, so processes need no lock. No
/// fault of the file system is an error: the caller compiles instead.
class CacheEntry {
public:
  /// Gives nothing if there is no cache, or if the compiler has no build ID by
  /// which to tell its entries from stale ones.
  static std::optional<CacheEntry> get(const CodeCacheOptions &cache,
                                       ModuleOp module,
                                       const llvm::TargetMachine &machine);

  /// Gives null unless the file is whole, and only this user can write it.
  std::unique_ptr<llvm::MemoryBuffer> read() const;

  /// Also removes the entries that were used least recently, down to the
  /// cache's size.
  void write(StringRef object) const;

private:
  CacheEntry(CodeCacheOptions cache, std::string key)
      : cache(std::move(cache)), key(std::move(key)) {}

  std::string getPath() const;
  /// Covers the key too, so that a renamed entry is a damaged one.
  std::string getChecksum(StringRef object) const;

  CodeCacheOptions cache;
  std::string key;
};

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_JIT_CODECACHE_H
