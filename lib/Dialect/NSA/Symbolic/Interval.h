//===- Interval.h - Ranges of integers --------------------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_SYMBOLIC_INTERVAL_H
#define LIB_DIALECT_NSA_SYMBOLIC_INTERVAL_H

#include "llvm/ADT/DynamicAPInt.h"

#include <optional>

namespace mlir::nsa::sizes {

/// Formulas are mathematics: nothing in them wraps.
using Integer = llvm::DynamicAPInt;

/// `%` would trap on the lowest 64-bit integer and -1.
inline bool isMultiple(const Integer &value, const Integer &factor) {
  return value % llvm::abs(factor) == 0;
}

/// Both ends are inclusive, and an absent one is infinite.
struct Interval {
  static Interval point(const Integer &value) { return {value, value}; }
  static Interval atLeast(const Integer &low) { return {low, std::nullopt}; }
  static Interval atMost(const Integer &high) { return {std::nullopt, high}; }
  static Interval between(int64_t low, int64_t high) {
    return {Integer(low), Integer(high)};
  }

  bool isAtLeast(int64_t value) const { return low && *low >= value; }
  bool isAtMost(int64_t value) const { return high && *high <= value; }
  bool isEmpty() const { return low && high && *low > *high; }
  bool isPoint() const { return low && low == high; }
  bool operator==(const Interval &other) const {
    return low == other.low && high == other.high;
  }

  Interval operator+(const Interval &other) const;
  Interval operator*(const Interval &other) const;
  Interval scale(const Integer &factor) const;
  /// The integers whose product with `factor` lies in this interval.
  Interval unscale(const Integer &factor) const;
  Interval floorDiv(const Interval &divisor) const;
  Interval min(const Interval &other) const;
  Interval max(const Interval &other) const;
  Interval intersect(const Interval &other) const;
  Interval unite(const Interval &other) const;

  std::optional<Integer> low, high;
};

} // namespace mlir::nsa::sizes

#endif // LIB_DIALECT_NSA_SYMBOLIC_INTERVAL_H
