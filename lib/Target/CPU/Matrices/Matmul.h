//===- Matmul.h - Blocked, packed matrix products ---------------*- C++ -*-===//
//
//   parallel for each task: one matrix of the batch, some rows, 256 columns
//     for each block of 256 steps along K:
//       - pack the right factor into panels, which stay in L2
//       - for each block of 48 rows:
//         - pack the left factor, which stays in L1
//         - for each tile of rows, and each panel: run the micro-kernel
//         - after the last steps: add the bias, apply the activation, store
//
// Packing also transposes, and widens 16-bit floats. The order of each sum
// follows from the shape, whatever the tasks and threads.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_TARGET_CPU_MATRICES_MATMUL_H
#define LIB_TARGET_CPU_MATRICES_MATMUL_H

#include "Target/CPU/Matrices/Product.h"
#include "Target/CPU/Vectors/VectorTarget.h"

namespace mlir::nsa {

/// Builds the code that computes `product` and finishes its op.
void buildMatmul(CodeBuilder &b, const Product &product,
                 const VectorTarget &target);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_MATRICES_MATMUL_H
