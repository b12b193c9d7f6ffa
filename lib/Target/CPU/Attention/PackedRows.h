//===- PackedRows.h - Rows of an operand as factors -------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_ATTENTION_PACKEDROWS_H
#define LIB_TARGET_CPU_ATTENTION_PACKEDROWS_H

#include "Target/CPU/Attention/Schedule.h"
#include "Target/CPU/Matrices/MicroKernel.h"

namespace mlir::nsa {

/// Each thread's copy of some rows of an operand, laid out for the
/// micro-kernel: widened to f32, or as pairs of bf16 if it takes those.
class PackedRows {
public:
  /// What the rows serve as, in a product.
  enum Role : uint8_t { Left = 1, Right = 2, TransposedRight = 4 };

  PackedRows(CodeBuilder &b, AttentionSchedule &schedule,
             const MicroKernel &kernel, const Matrix &operand, int64_t capacity,
             unsigned roles);

  /// Copies `count` rows, whose numbers `locate` gives. The last one repeats to
  /// fill the micro-kernel.
  void pack(Value thread, Value count, function_ref<Value(Value)> locate) const;

  Matrix getLeft(Value thread, Value count) const;
  /// The rows from `first` on, which is even.
  Matrix getRight(Value thread, const Size &first) const;
  /// One strip of the transposed rows, from `first` on.
  Matrix getTransposedStrip(Value thread, Value first) const;

  const Matrix operand;

private:
  void padRow(Value row, const Matrix &target) const;

  CodeBuilder &b;
  const MicroKernel &kernel;
  /// The micro-kernel's steps along a row.
  const Size steps;
  /// So many rows are packed at a time, and stay in the first cache meanwhile.
  const int64_t batch;
  /// Whether a product reads the plain copies. Else one batch of them is kept.
  const bool keepsRows;
  Value rows, interleaved, transposed;
};

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_ATTENTION_PACKEDROWS_H
