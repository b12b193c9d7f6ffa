//===- ChipLimits.h - What each chip can run --------------------*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOASCEND_CHIPLIMITS_H
#define LIB_CONVERSION_NSATOASCEND_CHIPLIMITS_H

#include "Dialect/NSA/Shape/ShapeEvaluator.h"

namespace mlir::nsa {

/// The compress kernels address tokens with 32-bit offsets.
inline constexpr int64_t kMaxCompressElements = (int64_t{1} << 32) - 1;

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
