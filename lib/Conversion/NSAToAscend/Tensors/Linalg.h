//===- Linalg.h - From structured ops to aclnn operators --------*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOASCEND_TENSORS_LINALG_H
#define LIB_CONVERSION_NSATOASCEND_TENSORS_LINALG_H

#include "Conversion/NSAToAscend/HostCodeBuilder.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace mlir::nsa {

/// Why aclnn's operators cannot compute `op`, or "".
std::string findObstacle(linalg::LinalgOp op);

/// Queues the work of an op that has no obstacle, and gives its results. `host`
/// has run its shape rule.
Values lowerStructuredOp(HostCodeBuilder &host, linalg::LinalgOp op,
                         ValueRange deviceOperands);

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOASCEND_TENSORS_LINALG_H
