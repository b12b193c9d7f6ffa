//===- Inference.h - Inference as a step of other passes --------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_TRANSFORMS_INFERENCE_H
#define LIB_DIALECT_NSA_TRANSFORMS_INFERENCE_H

#include "Dialect/NSA/Transforms/Passes.h"

namespace mlir::nsa {

/// What `--nsa-infer-shapes` does. Unless it `reports`, an op that contradicts
/// its operands is left to fail at run time, in silence.
LogicalResult inferShapes(ModuleOp module,
                          const InferShapesPassOptions &options,
                          bool reports = true);

/// Gives `function` sharper arguments, which its body sees through casts to the
/// old types. Its calls are left as they are.
void setArgumentTypes(FunctionOpInterface function, ArrayRef<Type> types);

/// Lets the users of `value` see it through a cast to `sharper` and one back,
/// which inference removes. `check` is left to see `value` itself.
void castThrough(Value value, TensorType sharper, Operation *check);

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_TRANSFORMS_INFERENCE_H
