//===- DLPack.h - Between DLPack and the calling convention -----*- C++ -*-===//

#ifndef NSA_LIB_CAPI_DLPACK_H
#define NSA_LIB_CAPI_DLPACK_H

#include "Dialect/NSA/CPU/CallingConvention.h"
#include "Runtime/ElementType.h"
#include "llvm/Support/Error.h"

#include <cstdlib>
#include <dlpack/dlpack.h>
#include <memory>

namespace mlir::nsa {

/// Fails for a tensor that compiled code has no type for.
llvm::Expected<ValueType> getValueType(const DLTensor &tensor);

/// A tensor's elements in dense row-major order: its own, or else a copy.
struct DenseElements {
  static llvm::Expected<DenseElements> get(const DLTensor &tensor,
                                           const ValueType &type);

  const char *data;
  std::unique_ptr<char, void (*)(void *)> copy{nullptr, std::free};
};

/// Takes over the memory of `result`.
DLManagedTensor *toDLPack(const NSATensor &result, ElementType element);

} // namespace mlir::nsa

#endif // NSA_LIB_CAPI_DLPACK_H
