//===- Size.h - The values that shape rules compute with --------*- C++ -*-===//

#ifndef DIALECT_NSA_SHAPE_SIZE_H
#define DIALECT_NSA_SHAPE_SIZE_H

#include "mlir/IR/Value.h"

#include <optional>

namespace mlir::nsa {
namespace sizes {
struct Polynomial;
} // namespace sizes

/// The fact about an operand that a size comes from.
struct Origin {
  /// Values of `dim` that stand for the operand's elements, or its value if it
  /// is an index, and for its rank.
  static constexpr int kElements = -1, kRank = -2;

  unsigned operand;
  int dim;
  /// Whether the size is computed from that fact rather than equal to it.
  bool isDerived = false;
};

/// An integer that is known now, or computed by IR of type `index`, or given by
/// a formula, or unknown. A rule makes one from an integer and may read
/// `known`; the other members belong to the evaluator.
struct Size {
  Size() = default;
  Size(int64_t known) : known(known) {}
  Size(Value value);

  std::optional<int64_t> known;
  Value value;
  const sizes::Polynomial *formula = nullptr;
  std::optional<Origin> origin;
};

/// The same for a truth, whose IR has type `i1`.
struct Condition {
  Condition() = default;
  Condition(bool known) : known(known) {}
  Condition(Value value);

  bool isTrue() const { return known == true; }
  bool isFalse() const { return known == false; }

  std::optional<bool> known;
  Value value;
  const sizes::Polynomial *formula = nullptr;
};

using Shape = SmallVector<Size, 4>;

} // namespace mlir::nsa

#endif // DIALECT_NSA_SHAPE_SIZE_H
