//===- MemoryPool.cpp - Large blocks that outlive a call ------------------===//

#include "nsa-run/Memory.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"

#include <cstdlib>
#include <mutex>
#include <sys/mman.h>
#include <vector>

using namespace llvm;
using namespace mlir;

/// `malloc` keeps smaller blocks by itself.
static constexpr size_t kSmallestPooledSize = 64 << 10;
static constexpr size_t kHugePageSize = 2 << 20;
/// Idle memory may add one part in this many to the memory in use.
static constexpr size_t kIdleShare = 64;

/// The number after `key` in a file of the kernel's.
static std::optional<size_t> readKernelNumber(StringRef path,
                                              StringRef key = "") {
  auto file = MemoryBuffer::getFileAsStream(path);
  if (!file)
    return std::nullopt;
  StringRef text = (*file)->getBuffer();
  size_t number = 0;
  if (!key.empty())
    text = text.split(key).second.ltrim();
  if (text.consumeInteger(10, number))
    return std::nullopt;
  return number;
}

size_t nsa::getMemoryBudget() {
  static const size_t budget = [] {
    size_t bytes = PTRDIFF_MAX;
    size_t swap = readKernelNumber("/proc/meminfo", "SwapFree:").value_or(0);
    if (auto available = readKernelNumber("/proc/meminfo", "MemAvailable:"))
      bytes = (*available + swap) * 1024;
    for (StringRef path : {"/sys/fs/cgroup/memory.max",
                           "/sys/fs/cgroup/memory/memory.limit_in_bytes"})
      bytes = std::min(bytes, readKernelNumber(path).value_or(bytes));
    return bytes;
  }();
  return budget;
}

/// Maps `size` bytes, in huge pages as far as they fill them.
static char *mapAligned(size_t size) {
  void *mapping = mmap(nullptr, size + kHugePageSize, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED)
    return nullptr;
  size_t lead = offsetToAlignedAddr(mapping, Align(kHugePageSize));
  char *start = static_cast<char *>(mapping) + lead;
  if (lead)
    munmap(mapping, lead);
  munmap(start + size, kHugePageSize - lead);
  madvise(start, size, MADV_HUGEPAGE);
  return start;
}

namespace {
class Pool {
public:
  void *allocate(size_t size) {
    std::lock_guard lock(mutex);
    Block *best = nullptr;
    size_t used = size, idle = 0;
    for (Block &block : blocks) {
      used += block.used;
      idle += block.mapped - block.used;
      if (!block.used && block.mapped >= size &&
          (!best || block.mapped < best->mapped))
        best = &block;
    }
    if (best) {
      best->used = size;
      return best->start;
    }
    if (used > nsa::getMemoryBudget())
      return nullptr;
    if (idle > used / kIdleShare)
      unmapIdleMemory();
    char *start = mapAligned(size);
    if (start)
      blocks.push_back({start, size, size});
    return start;
  }

  /// Returns false if the block is not the pool's.
  bool release(void *start) {
    std::lock_guard lock(mutex);
    auto *block = find_if(blocks, [&](Block &b) { return b.start == start; });
    if (block == blocks.end())
      return false;
    block->used = 0;
    return true;
  }

private:
  struct Block {
    char *start;
    size_t mapped;
    size_t used;
  };

  void unmapIdleMemory() {
    for (Block &block : blocks) {
      if (block.mapped > block.used)
        munmap(block.start + block.used, block.mapped - block.used);
      block.mapped = block.used;
    }
    erase_if(blocks, [](const Block &block) { return !block.mapped; });
  }

  std::mutex mutex;
  SmallVector<Block> blocks;
};
} // namespace

static Pool &getPool() {
  static Pool pool;
  return pool;
}

void *nsa::pool::allocate(size_t alignment, size_t size) {
  if (size < kSmallestPooledSize || alignment > kHugePageSize)
    return std::aligned_alloc(alignment,
                              alignTo(std::max<size_t>(size, 1), alignment));
  if (size > getMemoryBudget())
    return nullptr;
  return getPool().allocate(alignTo(size, sys::Process::getPageSizeEstimate()));
}

void nsa::pool::release(void *block) {
  if (!isAddrAligned(Align(kHugePageSize), block) || !getPool().release(block))
    std::free(block);
}
