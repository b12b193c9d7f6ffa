//===- Memory.h - The allocators of nsa-run ---------------------*- C++ -*-===//

#ifndef TOOLS_NSA_RUN_MEMORY_H
#define TOOLS_NSA_RUN_MEMORY_H

#include <cstddef>
#include <cstdint>

/// Keeps large blocks after their release, so that a repeated call pays for no
/// page faults, but never so many that they raise the peak of memory use.
namespace mlir::nsa::pool {

/// Gives null for a block that the machine has no memory for.
void *allocate(size_t alignment, size_t size);

/// Also takes blocks from `aligned_alloc`.
void release(void *block);

} // namespace mlir::nsa::pool

/// For finding faults in generated code. Each block lies between two
/// inaccessible pages, and starts out as 0xff bytes, a NaN in each float type.
namespace mlir::nsa::guarded {

/// A block can touch only one of its two guard pages.
enum class Edge : uint8_t { Start, End };
void setGuardedEdge(Edge edge);

void *allocate(size_t alignment, size_t size);
void release(void *block);

void makeReadOnly(void *block);
size_t countLiveBlocks();

} // namespace mlir::nsa::guarded

namespace mlir::nsa {

/// How many bytes the process could fill, when this was first called, before
/// the kernel would kill it.
size_t getMemoryBudget();

} // namespace mlir::nsa

#endif // TOOLS_NSA_RUN_MEMORY_H
