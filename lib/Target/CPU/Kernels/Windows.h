//===- Windows.h - What compress and its gradient share ---------*- C++ -*-===//
//
// Every layout is viewed as [T, N, D], with a table of the token at which each
// window starts. Each result element is then a sum that reads its own terms, so
// no two threads write one element.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_TARGET_CPU_KERNELS_WINDOWS_H
#define LIB_TARGET_CPU_KERNELS_WINDOWS_H

#include "Dialect/NSA/Shape/Compress.h"
#include "Target/CPU/Kernels/KernelEvaluator.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::nsa {

/// The windows of one op over its tokens.
class Windows {
public:
  /// `rowShape` is the shape that has a row for each window.
  template <typename OpT>
  Windows(OpT op, KernelEvaluator &sizes, ArrayRef<Size> rowShape)
      : sizes(sizes), b(sizes.b), windowing(Windowing::of(op)),
        elementType(getElementTypeOrSelf(op.getX())),
        leadingDims(rowShape.size() - 2),
        zeroOffset(std::min(windowing.blockSize, INT64_MAX - 1)),
        groupSize(std::min(windowing.stride, windowing.blockSize)),
        x(flatten(op.getX())), w(op.getW()), heads(rowShape.end()[-2]),
        rows(sizes.product(rowShape.drop_back(2))),
        starts(findStarts(op.getLensMutable(),
                          sizes.getOperandShape(op.getXMutable()))) {}

  Value flatten(Value tensor) { return b.mergeDims(tensor, 0, leadingDims); }
  Shape flatten(ArrayRef<Size> shape) {
    Shape flat = {sizes.product(shape.take_front(leadingDims))};
    llvm::append_range(flat, shape.drop_front(leadingDims));
    return flat;
  }

  /// The weights in f32, and then `zeroRows` rows of zeros.
  Value widenWeights(int64_t zeroRows = 1);
  /// Two inputs that give each window's start and the next one's.
  SmallVector<Indexed> indexStarts(int loop);
  /// `bounds` are the elements of those two inputs.
  Value readToken(ValueRange bounds, Value offset, Value head, Value channel);
  Size getStart(const Size &row) { return b.extractSize(starts, row); }

  /// The table for `findLastRow`.
  Value tabulateLastRows(const Size &tokens);
  /// The last window that starts at or before `token`, or -1.
  Size findLastRow(Value lastRows, const Size &token);

  /// The f32 product of two floats.
  Value multiply(Value lhs, Value rhs);
  /// The sum of two f32 terms, of which there must be only a few.
  Value add(Value lhs, Value rhs);

  using Factors = function_ref<std::pair<Value, Value>(ValueRange)>;
  /// f64 sums of `shape`, which `loops` index, over all other loops.
  Value sumProducts(ArrayRef<Indexed> inputs, ArrayRef<Size> shape,
                    ArrayRef<int> loops, Factors getFactors);
  /// Such sums in the op's element type.
  Value round(Value sums, ArrayRef<Size> shape);

  KernelEvaluator &sizes;
  KernelBuilder &b;
  const Windowing windowing;
  const Type elementType;
  const unsigned leadingDims;
  /// The first row of zeros in the wide weights. The largest block size would
  /// leave it no room, but fits in no memory either.
  const int64_t zeroOffset;
  /// No two windows start within this many tokens.
  const int64_t groupSize;
  const Value x, w;
  const Size heads, rows;
  /// For each window, its first token, and then a 0.
  const Value starts;

private:
  Value findStarts(MutableOperandRange lens, ArrayRef<Size> xShape);
};

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_KERNELS_WINDOWS_H
