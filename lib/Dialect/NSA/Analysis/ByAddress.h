//===- ByAddress.h - A hash that keeps neighbours in order ------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_ANALYSIS_BYADDRESS_H
#define LIB_DIALECT_NSA_ANALYSIS_BYADDRESS_H

#include "mlir/IR/Value.h"

namespace mlir::nsa {

/// For a table of all values of a function. Values that are neighbours in
/// memory are neighbours in the table, so a walk of the IR finds it in cache.
struct ByAddress : DenseMapInfo<Value> {
  static unsigned getHashValue(Value value) {
    return reinterpret_cast<uintptr_t>(value.getImpl()) / 32;
  }
};

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_ANALYSIS_BYADDRESS_H
