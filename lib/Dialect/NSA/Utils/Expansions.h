//===- Expansions.h - Keeping output_shape in step --------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_UTILS_EXPANSIONS_H
#define LIB_DIALECT_NSA_UTILS_EXPANSIONS_H

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::nsa {

/// Writes each size that the result's type has and `old` lacks into
/// `output_shape`. Upstream's verifier lets that fall behind the type, but its
/// passes do not.
inline void inlineStaticSizes(tensor::ExpandShapeOp op, ArrayRef<int64_t> old) {
  SmallVector<OpFoldResult> sizes = op.getMixedOutputShape();
  for (auto [size, known, before] :
       llvm::zip_equal(sizes, op.getType().getShape(), old))
    if (known != before && ShapedType::isStatic(known))
      size = Builder(op.getContext()).getIndexAttr(known);
  auto [staticSizes, dynamicSizes] = decomposeMixedValues(sizes);
  op.getOutputShapeMutable().assign(dynamicSizes);
  op.setStaticOutputShape(staticSizes);
}

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_UTILS_EXPANSIONS_H
