//===- Constants.h - Constants that a buffer can hold -----------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_BUFFERS_CONSTANTS_H
#define LIB_TARGET_CPU_BUFFERS_CONSTANTS_H

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::nsa {

/// Whether `op` is a splat that is better filled in than stored in the program.
bool isLargeSplat(arith::ConstantOp op);

/// Fills large splats at run time, and spells out resources. Fails on a
/// constant whose elements are not to be had.
LogicalResult prepareConstants(Operation *root);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_BUFFERS_CONSTANTS_H
