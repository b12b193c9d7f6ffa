//===- FillDiagonal.h - Where a diagonal lies -------------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_SHAPE_FILLDIAGONAL_H
#define LIB_DIALECT_NSA_SHAPE_FILLDIAGONAL_H

#include "Dialect/NSA/Shape/ShapeEvaluator.h"

namespace mlir::nsa {

/// The row-major positions 0, `step`, 2 * `step` and so on, `count` in all.
struct Diagonal {
  Size step;
  Size count;
};

/// The elements that `nsa.fill_diagonal_v2` sets in a result of `shape`.
Diagonal getDiagonal(ShapeEvaluator &evaluator, ArrayRef<Size> shape,
                     bool wrap);

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_SHAPE_FILLDIAGONAL_H
