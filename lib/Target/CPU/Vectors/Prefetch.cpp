//===- Prefetch.cpp - Fetching the next window ahead ----------------------===//

#include "Target/CPU/Vectors/Prefetch.h"

#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "Target/CPU/Access.h"
#include "Target/CPU/IR/CPUOps.h"

using namespace mlir;
using namespace mlir::nsa;

/// Each line is asked for twice, this far beyond the next window, because a CPU
/// may drop a prefetch while its queue of misses is full.
static constexpr int64_t kLeadBytes[] = {4096, 0};
/// Into the second-level cache, since a window may exceed the first.
static constexpr unsigned kLocality = 2;
/// The denominator of a fixed-point fraction.
static constexpr int64_t kWhole = 256;

void nsa::prefetchNextWindow(CodeBuilder &b, memref::LoadOp load,
                             const IRMapping &mapping, int64_t width) {
  if (load.getIndices().size() < 2)
    return;
  auto row = load.getIndices().front().getDefiningOp<cpu::WindowRowOp>();
  scf::ForOp loop =
      row ? scf::getForInductionVarOwner(row.getOffset()) : nullptr;
  if (!loop || !loop.getConstantStep())
    return;
  // In an unrolled loop, the first copy prefetches for all.
  int64_t step = loop.getConstantStep()->getSExtValue();
  int64_t bytes = getElementBytes(load.getType());
  int64_t span = width * step * bytes;
  if (span < kCacheLineBytes / 2)
    return;

  auto here = [&](Value value) { return mapping.lookupOrDefault(value); };
  SmallVector<Value> indices = llvm::map_to_vector(load.getIndices(), here);
  Value rows = b.index(row.getSize());
  Value buffer = here(load.getMemRef()), zero = b.index(0), one = b.index(1);
  Value nextStart = here(row.getNext());
  Value newRows =
      b.max(b.min(b.sub(nextStart, here(row.getStart())), rows), zero);

  // The elements of this window that have been read so far.
  Value column = zero, rowSize = one;
  for (size_t dim = 1; dim < indices.size(); ++dim) {
    Value size = b.createOrFold<memref::DimOp>(buffer, dim);
    column = b.add(b.mul(column, size), indices[dim]);
    rowSize = b.mul(rowSize, size);
  }
  Value offset = here(row.getOffset());
  Value share = b.div(b.mul(newRows, kWhole), rows);
  auto scale = [&](Value count) {
    return b.ceilDiv(b.mul(count, share), kWhole);
  };
  // Either way the position is linear in the innermost index, which is cheap.
  Value first =
      loop == load->getParentOp()
          ? b.add(b.mul(column, newRows), b.mul(offset, scale(b.index(width))))
          : scale(b.add(b.mul(offset, rowSize), b.mul(column, step)));

  // A prefetch may lie out of bounds, so one index can carry the whole offset.
  SmallVector<Value> ahead(indices.size(), zero);
  ahead.front() = b.sub(b.add(nextStart, rows), newRows);
  for (int64_t lead : kLeadBytes) {
    for (int64_t byte = 0; byte < span; byte += kCacheLineBytes) {
      ahead.back() = b.add(first, b.index((lead + byte) / bytes));
      memref::PrefetchOp::create(b, buffer, ahead, /*isWrite=*/false, kLocality,
                                 /*isDataCache=*/true);
    }
  }
}

void nsa::prefetchAhead(CodeBuilder &b, Value buffer, ValueRange indices,
                        int64_t width) {
  // Half a page: a lead of a whole one would share its set in the cache.
  constexpr int64_t kLead = 2048;
  constexpr unsigned kFirstLevel = 3;
  int64_t bytes =
      getElementBytes(cast<MemRefType>(buffer.getType()).getElementType());
  SmallVector<Value> ahead(indices);
  for (int64_t byte = 0; byte + kCacheLineBytes / 2 <= width * bytes;
       byte += kCacheLineBytes) {
    ahead.back() = b.add(indices.back(), b.index((kLead + byte) / bytes));
    memref::PrefetchOp::create(b, buffer, ahead, /*isWrite=*/false, kFirstLevel,
                               /*isDataCache=*/true);
  }
}
