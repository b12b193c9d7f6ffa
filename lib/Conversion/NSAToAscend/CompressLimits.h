//===- CompressLimits.h - The limits of the compress kernels ----*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOASCEND_COMPRESSLIMITS_H
#define LIB_CONVERSION_NSATOASCEND_COMPRESSLIMITS_H
#include <cstdint>

namespace mlir::nsa {

/// The compress kernels address tokens with 32-bit offsets.
inline constexpr int64_t kMaxCompressElements = (int64_t{1} << 32) - 1;

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOASCEND_COMPRESSLIMITS_H
