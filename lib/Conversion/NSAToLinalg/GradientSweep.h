//===- GradientSweep.h - dx and dw in one pass ------------------*- C++ -*-===//
//
// A span is a run of tokens that lie in the same windows. One linalg.generic
// gives its dx and its terms of dw, so each element of dy is loaded once for
// both, and memory reads x while it writes dx.
//
// Slot k of a span holds the window in which its tokens have an offset of k
// strides and a phase. Each slot has sums of its own in each part of the
// tokens. An absent window reads zeros, and adds to sums that nothing reads.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_CONVERSION_NSATOLINALG_GRADIENTSWEEP_H
#define LIB_CONVERSION_NSATOLINALG_GRADIENTSWEEP_H

#include "Conversion/NSAToLinalg/Windows.h"

namespace mlir::nsa {

/// Whether all slots fit into registers, and their sums into the cache.
bool canSweep(const Windowing &windowing);

/// Gives dx, of the flat `shape`, and dw. Needs a window and no empty size.
std::pair<Value, Value> sweepGradients(Windows &windows, Value dy,
                                       ArrayRef<Size> shape);

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOLINALG_GRADIENTSWEEP_H
