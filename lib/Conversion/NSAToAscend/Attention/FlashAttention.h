//===- FlashAttention.h - The gradient that two branches share --*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOASCEND_ATTENTION_FLASHATTENTION_H
#define LIB_CONVERSION_NSATOASCEND_ATTENTION_FLASHATTENTION_H

#include "Conversion/NSAToAscend/Attention/KernelBatch.h"

namespace mlir::nsa {

/// Which keys FlashAttention hides, in the terms of its arguments.
struct FlashMask {
  /// `hidden` is [most queries, most keys], for all sequences.
  static FlashMask full(const DeviceView &hidden) {
    return {hidden, INT32_MAX, INT32_MAX, 1};
  }
  /// A query sees the last `window` keys up to its own.
  static FlashMask band(HostCodeBuilder &host, int64_t window) {
    return {getCausalMask(host), std::min<int64_t>(window - 1, INT32_MAX), 0,
            4};
  }

  DeviceView mask;
  int64_t preTokens, nextTokens, sparseMode;
};

/// Queues FlashAttention's gradient. `hasKeys` is as for
/// `KernelBatch::getStatistics`.
void launchFlashGradient(const AttentionProblem &problem,
                         const KernelBatch &batch,
                         const KernelGradient &tensors, const FlashMask &mask,
                         const DeviceView &hasKeys = {});

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOASCEND_ATTENTION_FLASHATTENTION_H
