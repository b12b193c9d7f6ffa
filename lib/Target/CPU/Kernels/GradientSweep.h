//===- GradientSweep.h - dx and dw in one pass ------------------*- C++ -*-===//
//
// A token lies in up to block_size / stride windows: its overlaps. In overlap j
// it has the offset j * stride + s, where s is its offset into the stride. A
// segment is a run of tokens that lie in the same windows.
//
//   parallel for each chunk of tokens:
//     for each segment, each token t in it, and each head n:
//       for each vector of channels d, and each overlap j with window r:
//         dx[t, n, d]          += dy[r, n, d] * w[j * stride + s, n]
//         sums[j][chunk, s, n] += dy[r, n, d] * x[t, n, d]
//   dw[j * stride + s, n] = sum over the chunks of sums[j][chunk, s, n]
//
// Each element of dy is loaded once for both, and memory reads x while it
// writes dx. An absent window reads zeros, and adds to sums that nothing reads.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_TARGET_CPU_KERNELS_GRADIENTSWEEP_H
#define LIB_TARGET_CPU_KERNELS_GRADIENTSWEEP_H

#include "Target/CPU/Kernels/Windows.h"

namespace mlir::nsa {

/// Whether all overlaps fit into registers, and their sums into the cache.
bool canSweep(const Windowing &windowing);

/// Gives dx, of the flat `shape`, and dw. Needs a window and no empty size.
std::pair<Value, Value> sweepGradients(Windows &windows, Value dy,
                                       ArrayRef<Size> shape);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_KERNELS_GRADIENTSWEEP_H
