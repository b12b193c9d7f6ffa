//===- TensorBuilder.h - Building linalg on tensors -------------*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOLINALG_TENSORBUILDER_H
#define LIB_CONVERSION_NSATOLINALG_TENSORBUILDER_H

#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::nsa {

/// An operand of a `linalg.generic`, and the index into each of its dimensions.
struct Indexed {
  /// In place of a loop: the dimension has one element, which all share.
  static constexpr int kBroadcast = -1;

  /// Each dimension is indexed by the loop with that number.
  Indexed(Value tensor, ArrayRef<int> loops);
  /// Dimension i is indexed by loop i.
  explicit Indexed(Value tensor);

  Value tensor;
  SmallVector<AffineExpr, 4> indices;
};

/// What a slice takes of one dimension: `count` positions from `begin` on. With
/// no count it takes one, and lacks the dimension.
struct SliceRange {
  unsigned dim;
  Size begin;
  std::optional<Size> count = std::nullopt;
};

class TensorBuilder : public CodeBuilder {
public:
  using CodeBuilder::CodeBuilder;

  /// \name Whole tensors
  /// @{
  Shape getSizes(Value tensor);
  Value createEmpty(ArrayRef<Size> shape, Type elementType);
  Value createZeros(ArrayRef<Size> shape, Type elementType);
  /// `destination` with `value` in every element.
  Value fill(Value destination, Value value);
  Value fillWithZeros(Value destination);
  Value castTensor(Value tensor, Type type);
  /// `tensor` with its elements converted to another float type.
  Value convertFloats(Value tensor, Type elementType);
  /// @}

  /// \name Slices
  /// @{
  /// The `ranges` of `tensor`, and all of its other dimensions.
  Value extractSlice(Value tensor, ArrayRef<SliceRange> ranges);
  Value extractRows(Value tensor, const Size &begin, const Size &count,
                    unsigned dim = 0) {
    return extractSlice(tensor, SliceRange{dim, begin, count});
  }
  Value extractRow(Value tensor, const Size &position, unsigned dim = 0) {
    return extractSlice(tensor, SliceRange{dim, position});
  }
  /// The tensor that `slice` was extracted from, with `update` in its place.
  Value putBack(Value update, Value slice);
  /// @}

  /// \name Structured ops
  /// @{
  /// A `linalg.generic` that reduces over each loop that `output` lacks. `body`
  /// gets an element of each input and then of the output.
  Value createGeneric(ArrayRef<Indexed> inputs, const Indexed &output,
                      function_ref<Value(ValueRange)> body);
  /// The same with several outputs. A loop reduces if any of them lacks it.
  ValueRange createJointGeneric(ArrayRef<Indexed> inputs,
                                ArrayRef<Indexed> outputs,
                                function_ref<Values(ValueRange)> body);
  /// Adds the products of `lhs` and `rhs` to `sums`. Those are f64, which is
  /// accurate for any number of terms in any order.
  Value addProducts(const Indexed &lhs, const Indexed &rhs,
                    const Indexed &sums);
  /// The position in a loop of the enclosing `linalg.generic`.
  Value getLoopIndex(unsigned loop);
  /// @}

  /// \name Elements
  /// @{
  Value zeroLike(Value model);
  /// Converts between float types, through f32.
  Value convertFloat(Value value, Type type);
  /// The element of a tensor that has exactly one.
  Value extractOnlyElement(Value tensor);
  /// @}
};

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOLINALG_TENSORBUILDER_H
