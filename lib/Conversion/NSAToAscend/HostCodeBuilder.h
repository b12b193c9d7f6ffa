//===- HostCodeBuilder.h - Building the host code of one op -----*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOASCEND_HOSTCODEBUILDER_H
#define LIB_CONVERSION_NSATOASCEND_HOSTCODEBUILDER_H

#include "Conversion/NSAToAscend/Patterns.h"
#include "Dialect/Ascend/IR/AscendOps.h"
#include "Dialect/NSA/Shape/IRShapeEvaluator.h"

namespace mlir::nsa {

/// A result's memory, and its sizes as the shape rule gave them.
struct DeviceResult {
  Value tensor;
  Shape shape;
};

/// Builds what replaces one op. It computes with sizes as shape rules do, so
/// whatever is known at compile time leaves no trace in the IR.
class HostCodeBuilder final : public IRShapeEvaluator {
public:
  /// `operands` are those of `op`, with device tensors in the place of tensors.
  HostCodeBuilder(CodeBuilder &b, Operation *op, ValueRange operands,
                  bool usesCustomKernels = false);

  using IRShapeEvaluator::b;
  /// Whether to call kernels that CANN ships only as source.
  const bool usesCustomKernels;

  template <typename OpT, typename... Args>
  OpT create(Args &&...args) {
    return OpT::create(b, std::forward<Args>(args)...);
  }
  Value getStream() const { return stream; }

  /// \name Device tensors
  /// @{
  Size getSize(Value tensor, const Size &dim);
  Shape getSizes(Value tensor);
  Size getRank(Value tensor);

  Value allocate(Type element, ArrayRef<Size> shape);
  /// `shape` from the row-major position `offset` of `tensor` on.
  Value view(Value tensor, const Size &offset, ArrayRef<Size> shape);
  /// Every `step`-th element of `tensor`, `count` in all.
  Value viewWithStep(Value tensor, const Size &count, const Size &step);
  Value castTo(Type type, Value tensor);
  void copy(Value source, Value target);
  void zero(Value target);
  /// Queues an aclnn call.
  template <typename OpT, typename... Args>
  void launch(Args &&...args) {
    create<OpT>(stream, std::forward<Args>(args)...);
  }
  /// @}

  /// \name Host arrays
  /// @{
  /// Brings a rank-1 integer operand to the host, for `scan` and
  /// `forEachEntry`.
  void fetchList(unsigned operand, Downloads &downloads);
  Value createArray(ArrayRef<int64_t> entries = {});
  void append(Value array, const Size &entry);
  Size readArray(Value array, const Size &position);
  /// Like `scan`, but with a loop even for a constant list.
  Shape forEachEntry(unsigned operand, const Shape &state, ScanStep step);
  /// @}

private:
  using IRShapeEvaluator::emit;
  Size emit(Arithmetic kind, const Size &lhs, const Size &rhs) override;
  Size readSize(unsigned operand, int64_t dim) override;
  Size readIndex(unsigned operand) override;
  Size readEntry(unsigned operand, ArrayRef<Size> position) override;
  /// The type of `shape`, and a value for each `?` in it.
  std::pair<Type, SmallVector<Value>> getTypeAndSizes(Type element,
                                                      ArrayRef<Size> shape);

  ValueRange deviceOperands;
  Value stream;
  llvm::SmallDenseMap<unsigned, Value, 1> hostLists;
};

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOASCEND_HOSTCODEBUILDER_H
