//===- MemoryPool.h - Large blocks that outlive a call ----------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_JIT_MEMORYPOOL_H
#define LIB_TARGET_CPU_JIT_MEMORYPOOL_H

#include "llvm/ADT/SmallVector.h"

#include <mutex>

namespace mlir::nsa {

/// Keeps large blocks after their release, so that a repeated call pays for no
/// page faults, but never so many that they raise the peak of its memory use.
class MemoryPool {
public:
  /// The blocks in use take at most `budget` bytes, and the released ones that
  /// are kept at most `maxIdle`.
  MemoryPool(size_t budget, size_t maxIdle)
      : budget(budget), maxIdle(maxIdle) {}

  /// Gives null for a block that there is no memory for.
  void *allocate(size_t alignment, size_t size);
  /// Also takes blocks from `aligned_alloc`.
  void release(void *block);

  /// A process that forks must hold this meanwhile.
  std::mutex mutex;

private:
  struct Block {
    char *start;
    size_t mapped;
    size_t used;
  };

  void unmapIdleMemory();

  size_t budget, maxIdle;
  llvm::SmallVector<Block> blocks;
};

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_JIT_MEMORYPOOL_H
