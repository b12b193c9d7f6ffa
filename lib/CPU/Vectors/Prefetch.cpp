//===- Prefetch.cpp - Fetching the next window ahead ----------------------===//

#include "CPU/Vectors/Prefetch.h"

#include "CPU/Access.h"
#include "CPU/IndexBuilder.h"

using namespace mlir;
using namespace mlir::nsa;

/// Each line is asked for twice, this far beyond the next window, because a CPU
/// may drop a prefetch while its queue of misses is full.
static constexpr int64_t kLeadBytes[] = {4096, 0};
/// Into the second-level cache, since a window may exceed the first.
static constexpr unsigned kLocality = 2;
/// The denominator of a fixed-point fraction.
static constexpr int64_t kWhole = 256;

/// Loads next to `entry`, and so outside the loops that it is outside of.
static Value loadNextEntry(memref::LoadOp entry) {
  IndexBuilder b(entry);
  Value table = entry.getMemRef(), one = b.index(1);
  Value last = b.sub(b.createOrFold<memref::DimOp>(table, 0), one);
  return memref::LoadOp::create(
      b, table, b.min(b.add(entry.getIndices().front(), one), last));
}

void nsa::prefetchNextWindow(IndexBuilder &b, memref::LoadOp load,
                             const IRMapping &mapping, int64_t width) {
  if (load.getIndices().size() < 2)
    return;
  auto row = load.getIndices().front().getDefiningOp<arith::AddIOp>();
  auto start = row ? row.getLhs().getDefiningOp<memref::LoadOp>() : nullptr;
  scf::ForOp loop =
      start ? scf::getForInductionVarOwner(row.getRhs()) : nullptr;
  if (!loop || !loop.getConstantStep())
    return;
  // A long sum is cut into runs, by a second loop around the first.
  scf::ForOp runs = scf::getForInductionVarOwner(loop.getLowerBound());
  scf::ForOp window = runs ? runs : loop;
  if (!matchPattern(window.getLowerBound(), m_Zero()))
    return;
  // In an unrolled loop, the first copy prefetches for all.
  int64_t step = loop.getConstantStep()->getSExtValue();
  int64_t bytes = getElementBytes(load.getType());
  int64_t span = width * step * bytes;
  if (start.getIndices().size() != 1 || span < kCacheLineBytes / 2)
    return;

  auto here = [&](Value value) { return mapping.lookupOrDefault(value); };
  SmallVector<Value> indices = llvm::map_to_vector(load.getIndices(), here);
  Value rows = here(window.getUpperBound());
  Value buffer = here(load.getMemRef()), zero = b.index(0), one = b.index(1);
  Value nextStart = loadNextEntry(here(start).getDefiningOp<memref::LoadOp>());
  Value newRows = b.max(b.min(b.sub(nextStart, here(start)), rows), zero);

  // The elements of this window that have been read so far.
  Value column = zero, rowSize = one;
  for (size_t dim = 1; dim < indices.size(); ++dim) {
    Value size = b.createOrFold<memref::DimOp>(buffer, dim);
    column = b.add(b.mul(column, size), indices[dim]);
    rowSize = b.mul(rowSize, size);
  }
  Value offset = here(row.getRhs());
  bool walksColumns = loop == load->getParentOp();
  Value read =
      walksColumns
          ? b.add(b.mul(column, rows), b.mul(offset, b.index(width)))
          : b.add(b.mul(offset, rowSize), b.mul(column, b.index(step)));

  // A prefetch may lie out of bounds, so one index can carry the whole offset.
  SmallVector<Value> ahead(indices.size(), zero);
  ahead.front() = b.sub(b.add(nextStart, rows), newRows);
  Value share = b.div(b.mul(newRows, b.index(kWhole)), rows);
  Value first = b.div(b.mul(read, share), b.index(kWhole));
  for (int64_t lead : kLeadBytes) {
    for (int64_t byte = 0; byte < span; byte += kCacheLineBytes) {
      ahead.back() = b.add(first, b.index((lead + byte) / bytes));
      memref::PrefetchOp::create(b, buffer, ahead, /*isWrite=*/false, kLocality,
                                 /*isDataCache=*/true);
    }
  }
}

void nsa::prefetchAhead(IndexBuilder &b, Value buffer, ValueRange indices,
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
