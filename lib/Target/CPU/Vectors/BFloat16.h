//===- BFloat16.h - bf16 vectors in few instructions ------------*- C++ -*-===//
//
// A 32-bit word holds two bf16 values, each of which a shift or a mask turns
// into an f32. That is half the work of widening them in order, but it permutes
// the lanes: the even ones come first, then the odd ones. A loop that reads and
// writes nothing but bf16 does not notice.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_TARGET_CPU_VECTORS_BFLOAT16_H
#define LIB_TARGET_CPU_VECTORS_BFLOAT16_H

#include "mlir/IR/Builders.h"

namespace mlir::nsa {

/// Extends a bf16 vector to f32, with the even lanes first.
Value extendPairs(ImplicitLocOpBuilder &b, Value vector);

/// The lower half of each i32 lane as a bf16. The even lanes come first, and go
/// back into the order of memory.
Value truncatePairs(ImplicitLocOpBuilder &b, Value words);

/// Rounds an f32 vector to nearest even. A NaN must be quiet, as the result of
/// any arithmetic is. If it `isPaired`, it goes back into the order of memory.
Value roundToBFloat16(ImplicitLocOpBuilder &b, Value vector, bool isPaired);

/// The same by AVX512-BF16, which flushes subnormal values to zero. The vector
/// has 16 lanes in order, or a multiple of 32 in pairs.
Value convertToBFloat16(ImplicitLocOpBuilder &b, Value vector);

/// `sums` plus, in each lane, the two products of the bf16 pairs that the i32
/// vectors hold. It needs AVX512-BF16 too.
Value addPairProducts(ImplicitLocOpBuilder &b, Value lhs, Value rhs,
                      Value sums);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_VECTORS_BFLOAT16_H
