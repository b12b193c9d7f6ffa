//===- DeviceView.h - Computing with device tensors -------------*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOASCEND_DEVICEVIEW_H
#define LIB_CONVERSION_NSATOASCEND_DEVICEVIEW_H

#include "Conversion/NSAToAscend/HostCodeBuilder.h"

namespace mlir::nsa {

/// Elements of a device tensor, by an offset, sizes and strides. A view costs
/// nothing until a launch uses it, as aclnn's operators take strides.
class DeviceView {
public:
  DeviceView() = default;
  /// All of `tensor`, which has `sizes`.
  DeviceView(HostCodeBuilder &host, Value tensor, ArrayRef<Size> sizes);
  DeviceView(HostCodeBuilder &host, Value tensor)
      : DeviceView(host, tensor, host.getSizes(tensor)) {}
  DeviceView(HostCodeBuilder &host, OpOperand &operand)
      : DeviceView(host, host.getDeviceOperand(operand.get())) {}
  DeviceView(HostCodeBuilder &host, const DeviceResult &result)
      : DeviceView(host, result.tensor, result.shape) {}

  /// \name New tensors
  /// @{
  static DeviceView allocate(HostCodeBuilder &host, Type element,
                             ArrayRef<Size> sizes);
  /// A scalar attribute or a host value, with rank 0.
  static DeviceView ofScalar(HostCodeBuilder &host, OpFoldResult scalar);
  /// A host array of `count` entries.
  static DeviceView ofArray(HostCodeBuilder &host, Value array,
                            const Size &count, Type element = nullptr);
  /// `entry(0)` up to `entry(count - 1)`, which the host computes.
  static DeviceView tabulate(HostCodeBuilder &host, const Size &count,
                             function_ref<Size(const Size &)> entry);
  /// 0 up to `count - 1`.
  static DeviceView iota(HostCodeBuilder &host, const Size &count);
  /// Like this view, but with `count` rows.
  DeviceView allocateRows(const Size &count) const;
  /// A scalar of this view's element type.
  DeviceView getScalar(double number) const;
  /// @}

  explicit operator bool() const { return host; }
  HostCodeBuilder &getHost() const { return *host; }
  Type getElementType() const;
  ArrayRef<Size> getSizes() const { return sizes; }
  const Size &getSize(unsigned dim) const { return sizes[dim]; }
  unsigned getRank() const { return sizes.size(); }
  /// Whether the elements are known to lie side by side, in row-major order.
  bool isDense() const;

  /// \name Other views of the same memory
  /// @{
  DeviceView slice(unsigned dim, const Size &first, const Size &count,
                   const Size &step = 1) const;
  /// Drops `dim`.
  DeviceView at(unsigned dim, const Size &index) const;
  /// Dimension i of the result is `order[i]`, or a new one of size 1 for -1.
  /// Only dimensions of size 1 may be left out.
  DeviceView permute(ArrayRef<int> order) const;
  /// Adds a dimension of size 1 at `dim`.
  DeviceView unsqueeze(unsigned dim) const;
  DeviceView broadcast(ArrayRef<Size> shape) const;
  /// Turns the last dimension into `count` windows of `size`, `step` apart.
  DeviceView unfold(const Size &count, const Size &size,
                    const Size &step) const;
  /// It takes a copy unless this view is dense.
  DeviceView reshape(ArrayRef<Size> shape) const;
  /// Reshapes all but the last `kept` dimensions into one.
  DeviceView mergeLeading(unsigned kept = 0) const;
  /// @}

  /// Queues a copy of `source`, which may broadcast, into this view.
  void assign(const DeviceView &source) const;
  void fill(double number) const;

  /// The view as an operand of a launch.
  Value materialize() const;
  /// The elements as a dense tensor, for any op to use.
  Value toTensor() const { return reshape(sizes).materialize(); }

private:
  HostCodeBuilder *host = nullptr;
  Value storage;
  Shape storageSizes;
  Size offset = 0;
  Shape sizes;
  /// Each stride as its factors, so that `isDense` can compare them.
  SmallVector<Shape, 4> strides;
};

/// An argument of `callOperator`.
struct CallArgument {
  CallArgument(const DeviceView &view) : value(view.materialize()) {}
  CallArgument(Value value) : value(value) {}
  CallArgument(const Size &size) : size(size) {}
  CallArgument(int64_t size) : size(size) {}

  Value value;
  Size size;
};

/// Queues an operator of the table of `ascend.aclnn.call`.
void callOperator(HostCodeBuilder &host, StringRef callee,
                  ArrayRef<CallArgument> arguments);

/// \name Operators that give a new tensor
/// Their operands broadcast where a size is known to be 1.
/// @{
/// The element type is that of the last operand, unless `element` is given.
DeviceView applyOperator(StringRef callee, ArrayRef<DeviceView> operands,
                         Type element = nullptr);
DeviceView applyComparison(StringRef callee, const DeviceView &lhs,
                           const DeviceView &rhs);
DeviceView convertElements(const DeviceView &x, Type element);
/// `callee` is ReduceSum or Amax. Each of `dims` is left with size 1.
DeviceView reduceDims(StringRef callee, const DeviceView &x,
                      ArrayRef<int64_t> dims);
/// [batch, m, k] times [batch, k, n]. `element` is their type, or f32.
DeviceView multiplyMatrices(const DeviceView &lhs, const DeviceView &rhs,
                            Type element);
/// The rows of `x` that `rows`, of any rank, lists.
DeviceView gatherRows(const DeviceView &x, const DeviceView &rows);
/// Sets the `rows` of `target`, none of them twice, to those of `x`.
inline void scatterRows(const DeviceView &x, const DeviceView &rows,
                        const DeviceView &target) {
  callOperator(x.getHost(), "InplaceIndexCopy", {target, rows, x});
}
/// A stable sort along the last dimension: the values, and where they were.
std::pair<DeviceView, DeviceView> sortRows(const DeviceView &x,
                                           bool isDescending);

inline DeviceView where(const DeviceView &condition, const DeviceView &ifTrue,
                        const DeviceView &ifFalse) {
  return applyOperator("SWhere", {condition, ifTrue, ifFalse});
}
inline DeviceView operator+(const DeviceView &lhs, const DeviceView &rhs) {
  return applyOperator("Add", {lhs, rhs});
}
inline DeviceView operator-(const DeviceView &lhs, const DeviceView &rhs) {
  return applyOperator("Sub", {lhs, rhs});
}
inline DeviceView operator*(const DeviceView &lhs, const DeviceView &rhs) {
  return applyOperator("Mul", {lhs, rhs});
}
inline DeviceView operator&(const DeviceView &lhs, const DeviceView &rhs) {
  return applyOperator("LogicalAnd", {lhs, rhs});
}
inline DeviceView operator|(const DeviceView &lhs, const DeviceView &rhs) {
  return applyOperator("LogicalOr", {lhs, rhs});
}
inline DeviceView operator>(const DeviceView &lhs, const DeviceView &rhs) {
  return applyComparison("GtTensor", lhs, rhs);
}
inline DeviceView operator>=(const DeviceView &lhs, const DeviceView &rhs) {
  return applyComparison("GeTensor", lhs, rhs);
}
/// @}

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOASCEND_DEVICEVIEW_H
