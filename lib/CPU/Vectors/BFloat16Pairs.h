//===- BFloat16Pairs.h - bf16 vectors without shuffles ----------*- C++ -*-===//
//
// A 32-bit word holds two bf16 values, each of which a shift or a mask turns
// into an f32. That is half the work of widening them in order, but it permutes
// the lanes: the even ones come first, then the odd ones. A loop that reads and
// writes nothing but bf16 does not notice.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_CPU_VECTORS_BFLOAT16PAIRS_H
#define LIB_CPU_VECTORS_BFLOAT16PAIRS_H

#include "mlir/IR/Builders.h"

namespace mlir::nsa {

/// Extends a bf16 vector to f32, with the even lanes first.
Value extendPairs(ImplicitLocOpBuilder &b, Value vector);

/// Rounds such an f32 vector to nearest even, back into the order of memory. A
/// NaN must be quiet, as the result of any arithmetic is.
Value truncatePairs(ImplicitLocOpBuilder &b, Value vector);

} // namespace mlir::nsa

#endif // LIB_CPU_VECTORS_BFLOAT16PAIRS_H
