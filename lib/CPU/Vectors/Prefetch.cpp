//===- Prefetch.cpp - Fetching ahead through a table ----------------------===//

#include "CPU/Vectors/Prefetch.h"

#include "CPU/Access.h"
#include "CPU/IndexBuilder.h"

using namespace mlir;

static constexpr int64_t kCacheLineBytes = 64;
/// Into the second-level cache: the data of a whole entry may exceed the first.
static constexpr unsigned kLocality = 2;

void nsa::prefetchNextLookup(IndexBuilder &b, Value buffer, ValueRange indices,
                             int64_t width) {
  auto sum = indices.front().getDefiningOp<arith::AddIOp>();
  auto lookup = sum ? sum.getLhs().getDefiningOp<memref::LoadOp>() : nullptr;
  int64_t perLine =
      kCacheLineBytes / getElementBytes(cast<MemRefType>(buffer.getType()));
  if (indices.size() < 2 || !lookup || lookup.getIndices().size() != 1 ||
      width < perLine / 2)
    return;

  Value table = lookup.getMemRef(), one = b.index(1);
  Value last = b.sub(b.createOrFold<memref::DimOp>(table, 0), one);
  Value next = b.min(b.add(lookup.getIndices().front(), one), last);
  SmallVector<Value> ahead(indices);
  ahead.front() = b.add(memref::LoadOp::create(b, table, next), sum.getRhs());
  for (int64_t lane = 0; lane < width; lane += perLine) {
    ahead.back() = b.add(indices.back(), b.index(lane));
    memref::PrefetchOp::create(b, buffer, ahead, /*isWrite=*/false, kLocality,
                               /*isDataCache=*/true);
  }
}
