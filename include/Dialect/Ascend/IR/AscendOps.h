//===- AscendOps.h - Types and ops of the ascend dialect --------*- C++ -*-===//

#ifndef DIALECT_ASCEND_IR_ASCENDOPS_H
#define DIALECT_ASCEND_IR_ASCENDOPS_H

#include "Dialect/Ascend/IR/AscendDialect.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"

#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "Dialect/Ascend/IR/AscendInterfaces.h.inc"

#define GET_TYPEDEF_CLASSES
#include "Dialect/Ascend/IR/AscendTypes.h.inc"

#define GET_OP_CLASSES
#include "Dialect/Ascend/IR/AscendOps.h.inc"

namespace mlir::ascend {

/// The highest rank that aclnn's operators take.
inline constexpr int64_t kMaxLaunchRank = 8;

/// Marks an argument whose memory the function may overwrite.
inline constexpr llvm::StringLiteral kDonatedAttrName = "ascend.donated";

/// The `aclDataType` of an element type, such as `ACL_FLOAT16`, or "" for a
/// type that device tensors cannot hold.
StringRef getDataTypeName(Type type);

/// The bytes that an element takes in device memory.
unsigned getElementSize(Type type);

/// The number of elements of a static shape, or the largest `uint64_t` if that
/// overflows.
uint64_t countElements(ShapedType type);

/// The shape and element type of a device tensor.
inline TensorType getContents(Value tensor) {
  return cast<DeviceTensorType>(tensor.getType()).getContents();
}

/// The elements of a dense constant, in either of MLIR's storage forms, or
/// null.
DenseElementsAttr getDenseElements(Attribute constant);

} // namespace mlir::ascend

#endif // DIALECT_ASCEND_IR_ASCENDOPS_H
