//===- AttentionLimits.h - The limits of the attention kernels --*- C++ -*-===//
//
// These hold of a kernel's batch, which may be larger than the op's.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_CONVERSION_NSATOASCEND_ATTENTION_ATTENTIONLIMITS_H
#define LIB_CONVERSION_NSATOASCEND_ATTENTION_ATTENTIONLIMITS_H

#include <cstdint>

namespace mlir::nsa {

/// The most keys of one sequence that NsaCompressAttention's buffers hold.
inline constexpr int64_t kMaxCompressedKeys = 14000;

inline constexpr int64_t kMaxFlashSequences = 2048, kMaxFlashQueries = 1 << 20;

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOASCEND_ATTENTION_ATTENTIONLIMITS_H
