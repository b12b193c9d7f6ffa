//===- DLPack.h - Between DLPack and the calling convention -----*- C++ -*-===//

#ifndef LIB_CAPI_DLPACK_H
#define LIB_CAPI_DLPACK_H

#include "Dialect/NSA/CAPI/Runtime.h"
#include "Dialect/NSA/CPU/CallingConvention.h"
#include "Target/CPU/JIT/ElementType.h"
#include "llvm/Support/Error.h"

#include <cstdlib>
#include <memory>

namespace mlir::nsa {

DLDataType getDataType(ElementType element);

/// Fails for a tensor that compiled code has no type for.
llvm::Expected<ValueType> getValueType(const DLTensor &tensor);

/// A tensor's elements in dense row-major order: its own, or else a copy.
struct DenseElements {
  static llvm::Expected<DenseElements> get(const DLTensor &tensor,
                                           const ValueType &type);

  const char *data;
  std::unique_ptr<char, void (*)(void *)> copy{nullptr, std::free};
};

/// `result` as a `DLManagedTensor` or a `DLManagedTensorVersioned`, whose
/// deleter passes `block` to `release`.
template <typename Managed>
Managed *toDLPack(const NSATensor &result, ElementType element, void *block,
                  void (*release)(void *));

} // namespace mlir::nsa

#endif // LIB_CAPI_DLPACK_H
