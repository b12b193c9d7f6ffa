//===- MemoryPool.cpp - The pool of nsa-run, and its budget ---------------===//

#include "nsa-run/Memory.h"

#include "Target/CPU/JIT/MemoryPool.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace mlir;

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

static nsa::MemoryPool &getPool() {
  static nsa::MemoryPool pool(nsa::getMemoryBudget(), /*maxIdle=*/SIZE_MAX);
  return pool;
}

void *nsa::pool::allocate(size_t alignment, size_t size) {
  return getPool().allocate(alignment, size);
}

void nsa::pool::release(void *block) { getPool().release(block); }
