//===- ChipLimits.h - What each chip can run --------------------*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOASCEND_CHIPLIMITS_H
#define LIB_CONVERSION_NSATOASCEND_CHIPLIMITS_H

#include "Dialect/NSA/Shape/ShapeEvaluator.h"

#include <variant>

namespace mlir::nsa {

/// A number that a limit is about.
struct Quantity {
  /// `evaluator` has run `op`.
  Size measure(ShapeEvaluator &evaluator, Operation *op) const;

  StringRef name;
  /// If null, the quantity is the attribute that `name` quotes.
  Size (*compute)(ShapeEvaluator &evaluator, Operation *op) = nullptr;
};

struct Limit {
  enum Relation : uint8_t { AtLeast, AtMost, DivisorOf, MultipleOf };
  /// CANN refuses an op that breaks a binding limit, or computes it wrongly.
  enum Severity : uint8_t { Binding, Documented };

  /// Such as "at most 8".
  std::string describe() const;
  /// Requires the limit of an `evaluator` that has run `op`. `prefix` starts
  /// the message.
  void require(ShapeEvaluator &evaluator, Operation *op,
               const Twine &prefix) const;

  Quantity quantity;
  Relation relation;
  std::variant<int64_t, Quantity> bound;
  Severity severity = Binding;
};

/// Where CANN can run one op.
struct AscendSupport {
  StringRef getTypes(Chip chip) const {
    return types[llvm::to_underlying(chip)];
  }

  /// The element types on each of `kAllChips`, or "" where it has no kernel.
  StringRef types[std::size(kAllChips)];
  SmallVector<Limit, 0> limits;
};

inline constexpr StringLiteral kHalfTypes = "f16, bf16";
inline constexpr StringLiteral kFloatTypes = "f16, bf16, f32";

inline constexpr Quantity kBlockSize{"'block_size'"}, kStride{"'stride'"};

/// The highest rank that is known of the tensors that reach CANN.
Size measureRank(ShapeEvaluator &, Operation *op);
inline constexpr Quantity kRank{"the rank", measureRank};

/// The chip of the module around `op`, or else the first that has a kernel for
/// it.
Chip getChipFor(ShapeRuleOpInterface op);

/// Reports each limit of `chip` that `op` is known to break. Fails if one of
/// them is binding.
LogicalResult reportBrokenLimits(ShapeRuleOpInterface op, Chip chip,
                                 bool emitsWarnings);

/// Requires the binding limits, of an `evaluator` that has run `op`.
void requireLimits(ShapeEvaluator &evaluator, ShapeRuleOpInterface op);

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOASCEND_CHIPLIMITS_H
