//===- FewRows.h - Products that wait for memory ----------------*- C++ -*-===//
//
// A decoding step multiplies a few rows by a large matrix. These kernels read
// that matrix once, in place and in the order of memory.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_TARGET_CPU_MATRICES_FEWROWS_H
#define LIB_TARGET_CPU_MATRICES_FEWROWS_H

#include "Target/CPU/Matrices/MicroKernel.h"

namespace mlir::nsa {

/// With up to this many rows, packing the right factor costs more than it
/// saves.
inline constexpr int64_t kFewRows = 16;
/// Rows and columns that `sums` below must have to spare, beyond whole tiles.
inline constexpr int64_t kFewRowsSlack = 4;

/// `sums = left * right`, where the rows of `left` and the columns of `right`
/// are dense: each sum is a dot product, with partial sums in its lanes.
void multiplyByColumns(CodeBuilder &b, const MicroKernel &kernel,
                       const Matrix &left, const Matrix &right,
                       const Matrix &sums);

/// The same where the rows of `right` are dense, and `left` is packed: a tile
/// of `right` stays in registers while the sums pass. It may add to `sums`.
void multiplyByRows(CodeBuilder &b, const MicroKernel &kernel,
                    const Matrix &left, const Matrix &right, const Matrix &sums,
                    Value adds);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_MATRICES_FEWROWS_H
