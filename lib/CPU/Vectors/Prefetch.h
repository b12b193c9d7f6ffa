//===- Prefetch.h - Fetching ahead through a table --------------*- C++ -*-===//

#ifndef LIB_CPU_VECTORS_PREFETCH_H
#define LIB_CPU_VECTORS_PREFETCH_H

#include "mlir/IR/ValueRange.h"

namespace mlir::nsa {

class IndexBuilder;

/// Given a load of `width` elements whose first index is `table[i] + offset`,
/// prefetches what it will read for `table[i + 1]`. The hardware cannot foresee
/// that address. Does nothing for any other load.
void prefetchNextLookup(IndexBuilder &b, Value buffer, ValueRange indices,
                        int64_t width);

} // namespace mlir::nsa

#endif // LIB_CPU_VECTORS_PREFETCH_H
