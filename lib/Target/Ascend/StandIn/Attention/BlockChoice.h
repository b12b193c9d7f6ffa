//===- BlockChoice.h - How compressed attention ranks blocks ----*- C++ -*-===//

#ifndef LIB_TARGET_ASCEND_STANDIN_ATTENTION_BLOCKCHOICE_H
#define LIB_TARGET_ASCEND_STANDIN_ATTENTION_BLOCKCHOICE_H

#include "Target/Ascend/StandIn/Attention/Operands.h"

namespace nsa_stand_in {

struct BlockChoice {
  /// Checks the rules of both operators. No size may exceed `maxSize`.
  BlockChoice(int64_t blockSize, int64_t stride, int64_t selectSize,
              int64_t count, int64_t maxSize);

  /// Appends the best of `blocks` blocks to `choice`, best first, given the
  /// probability of each window.
  void choose(const std::vector<float> &shares, int64_t blocks,
              const std::function<bool(int64_t)> &isForced,
              Sizes &choice) const;

  /// The strides in a window, and in a selection block.
  int64_t windowStrides, blockStrides, count;
};

} // namespace nsa_stand_in

#endif // LIB_TARGET_ASCEND_STANDIN_ATTENTION_BLOCKCHOICE_H
