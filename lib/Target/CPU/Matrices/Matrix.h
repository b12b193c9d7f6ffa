//===- Matrix.h - Two dimensions of a buffer --------------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_MATRICES_MATRIX_H
#define LIB_TARGET_CPU_MATRICES_MATRIX_H

#include "Dialect/NSA/Utils/CodeBuilder.h"

namespace mlir::nsa {

/// A window onto two dimensions of a buffer, whose other indices are fixed.
/// Loads widen its elements to `type`, and stores round them back.
struct Matrix {
  /// A dimension that the buffer lacks. It has one row or column.
  static constexpr int kAbsent = -1;

  /// The last two dimensions of `buffer`, at `leading` in the others.
  static Matrix of(CodeBuilder &b, Value buffer, ValueRange leading = {});

  Matrix transpose() const;
  /// The part from the given row and column on.
  Matrix slice(CodeBuilder &b, const Size &row, const Size &column,
               const Size &newRows, const Size &newColumns) const;
  /// Whether the elements of a row lie next to each other.
  bool hasDenseRows() const;

  Value load(CodeBuilder &b, const Size &row, const Size &column) const;
  /// `lanes` elements of a dense row. With a `mask`, the others are 0.
  Value loadVector(CodeBuilder &b, const Size &row, const Size &column,
                   int64_t lanes, Value mask = nullptr) const;
  /// Stores a scalar, or a vector into a dense row.
  void store(CodeBuilder &b, Value value, const Size &row,
             const Size &column) const;
  /// Asks for the cache line at a position, which may be out of bounds.
  void prefetch(CodeBuilder &b, const Size &row, const Size &column) const;
  void prefetchRow(CodeBuilder &b, const Size &row) const;

  Value buffer;
  Values origin;
  int rowDim, columnDim;
  Size rows, columns;
  Type type;

private:
  Values locate(CodeBuilder &b, const Size &row, const Size &column) const;
};

Value allocateBuffer(CodeBuilder &b, ArrayRef<Size> shape, Type element);

/// The side of a square that is transposed in registers.
inline constexpr int64_t kTransposedSquare = 8;

/// Takes a scalar or a vector for a position.
using Sink = function_ref<void(Value value, Value row, Value column)>;

/// Hands each element of `source` to `sink`, in vectors along the rows, however
/// it lies in memory. The last row and column repeat up to `paddedRows` and
/// `paddedColumns`. No vector crosses a multiple of `lanes`.
void readRows(CodeBuilder &b, const Matrix &source, const Size &paddedRows,
              const Size &paddedColumns, int64_t lanes, Sink sink);

/// Copies the first row of `source`, times any f32 `factor`. Both are dense.
void copyRow(CodeBuilder &b, const Matrix &source, const Matrix &target,
             int64_t lanes, Value factor = nullptr);

/// A mask of the first `count` of `lanes`.
Value maskLanes(CodeBuilder &b, const Size &count, int64_t lanes);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_MATRICES_MATRIX_H
