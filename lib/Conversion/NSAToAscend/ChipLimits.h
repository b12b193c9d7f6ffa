//===- ChipLimits.h - What each chip can run --------------------*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOASCEND_CHIPLIMITS_H
#define LIB_CONVERSION_NSATOASCEND_CHIPLIMITS_H

#include "Dialect/NSA/Shape/ShapeEvaluator.h"

namespace mlir::nsa {

/// A number that a limit is about. `evaluator` has run `op`.
struct Quantity {
  StringLiteral name;
  Size (*measure)(ShapeEvaluator &evaluator, Operation *op);
};

struct Limit {
  enum Relation : uint8_t { AtMost, MultipleOf };
  enum Severity : uint8_t { Enforced, Documented };

  int64_t getBound(Operation *op) const;
  /// Such as "at most 8".
  std::string describe() const;
  /// Such as "expected the rank to be at most 8, but found 9".
  std::string explain(Operation *op, const Twine &found) const;
  Condition holdsFor(ShapeEvaluator &evaluator, Operation *op,
                     const Size &found) const;

  Quantity quantity;
  Relation relation;
  int64_t bound;
  Severity severity;
  /// If not empty, this attribute of the op takes the place of `bound`.
  StringRef attribute = {};
};

/// Where CANN can run one op.
struct AscendSupport {
  StringRef getTypes(Chip chip) const {
    return types[llvm::to_underlying(chip)];
  }

  /// The element types on each of `kAllChips`, or "" where it has no kernel.
  StringRef types[std::size(kAllChips)];
  ArrayRef<Limit> limits;
};

inline constexpr StringLiteral kFloatTypes = "f16, bf16, f32";

Size getHighestRank(TypeRange types);

/// The chip of the module around `op`, or else the first that has a kernel for
/// it.
Chip getChipFor(ShapeRuleOpInterface op);

/// Reports each limit of `chip` that `op` is known to break. Fails if CANN
/// enforces one of them.
LogicalResult reportBrokenLimits(ShapeRuleOpInterface op, Chip chip,
                                 bool emitsWarnings);

/// Requires the limits that CANN enforces, of an `evaluator` that has run `op`.
void requireLimits(ShapeEvaluator &evaluator, ShapeRuleOpInterface op);

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOASCEND_CHIPLIMITS_H
