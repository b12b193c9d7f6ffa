//===- TypeMerging.h - Combining what types say -----------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_SHAPE_TYPEMERGING_H
#define LIB_DIALECT_NSA_SHAPE_TYPEMERGING_H

#include "mlir/IR/BuiltinTypes.h"

namespace mlir::nsa {

/// The type that holds two facts about one value, or null if they conflict.
/// A ranked `type` keeps its encoding.
Type getMostSpecificType(Type type, Type fact);

/// The type that admits both `lhs` and `rhs`, for where two paths meet. They
/// are equal, or tensors of one element type.
Type getLeastSpecificType(Type lhs, Type rhs);

/// Whether `type` says all that `other` says.
inline bool isAsSpecific(Type type, Type other) {
  return getMostSpecificType(other, type) == type;
}

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_SHAPE_TYPEMERGING_H
