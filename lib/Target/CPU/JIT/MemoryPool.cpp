//===- MemoryPool.cpp - Large blocks that outlive a call ------------------===//

#include "Target/CPU/JIT/MemoryPool.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Alignment.h"
#include "llvm/Support/Process.h"

#include <cstdlib>
#include <sys/mman.h>

using namespace mlir::nsa;

/// `malloc` keeps smaller blocks by itself.
static constexpr size_t kSmallestPooledSize = 64 << 10;
static constexpr size_t kHugePageSize = 2 << 20;
/// Idle memory may add one part in this many to the memory in use.
static constexpr size_t kIdleShare = 64;
/// Bounds our searches, and our share of the mappings that a process may have.
static constexpr size_t kMaxPooledBlocks = 1024;

/// Maps `size` bytes, in huge pages as far as they fill them.
static char *mapAligned(size_t size) {
  void *mapping = mmap(nullptr, size + kHugePageSize, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED)
    return nullptr;
  size_t lead = llvm::offsetToAlignedAddr(mapping, llvm::Align(kHugePageSize));
  char *start = static_cast<char *>(mapping) + lead;
  if (lead)
    munmap(mapping, lead);
  munmap(start + size, kHugePageSize - lead);
  madvise(start, size, MADV_HUGEPAGE);
  return start;
}

static void *allocateUnpooled(size_t alignment, size_t size) {
  return std::aligned_alloc(
      alignment, llvm::alignTo(std::max<size_t>(size, 1), alignment));
}

void *MemoryPool::allocate(size_t alignment, size_t size) {
  if (size > budget)
    return nullptr;
  if (size < kSmallestPooledSize || alignment > kHugePageSize)
    return allocateUnpooled(alignment, size);
  size = llvm::alignTo(size, llvm::sys::Process::getPageSizeEstimate());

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
  if (used > budget)
    return nullptr;
  if (idle > used / kIdleShare)
    unmapIdleMemory();
  if (blocks.size() >= kMaxPooledBlocks)
    return allocateUnpooled(alignment, size);
  char *start = mapAligned(size);
  if (start)
    blocks.push_back({start, size, size});
  return start;
}

void MemoryPool::release(void *start) {
  if (!llvm::isAddrAligned(llvm::Align(kHugePageSize), start))
    return std::free(start);
  std::lock_guard lock(mutex);
  auto *block =
      llvm::find_if(blocks, [&](Block &b) { return b.start == start; });
  if (block == blocks.end())
    return std::free(start);
  block->used = 0;
  size_t idle = 0;
  for (const Block &other : blocks)
    idle += other.mapped - other.used;
  if (idle > maxIdle)
    unmapIdleMemory();
}

void MemoryPool::unmapIdleMemory() {
  for (Block &block : blocks) {
    if (block.mapped > block.used)
      munmap(block.start + block.used, block.mapped - block.used);
    block.mapped = block.used;
  }
  llvm::erase_if(blocks, [](const Block &block) { return !block.mapped; });
}
