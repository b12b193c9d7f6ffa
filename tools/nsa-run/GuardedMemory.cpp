//===- GuardedMemory.cpp - Blocks between guard pages ---------------------===//

#include "nsa-run/Memory.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Process.h"

#include <cstring>
#include <mutex>
#include <sys/mman.h>

using namespace llvm;
using namespace mlir::nsa;

namespace {
/// The accessible pages around a block.
struct Pages {
  char *start;
  size_t size;
};

struct Heap {
  std::mutex mutex;
  DenseMap<void *, Pages> blocks;
  guarded::Edge edge = guarded::Edge::End;
  size_t liveBytes = 0;
  size_t pageSize = sys::Process::getPageSizeEstimate();
};
} // namespace

static Heap &getHeap() {
  static Heap heap;
  return heap;
}

void guarded::setGuardedEdge(Edge edge) { getHeap().edge = edge; }

void *guarded::allocate(size_t alignment, size_t size) {
  Heap &heap = getHeap();
  std::lock_guard lock(heap.mutex);
  if (SaturatingAdd(heap.liveBytes, size) > getMemoryBudget() ||
      alignment > heap.pageSize)
    return nullptr;
  size_t accessible = alignTo(size, heap.pageSize);
  void *mapping = mmap(nullptr, accessible + 2 * heap.pageSize, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED)
    return nullptr;
  Pages pages{static_cast<char *>(mapping) + heap.pageSize, accessible};
  if (mprotect(pages.start, pages.size, PROT_READ | PROT_WRITE)) {
    munmap(mapping, accessible + 2 * heap.pageSize);
    return nullptr;
  }
  std::memset(pages.start, 0xff, pages.size);

  char *block = pages.start;
  if (heap.edge == Edge::End)
    block += pages.size - alignTo(size, alignment);
  heap.blocks[block] = pages;
  heap.liveBytes += pages.size;
  return block;
}

void guarded::release(void *block) {
  if (!block)
    return;
  Heap &heap = getHeap();
  std::lock_guard lock(heap.mutex);
  auto found = heap.blocks.find(block);
  if (found == heap.blocks.end())
    reportFatalInternalError(
        "the compiled code freed a block twice, or one that it does not own");
  Pages pages = found->second;
  munmap(pages.start - heap.pageSize, pages.size + 2 * heap.pageSize);
  heap.liveBytes -= pages.size;
  heap.blocks.erase(found);
}

void guarded::makeReadOnly(void *block) {
  Pages pages = getHeap().blocks.at(block);
  mprotect(pages.start, pages.size, PROT_READ);
}

size_t guarded::countLiveBlocks() { return getHeap().blocks.size(); }
