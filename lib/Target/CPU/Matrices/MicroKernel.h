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

  /// The steps of a product with this many terms.
  Size countSteps(CodeBuilder &b, const Size &terms) const {
    return takesPairs ? b.ceilDiv(terms, 2) : terms;
  }

  Values getZeros(CodeBuilder &b) const;

  /// The product of `rows` rows of `left` and the first columns of `right`. It
  /// adds the terms in order.
  Values multiply(CodeBuilder &b, const Matrix &left,
                  const Matrix &right) const;

  /// Writes `sums` to the start of `target`, or adds them to what it holds.
  void store(CodeBuilder &b, ValueRange sums, const Matrix &target,
             Condition adds) const;

  Type element;
  int64_t rows, vectors, lanes;
  /// With short steps, the loop's own instructions would count.
  int64_t unrolledSteps;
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
