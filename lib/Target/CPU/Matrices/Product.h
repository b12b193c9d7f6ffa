//===- Product.h - A dot as a batch of matrix products ----------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_MATRICES_PRODUCT_H
#define LIB_TARGET_CPU_MATRICES_PRODUCT_H

#include "Target/CPU/IR/CPUOps.h"
#include "Target/CPU/Matrices/Matrix.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::nsa {

/// A parallel `linalg.generic` on buffers with a dot in its body, seen as
/// products of a left matrix, M by K, and a right one, K by N.
///
/// Loops that walk on through the factors' memory, as heads and head size do in
/// a projection's weights, merge into one. Of several that could then serve as
/// M, N or K, one does. The other parallel ones count as the batch, and the
/// other summed ones as more layers of K.
class Product {
public:
  /// Fails unless the dot's position is that of `op`, and there is an M or an
  /// N.
  static std::optional<Product> match(CodeBuilder &b, linalg::GenericOp op,
                                      cpu::DotOp dot);

  /// The two matrices at one position of the batch, and in one layer.
  std::pair<Matrix, Matrix> getFactors(CodeBuilder &b, ValueRange batch,
                                       ValueRange layer) const;

  /// Runs the rest of the op's body on `sums`, which hold the product from the
  /// given row and column on, and writes the op's results.
  void finish(CodeBuilder &b, ValueRange batch, const Matrix &sums, Value row,
              Value column) const;

  Size m, n, k;
  Values batchExtents, layerExtents;
  /// The type of the sums.
  Type type;

private:
  Product(linalg::GenericOp op, cpu::DotOp dot) : op(op), dot(dot) {}
  void mergeLoops(CodeBuilder &b, int outer, int inner);
  void chooseLoops(CodeBuilder &b);
  Values getExtents(ArrayRef<int> loops) const;
  /// Sets the indices of `loops` to those of their iteration `number`.
  void setIndices(CodeBuilder &b, ArrayRef<int> loops, Value number,
                  Values &position) const;
  /// Cuts `count` steps of `loop` from `first` on into runs in which the loops
  /// that merged into it stand still, and moves `origin` to the start of each.
  void forEachRun(CodeBuilder &b, int loop, Value first, const Size &count,
                  Values &origin,
                  function_ref<void(Size offset, Size length)> body) const;
  void finishRuns(CodeBuilder &b, ValueRange origin, const Matrix &sums) const;

  mutable linalg::GenericOp op;
  mutable cpu::DotOp dot;
  /// The left factor and the right one. Their maps have the loops of `op`, and
  /// then the summed ones.
  Value buffers[2];
  AffineMap maps[2];
  Values extents;
  /// For each loop, those that merged into it and then itself. It has none if
  /// it merged into another.
  SmallVector<SmallVector<int, 2>> members;
  int mLoop = Matrix::kAbsent, nLoop = Matrix::kAbsent, kLoop = 0;
  SmallVector<int> batchLoops, layerLoops;
};

/// Replaces `dot`, on buffers, by loops for its one element.
void expandToLoops(cpu::DotOp dot);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_MATRICES_PRODUCT_H
