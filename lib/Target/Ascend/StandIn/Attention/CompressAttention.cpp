//===- CompressAttention.cpp - NsaCompressAttention -----------------------===//

#include "Target/Ascend/StandIn/Attention/BlockChoice.h"
#include "Target/Ascend/StandIn/Attention/Softmax.h"
#include "aclnnop/aclnn_nsa_compress_attention.h"

#include <algorithm>
#include <cmath>

using namespace nsa_stand_in;

BlockChoice::BlockChoice(int64_t blockSize, int64_t stride, int64_t selectSize,
                         int64_t count, int64_t maxSize)
    : count(count) {
  expectTiling(isMultipleOf16(selectSize, maxSize) &&
                   isMultipleOf16(blockSize, selectSize) &&
                   isMultipleOf16(stride, std::min<int64_t>(blockSize, 64)) &&
                   selectSize % stride == 0,
               "the block sizes and the stride are out of range, or are not "
               "multiples of 16");
  expectTiling(count >= 1, "no block is selected");
  windowStrides = blockSize / stride;
  blockStrides = selectSize / stride;
}

void BlockChoice::choose(const std::vector<float> &shares, int64_t blocks,
                         const std::function<bool(int64_t)> &isForced,
                         Sizes &choice) const {
  std::vector<std::pair<float, int64_t>> ranking;
  for (int64_t block = 0; block < blocks; ++block) {
    // These windows are one later than those that overlap the block.
    float score = 0;
    for (int64_t m = 0; m < blockStrides; ++m)
      for (int64_t n = 0; n < windowStrides; ++n)
        if (size_t window = blockStrides * (block + 1) - m - n;
            window < shares.size())
          score += shares[window];
    // The sorting unit ranks a NaN highest, and keeps ties in order.
    ranking.emplace_back(isForced(block)     ? -FLT_MAX
                         : std::isnan(score) ? -INFINITY
                                             : -score,
                         block);
  }
  std::sort(ranking.begin(), ranking.end());
  for (int64_t i = 0; i < count; ++i)
    choice.push_back(ranking[i].second);
}

/// The kernel takes the pitch of a mask from the lengths, not from its shape.
static std::optional<View> readMask(Plan &plan, const aclTensor *mask,
                                    int64_t rows, int64_t columns) {
  if (!mask)
    return std::nullopt;
  View view = plan.read(mask, kMasks);
  expectValid(view.rank() == 2 && view.sizes[0] >= rows &&
                  view.sizes[1] == columns,
              "a mask does not match the longest sequence");
  return view;
}

static std::vector<char> loadRow(const std::optional<View> &mask, int64_t row,
                                 int64_t columns) {
  return mask ? mask->slice(0, row, 1).slice(1, 0, columns).load<char>()
              : std::vector<char>(columns);
}

NSA_DEFINE_OPERATOR(
    aclnnNsaCompressAttention, const aclTensor *query, const aclTensor *key,
    const aclTensor *value, const aclTensor *attenMaskOptional,
    const aclTensor *topkMaskOptional, const aclIntArray *actualSeqQLenOptional,
    const aclIntArray *actualCmpSeqKvLenOptional,
    const aclIntArray *actualSelSeqKvLenOptional, double scaleValue,
    int64_t headNum, char *inputLayout, int64_t sparseMode,
    int64_t compressBlockSize, int64_t compressStride, int64_t selectBlockSize,
    int64_t selectBlockCount, const aclTensor *softmaxMaxOut,
    const aclTensor *softmaxSumOut, const aclTensor *attentionOutOut,
    const aclTensor *topkIndicesOut) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    expectPresent({query, key, value, inputLayout, softmaxMaxOut, softmaxSumOut,
                   attentionOutOut, topkIndicesOut},
                  ACLNN_ERR_INNER_NULLPTR);
    expectTND(inputLayout);
    Operands operands(plan, plan.read(query, kHalves), plan.read(key),
                      plan.read(value), headNum, scaleValue);
    Batch batch(plan, operands, actualSeqQLenOptional,
                actualCmpSeqKvLenOptional, 4096);
    // The tiling reads the sizes through a char, which is signed on x86.
    BlockChoice rule(compressBlockSize, compressStride, selectBlockSize,
                     selectBlockCount, INT8_MAX);
    expectTiling(operands.headSize <= 768, "the head size is above 768");
    expectTiling(rule.count <= 32 &&
                     rule.count <= ceilDiv(batch.minKeys, rule.blockStrides),
                 "more than 32 blocks are selected, or than a sequence has");

    // CANN checks none of the following, and would misbehave.
    int64_t maxBlocks = ceilDiv(batch.maxKeys, rule.blockStrides);
    expectValid(64 % operands.groupSize == 0,
                "the heads of a group do not divide 64");
    expectValid(batch.maxKeys <= 14000, "a sequence has over 14000 keys");
    expectValid(maxBlocks <= alignUp(batch.maxKeys, 16) / rule.blockStrides,
                "the cores' buffers of scores would overlap");
    auto hidden =
        readMask(plan, attenMaskOptional, batch.maxQueries, batch.maxKeys);
    auto forced = readMask(plan, topkMaskOptional, batch.maxQueries, maxBlocks);

    View out = operands.writeRows(plan, attentionOutOut);
    View max = operands.writeStatistic(plan, softmaxMaxOut);
    View sum = operands.writeStatistic(plan, softmaxSumOut);
    View topk = plan.write(topkIndicesOut, typeSet(ACL_INT32));
    expectValid(topk.sizes ==
                    operands.getResultShape({operands.keyHeads, rule.count}),
                "the indices are not [T, N2, count]");
    // The wrapper transposes the queries and the results.
    plan.workspaceSize +=
        kSystemWorkspace + operands.q.countBytes() + out.countBytes();

    plan.kernel = [=] {
      ForwardPass pass(operands, {Ties::ToEven});
      Sizes choice;
      for (const Sequence &sequence : batch.sequences) {
        int64_t blocks = ceilDiv(sequence.keys, rule.blockStrides);
        for (int64_t t = 0; t < sequence.queries; ++t) {
          Keys keys;
          int64_t row = sequence.firstKey;
          for (char isHidden : loadRow(hidden, t, sequence.keys))
            keys.push_back({row++, isHidden != 0});
          std::vector<char> isForced = loadRow(forced, t, blocks);
          auto place = [&](int64_t head) {
            return batch.getSlabPlace(sequence, t, head);
          };
          for (int64_t group = 0; group < operands.keyHeads; ++group)
            rule.choose(
                pass.attend(sequence.firstQuery + t, group, keys, place),
                blocks, [&](int64_t block) { return isForced[block]; }, choice);
        }
      }
      pass.store(out, max, sum);
      topk.store(choice);
    };
  });
}
