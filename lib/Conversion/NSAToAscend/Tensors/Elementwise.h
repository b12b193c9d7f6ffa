//===- Elementwise.h - Arithmetic on whole tensors --------------*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOASCEND_TENSORS_ELEMENTWISE_H
#define LIB_CONVERSION_NSATOASCEND_TENSORS_ELEMENTWISE_H

#include "Conversion/NSAToAscend/DeviceView.h"

namespace mlir::nsa {

/// Whether aclnn has an operator for this arith or math op and its element
/// types. The op may be on tensors, or on scalars in the body of a linalg op.
bool hasElementwiseOperator(Operation *op);

/// The words for an op of which that is not true.
std::string describeMissingOperator(Operation *op);

/// Queues the operator of `op`.
DeviceView applyElementwise(Operation *op, ArrayRef<DeviceView> operands);

/// The one value of all elements of `tensor`, or null if none is known.
OpFoldResult findUniformElement(Value tensor);

/// Replaces each formula for a sigmoid or a GELU with an `ascend.activation`.
void recognizeActivations(Operation *root);

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOASCEND_TENSORS_ELEMENTWISE_H
