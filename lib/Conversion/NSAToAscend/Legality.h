//===- Legality.h - What has an Ascend form ---------------------*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOASCEND_LEGALITY_H
#define LIB_CONVERSION_NSATOASCEND_LEGALITY_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::nsa {

/// The device tensor for a tensor, other types as they are, or null.
Type convertToDeviceType(Type type);

/// The types of a function's signature, or of another op's operands and
/// results.
SmallVector<Type> getAllTypes(Operation *op);

/// `tensor`, or the ranked one that it is cast from, or null. Inference leaves
/// such casts before a faulty op that may never run.
Value findRankedSource(Value tensor);

/// Reports each TOSA op whose lowering to linalg would have no Ascend form.
LogicalResult checkTosaOps(Operation *root);

/// The functions to convert: all but the declarations that nothing calls.
/// Reports each op that stands in the way.
FailureOr<SmallVector<Operation *>> collectFunctions(ModuleOp module);

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOASCEND_LEGALITY_H
