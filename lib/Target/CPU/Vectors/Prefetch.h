//===- Prefetch.h - Fetching the next window ahead --------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_VECTORS_PREFETCH_H
#define LIB_TARGET_CPU_VECTORS_PREFETCH_H

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::nsa {

class CodeBuilder;

/// Given a load of `width` elements from an `nsa_cpu.window_row` whose offset
/// is a loop's index, prefetches a share of the rows that the next window adds.
/// The shares follow the order of memory and are spread over the whole window,
/// so memory keeps streaming while the loops jump around in it or read cached
/// rows. Does nothing for any other load. `mapping` leads from the values
/// around `load` to those at `b`.
void prefetchNextWindow(CodeBuilder &b, memref::LoadOp load,
                        const IRMapping &mapping, int64_t width);

/// Prefetches what lies some way after the `width` elements at `indices`, if
/// they are a good part of a line.
void prefetchAhead(CodeBuilder &b, Value buffer, ValueRange indices,
                   int64_t width);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_VECTORS_PREFETCH_H
