//===- Payload.h - A linalg op's body at one point --------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_TENSORS_PAYLOAD_H
#define LIB_TARGET_CPU_TENSORS_PAYLOAD_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::nsa {

class CodeBuilder;

/// Adds to `mapping` each input that it lacks and whose indices are known. A
/// null in `position` is a loop that has not begun.
void readInputs(CodeBuilder &b, linalg::LinalgOp op, ArrayRef<Value> position,
                IRMapping &mapping);

/// Builds what `op` yields at one point of its loops. It extracts the elements
/// of the inputs that `mapping` lacks.
SmallVector<Value> buildPayload(CodeBuilder &b, linalg::LinalgOp op,
                                ArrayRef<Value> position,
                                IRMapping mapping = {});

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_TENSORS_PAYLOAD_H
