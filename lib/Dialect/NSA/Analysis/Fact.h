//===- Fact.h - What is known about a value ---------------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_ANALYSIS_FACT_H
#define LIB_DIALECT_NSA_ANALYSIS_FACT_H

#include "mlir/IR/TypeRange.h"

namespace mlir::nsa::inference {

/// What holds for a value whenever it exists. It never says less than the
/// value's declared type. An empty fact means that no path to it is known.
struct Fact {
  explicit operator bool() const { return static_cast<bool>(type); }
  bool operator==(const Fact &other) const {
    return type == other.type && constant == other.constant;
  }
  bool operator!=(const Fact &other) const { return !(*this == other); }

  Type type = nullptr;
  /// The entries of an integer list, the value of an index, or null.
  Attribute constant = nullptr;
};

using Facts = SmallVector<Fact, 4>;

/// Facts that say no more than `types`.
Facts getDeclaredFacts(TypeRange types);

SmallVector<Type> getTypes(ArrayRef<Fact> facts);

/// `declared` with the rank of `known`, but none of its sizes.
Type addRank(Type declared, Type known);

/// `declared` with the shape of `known`, whatever its element type; null if
/// they conflict. A type that is no tensor stays as it is.
Type addShape(Type declared, Type known);

} // namespace mlir::nsa::inference

#endif // LIB_DIALECT_NSA_ANALYSIS_FACT_H
