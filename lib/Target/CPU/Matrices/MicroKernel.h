//===- MicroKernel.h - A tile of sums in registers --------------*- C++ -*-===//
//
//   for each step k:
//     load `vectors` registers from row k of the right factor
//     for each row i:
//       sums[i][:] += broadcast(left[i, k]) * those registers
//
// Upstream can unroll a vector.contract into this, but only on vectors that are
// loaded and transposed beforehand, for a constant depth.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_TARGET_CPU_MATRICES_MICROKERNEL_H
#define LIB_TARGET_CPU_MATRICES_MICROKERNEL_H

#include "Target/CPU/Matrices/Matrix.h"
#include "Target/CPU/Vectors/VectorTarget.h"

namespace mlir::nsa {

/// A tile of `rows` by `vectors` registers, which it lists row by row.
struct MicroKernel {
  /// The largest tile that leaves registers for one step's factors.
  static MicroKernel get(const VectorTarget &target, Type element);

  int64_t getColumns() const { return vectors * lanes; }
  VectorType getVectorType() const { return VectorType::get(lanes, element); }

  Values getZeros(CodeBuilder &b) const;

  using LoadScalar = function_ref<Value(int64_t row, Value step)>;
  using LoadVector = function_ref<Value(Value step, int64_t column)>;
  /// Adds `depth` outer products to `sums`, in order. The callbacks let the
  /// factors lie anywhere: packed, in place, or on pages.
  Values multiply(CodeBuilder &b, const Size &depth, ValueRange sums,
                  LoadScalar loadLeft, LoadVector loadRight) const;
  /// The same for `rows` rows of `left` and the first columns of `right`.
  Values multiply(CodeBuilder &b, ValueRange sums, const Matrix &left,
                  const Matrix &right) const;

  /// Writes `sums` to the start of `target`, or adds them to what it holds.
  void store(CodeBuilder &b, ValueRange sums, const Matrix &target,
             Condition adds) const;

  Type element;
  int64_t rows, vectors, lanes;
  /// More pay where the depth is small, and cost compile time.
  int64_t unrolledSteps = 1;
  /// Whether each factor is a word with the bf16 values of two steps.
  bool takesPairs = false;
};

/// \name Arithmetic on floats or integers, and on vectors of them
/// @{
Value addNumbers(CodeBuilder &b, Value lhs, Value rhs);
Value multiplyAndAdd(CodeBuilder &b, Value lhs, Value rhs, Value addend);
/// @}

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_MATRICES_MICROKERNEL_H
