//===- InlineValue.h - Values such as 2x3xf32=0.5 ---------------*- C++ -*-===//

#ifndef TOOLS_NSA_RUN_INLINEVALUE_H
#define TOOLS_NSA_RUN_INLINEVALUE_H

#include "nsa-run/Tensor.h"

namespace mlir::nsa {

/// Reads `2x3xf32`, or `f32` for rank 0.
llvm::Expected<ValueType> parseValueType(llvm::StringRef text);

/// Reads `TYPE=ELEMENTS`. The elements are one number, one for each element, or
/// `random`, whose numbers follow from `seed`.
llvm::Expected<Tensor> parseInlineValue(llvm::StringRef text, uint64_t seed);

} // namespace mlir::nsa

#endif // TOOLS_NSA_RUN_INLINEVALUE_H
