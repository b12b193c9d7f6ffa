//===- TypeMerging.cpp - Combining what types say -------------------------===//

#include "Dialect/NSA/Shape/TypeMerging.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

Type nsa::getMostSpecificType(Type type, Type fact) {
  if (type == fact)
    return type;
  auto lhs = dyn_cast<TensorType>(type), rhs = dyn_cast<TensorType>(fact);
  if (!lhs || !rhs || lhs.getElementType() != rhs.getElementType() ||
      failed(verifyCompatibleShape(lhs, rhs)))
    return nullptr;
  if (!lhs.hasRank() || !rhs.hasRank())
    return lhs.hasRank() ? lhs : rhs;

  SmallVector<int64_t> shape(lhs.getShape());
  for (auto [size, other] : llvm::zip_equal(shape, rhs.getShape()))
    if (ShapedType::isDynamic(size))
      size = other;
  return cast<RankedTensorType>(lhs).clone(shape);
}

Type nsa::getLeastSpecificType(Type lhs, Type rhs) {
  if (lhs == rhs)
    return lhs;
  Type element = cast<TensorType>(lhs).getElementType();
  auto a = dyn_cast<RankedTensorType>(lhs), b = dyn_cast<RankedTensorType>(rhs);
  if (!a || !b || a.getRank() != b.getRank())
    return UnrankedTensorType::get(element);

  SmallVector<int64_t> shape(a.getShape());
  for (auto [size, other] : llvm::zip_equal(shape, b.getShape()))
    if (size != other)
      size = ShapedType::kDynamic;
  return RankedTensorType::get(
      shape, element,
      a.getEncoding() == b.getEncoding() ? a.getEncoding() : nullptr);
}
