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
                  OperatorContext *context = nullptr);

  using IRShapeEvaluator::b;
  /// \name What only an nsa operator may ask
  /// @{
  bool usesCustomKernels() const { return context->usesCustomKernels; }
  bool hasRegularBlocks() const {
    return context->opsWithRegularBlocks.contains(op);
  }
  /// @}

  template <typename OpT, typename... Args>
  OpT create(Args &&...args) {
    return OpT::create(b, std::forward<Args>(args)...);
  }
  /// Call it after the op's rule, to which alone the op's `nsa.proven` applies.
  void forgetProofs() { op->removeAttr(NSADialect::kProvenAttrName); }
  Value getStream() const { return stream; }

  /// \name Device tensors
  /// @{
  /// What has taken the place of one of the op's operands.
  Value getDeviceOperand(Value operand) const {
    OperandRange operands = op->getOperands();
    return deviceOperands[llvm::find(operands, operand) - operands.begin()];
  }
  Size getSize(Value tensor, const Size &dim);
  Shape getSizes(Value tensor);
  Size getRank(Value tensor);

  Value allocate(Type element, ArrayRef<Size> shape);
  /// `shape` from the row-major position `offset` of `tensor` on.
  Value view(Value tensor, const Size &offset, ArrayRef<Size> shape);
  Value viewWithStrides(Value tensor, const Size &offset, ArrayRef<Size> shape,
                        ArrayRef<Size> strides);
  /// The elements of `tensor`, in memory that may be overwritten.
  Value makeWritable(Value tensor) {
    return create<ascend::WritableOp>(stream, tensor);
  }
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
  /// Brings an integer operand to the host, for `scan` and `readEntry`.
  void fetchList(unsigned operand);
  Size readEntry(unsigned operand, ArrayRef<Size> position) override;
  Value createArray(ArrayRef<int64_t> entries = {});
  void append(Value array, const Size &entry);
  Size readArray(Value array, const Size &position);
  /// A new array of `map(entry)` for the `count` entries of `array`.
  Value mapArray(Value array, const Size &count,
                 function_ref<Size(const Size &)> map);
  /// Like `scan`, but with a loop even for a constant list.
  Shape forEachEntry(unsigned operand, const Shape &state, ScanStep step);
  /// @}

  Condition allOf(ArrayRef<Condition> conditions);
  Shape iterate(const Size &count, const Shape &state, LoopStep step) {
    return emitLoop(count, state, step);
  }
  Values toValues(ArrayRef<Size> sizes);

private:
  using IRShapeEvaluator::emit;
  Size emit(Arithmetic kind, const Size &lhs, const Size &rhs) override;
  Size readRank(unsigned operand) override {
    return getRank(deviceOperands[operand]);
  }
  Size readSize(unsigned operand, int64_t dim) override;
  Size readIndex(unsigned operand) override;
  /// CANN's limit on the sequences keeps a search short.
  SizeMap emitFirstPositions(const Size &, const SizeMap &) override {
    return nullptr;
  }
  /// The type of `shape`, and a value for each `?` in it.
  std::pair<Type, SmallVector<Value>> getTypeAndSizes(Type element,
                                                      ArrayRef<Size> shape);

  OperatorContext *context;
  ValueRange deviceOperands;
  Value stream;
  llvm::SmallDenseMap<unsigned, Value, 1> hostLists;
};

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOASCEND_HOSTCODEBUILDER_H
