//===- Lowering.h - What the ops' lowerings share ---------------*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOLINALG_LOWERING_H
#define LIB_CONVERSION_NSATOLINALG_LOWERING_H

#include "Dialect/NSA/Shape/IRShapeEvaluator.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::nsa {

/// Builds the IR of one operator, after its shape rule has emitted the checks.
/// It is that rule's evaluator, so sizes fold wherever they are known.
class Lowering : public IRShapeEvaluator {
public:
  Lowering(ImplicitLocOpBuilder &builder, Operation *op, bool emitsChecks)
      : IRShapeEvaluator(builder, op, emitsChecks), b(builder) {}

  Shape getOperandShape(OpOperand &operand);

  Value createEmpty(ArrayRef<Size> shape, Type elementType);
  Value createZeros(ArrayRef<Size> shape, Type elementType);
  /// `destination` with `value` in every element.
  Value fill(Value destination, Value value);
  Value fillWithZeros(Value destination);
  /// `element`, or else 0.
  Value mask(Value element, Condition isKept);
  Condition both(Condition lhs, Condition rhs);
  /// Converts between float types, through f32.
  Value convertFloat(Value value, Type type);
  Value castTensor(Value tensor, Type type);

  /// Merges `count` dimensions of `tensor` into one, from `first` on.
  Value mergeDims(Value tensor, unsigned first, unsigned count);
  /// Undoes `mergeDims`, which was given `first` and a tensor of `shape`.
  Value splitDim(Value tensor, unsigned first, ArrayRef<Size> shape);

  /// `count` rows of `tensor`, from row `begin` on.
  Value extractRows(Value tensor, const Size &begin, const Size &count);
  /// Row `position` of `tensor`, without the first dimension.
  Value extractRow(Value tensor, const Size &position);
  /// The tensor that `slice` was extracted from, with `update` in its place.
  Value putBack(Value update, Value slice);
  /// `tensor` with zeros in the rows from `begin` to `end`.
  Value zeroRows(Value tensor, const Size &begin, const Size &end);
  Size extractSize(Value table, const Size &position);
  Value insertSize(const Size &size, Value table, const Size &position);

  using Branch = function_ref<SmallVector<Value>()>;
  /// The values of an `scf.if`, or of the branch that is known to run.
  SmallVector<Value> choose(Condition condition, Branch ifTrue, Branch ifFalse);

  using LoopBody = function_ref<SmallVector<Value>(Size, ValueRange)>;
  /// Passes `state` through `body` for each index from `begin` to `end`.
  ValueRange createLoop(const Size &begin, const Size &end, ValueRange state,
                        LoopBody body, const Size &step = 1);

  /// Slices of the shared outputs, and what replaces each.
  struct Updates {
    SmallVector<Value> slices, values;
  };
  /// An `scf.forall` of `count` iterations over the shared `outputs`.
  ValueRange createForall(const Size &count, ValueRange outputs,
                          function_ref<Updates(Size, ValueRange)> body);

  /// An operand of a `linalg.generic`, and the loop that indexes each of its
  /// dimensions.
  struct Indexed {
    static constexpr int kBroadcast = -1;
    Value tensor;
    SmallVector<int, 4> loops;
  };
  /// A `linalg.generic` that reduces over each loop that `output` lacks. `body`
  /// gets an element of each input and then of the output.
  Value createGeneric(ArrayRef<Indexed> inputs, const Indexed &output,
                      function_ref<Value(ValueRange)> body);
  /// The same with several outputs. A loop reduces if any of them lacks it.
  ValueRange
  createJointGeneric(ArrayRef<Indexed> inputs, ArrayRef<Indexed> outputs,
                     function_ref<SmallVector<Value>(ValueRange)> body);
  /// The position in a loop of the enclosing `linalg.generic`.
  Value getIndex(unsigned loop);

  /// An input that only gives a loop its length. A known one makes it faster.
  Indexed createRange(int loop, int64_t length);

  static constexpr int64_t kCountsPerGroup = 32;
  /// A table with the sum of each `kCountsPerGroup` entries of a rank-1 integer
  /// operand. It is right for any counts of rows that fit in memory.
  Value getGroupSums(unsigned operand);

  ImplicitLocOpBuilder &b;

private:
  Size emitSum(unsigned operand, function_ref<Size()> checkedSum) override;

  llvm::SmallDenseMap<unsigned, Value, 1> groupSums;
};

/// Replaces an expansion with two dynamic sizes in one group, on which
/// upstream's --expand-strided-metadata crashes. Gives the expanded tensor.
Value avoidDynamicExpansion(RewriterBase &rewriter, tensor::ExpandShapeOp op);

/// \name The lowerings
/// Each gives a value for each result. Its type may be sharper than the
/// result's.
/// @{
SmallVector<Value> lowerToLinalg(CompressOp op, Lowering &lowering);
SmallVector<Value> lowerToLinalg(CompressGradOp op, Lowering &lowering);
SmallVector<Value> lowerToLinalg(FeedsRepeatOp op, Lowering &lowering);
SmallVector<Value> lowerToLinalg(FillDiagonalV2Op op, Lowering &lowering);
SmallVector<Value> lowerToLinalg(GeluGradV2Op op, Lowering &lowering);
/// @}

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOLINALG_LOWERING_H
