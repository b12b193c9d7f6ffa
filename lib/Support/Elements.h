//===- Elements.h - The elements of types and constants ---------*- C++ -*-===//

#ifndef LIB_SUPPORT_ELEMENTS_H
#define LIB_SUPPORT_ELEMENTS_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace mlir::nsa {

/// The bytes that an element takes in memory.
inline int64_t getElementBytes(Type type) {
  if (!type.isIntOrFloat())
    return sizeof(int64_t);
  return llvm::bit_ceil(llvm::divideCeil(type.getIntOrFloatBitWidth(), 8));
}

/// The product of a static shape, or the largest `uint64_t` if that overflows.
inline uint64_t countElements(ArrayRef<int64_t> shape) {
  uint64_t count = 1;
  for (uint64_t size : shape)
    count = llvm::SaturatingMultiply(count, size);
  return count;
}

/// The elements of a dense constant, in either of MLIR's storage forms, or
/// null.
inline DenseElementsAttr getDenseElements(Attribute constant) {
  auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(constant);
  if (!resource)
    return dyn_cast_if_present<DenseIntOrFPElementsAttr>(constant);
  ShapedType type = resource.getType();
  Type element = type.getElementType();
  ArrayRef<char> bytes = resource.getData();
  if (!element.isIntOrIndexOrFloat() ||
      llvm::SaturatingMultiply<uint64_t>(countElements(type.getShape()),
                                         getElementBytes(element)) !=
          bytes.size())
    return nullptr;
  // A resource has a byte for each i1, where a dense attribute has a bit.
  if (element.isInteger(1))
    return DenseElementsAttr::get(
        type, ArrayRef<bool>(SmallVector<bool>(bytes.begin(), bytes.end())));
  bool isSplat = false;
  if (!DenseElementsAttr::isValidRawBuffer(type, bytes, isSplat))
    return nullptr;
  return DenseElementsAttr::getFromRawBuffer(type, bytes);
}

} // namespace mlir::nsa

#endif // LIB_SUPPORT_ELEMENTS_H
