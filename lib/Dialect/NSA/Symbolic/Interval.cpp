//===- Interval.cpp - Ranges of integers ----------------------------------===//

#include "Dialect/NSA/Symbolic/Interval.h"

#include <algorithm>

using namespace mlir::nsa::sizes;

using End = std::optional<Integer>;

/// The lesser or greater of two ends. `keepsFinite` says which wins if one is
/// infinite.
static End pickEnd(const End &a, const End &b, bool isLesser,
                   bool keepsFinite) {
  if (a && b)
    return (*a < *b) == isLesser ? a : b;
  if (keepsFinite)
    return a ? a : b;
  return std::nullopt;
}

Interval Interval::operator+(const Interval &other) const {
  return {low && other.low ? End(*low + *other.low) : End(),
          high && other.high ? End(*high + *other.high) : End()};
}

Interval Interval::scale(const Integer &factor) const {
  if (factor == 0)
    return point(factor);
  End first = low ? End(*low * factor) : End();
  End last = high ? End(*high * factor) : End();
  return factor > 0 ? Interval{first, last} : Interval{last, first};
}

Interval Interval::unscale(const Integer &factor) const {
  if (factor < 0)
    return scale(Integer(-1)).unscale(-factor);
  return {low ? End(llvm::ceilDiv(*low, factor)) : End(),
          high ? End(llvm::floorDiv(*high, factor)) : End()};
}

Interval Interval::operator*(const Interval &other) const {
  if (other.low && other.high)
    return scale(*other.low).unite(scale(*other.high));
  if (low && high)
    return other * *this;
  if (isAtLeast(0) && other.isAtLeast(0))
    return atLeast(*low * *other.low);
  return {};
}

Interval Interval::floorDiv(const Interval &divisor) const {
  if (!divisor.isAtLeast(0) || divisor.isAtMost(0))
    return {};
  auto by = [&](const Integer &value) -> Interval {
    return {low ? End(llvm::floorDiv(*low, value)) : End(),
            high ? End(llvm::floorDiv(*high, value)) : End()};
  };
  return by(std::max(*divisor.low, Integer(1)))
      .unite(divisor.high ? by(*divisor.high)
                          : between(isAtLeast(0) ? 0 : -1, 0));
}

Interval Interval::min(const Interval &other) const {
  return {pickEnd(low, other.low, true, false),
          pickEnd(high, other.high, true, true)};
}

Interval Interval::max(const Interval &other) const {
  return {pickEnd(low, other.low, false, true),
          pickEnd(high, other.high, false, false)};
}

Interval Interval::intersect(const Interval &other) const {
  return {max(other).low, min(other).high};
}

Interval Interval::unite(const Interval &other) const {
  return {min(other).low, max(other).high};
}
