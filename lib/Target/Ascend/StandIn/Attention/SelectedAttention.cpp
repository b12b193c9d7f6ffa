//===- SelectedAttention.cpp - NsaSelectedAttention and its gradient ------===//

#include "Target/Ascend/StandIn/Attention/Softmax.h"
#include "aclnnop/aclnn_nsa_selected_attention.h"
#include "aclnnop/aclnn_nsa_selected_attention_grad.h"

using namespace nsa_stand_in;

namespace {
/// The lists of blocks that both operators take.
struct Selection {
  Selection(Plan &plan, const Operands &operands, const aclTensor *topk,
            int64_t size, int64_t count, int64_t sparseMode)
      : indices(plan.read(topk, typeSet(ACL_INT32))), size(size), count(count) {
    expectTiling(isMultipleOf16(size, 128) && count >= 1 && count <= 32,
                 "the size or the count of the blocks is out of range");
    expectTiling(sparseMode == 0 || sparseMode == 2,
                 "the sparse mode is neither 0 nor 2");
    expectTiling(indices.sizes ==
                     operands.getResultShape({operands.keyHeads, count}),
                 "the indices are not [T, N2, count]");
    // The kernels copy whole units of 32 bytes.
    expectValid(isMultipleOf16(operands.headSize, 768) &&
                    operands.valueSize % 16 == 0,
                "a head size is above 768, or is not a multiple of 16");
    expectValid(operands.groupSize <= 32, "a group has over 32 heads");
  }

  using Visitor = std::function<void(int64_t query, int64_t t, int64_t group,
                                     const int64_t *blocks, Keys &keys)>;
  /// Visits each list with the tokens of all its blocks, of which none is
  /// masked. Nothing keeps a block inside its sequence, not even -1.
  void forEachList(const Batch &batch, const Visitor &visit) const {
    Sizes lists = indices.load<int64_t>();
    const int64_t *blocks = lists.data();
    for (const Sequence &sequence : batch.sequences) {
      for (int64_t t = 0; t < sequence.queries; ++t) {
        for (int64_t group = 0; group < indices.sizes[1]; ++group) {
          Keys keys;
          for (int64_t slot = 0; slot < count; ++slot)
            for (int64_t i = 0; i < size; ++i)
              keys.push_back(
                  {sequence.firstKey + blocks[slot] * size + i, false});
          visit(sequence.firstQuery + t, t, group, blocks, keys);
          blocks += count;
        }
      }
    }
  }

  View indices;
  int64_t size, count;
};
} // namespace

/// Unlike the other training operators, these keep statistics as [T, N1].
static StatisticPlace placeByToken(const Operands &operands, int64_t query) {
  return
      [first = query * operands.heads](int64_t head) { return first + head; };
}

NSA_DEFINE_OPERATOR(aclnnNsaSelectedAttention, const aclTensor *query,
                    const aclTensor *key, const aclTensor *value,
                    const aclTensor *topkIndices,
                    const aclTensor *attenMaskOptional,
                    const aclIntArray *actualSeqQLenOptional,
                    const aclIntArray *actualSeqKvLenOptional,
                    double scaleValue, int64_t headNum, char *inputLayout,
                    int64_t sparseMode, int64_t selectedBlockSize,
                    int64_t selectedBlockCount, const aclTensor *softmaxMaxOut,
                    const aclTensor *softmaxSumOut,
                    const aclTensor *attentionOut) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    expectPresent({query, key, value, topkIndices, inputLayout, softmaxMaxOut,
                   softmaxSumOut, attentionOut},
                  ACLNN_ERR_INNER_NULLPTR);
    expectTND(inputLayout);
    Operands operands(plan, plan.read(query, kHalves), plan.read(key),
                      plan.read(value), headNum, scaleValue);
    Batch batch(plan, operands, actualSeqQLenOptional, actualSeqKvLenOptional,
                1024);
    Selection selection(plan, operands, topkIndices, selectedBlockSize,
                        selectedBlockCount, sparseMode);
    // The kernel never reads the mask, but is not causal without one.
    bool isCausal = attenMaskOptional && sparseMode == 2;
    expectTiling(!attenMaskOptional ||
                     plan.read(attenMaskOptional, kMasks).rank() == 2,
                 "the mask's rank is not 2");
    View out = operands.writeRows(plan, attentionOut);
    View max = operands.writeStatistic(plan, softmaxMaxOut);
    View sum = operands.writeStatistic(plan, softmaxSumOut);
    plan.workspaceSize += kSystemWorkspace;

    plan.kernel = [=] {
      // The mask comes before the scale, and so does not survive a scale of 0.
      ForwardPass pass(operands, {Ties::AwayFromZero, /*dividesLast=*/false,
                                  -FLT_MAX * operands.scale});
      expectData(!isCausal || operands.scale > 1e-30F,
                 "the scale is not positive, and would undo the mask");
      selection.forEachList(batch, [&](int64_t query, int64_t t, int64_t group,
                                       const int64_t *blocks, Keys &keys) {
        int64_t size = selection.size;
        for (int64_t i = 0; isCausal && i < selection.count * size; ++i)
          keys[i].isMasked =
              blocks[i / size] < 0 || blocks[i / size] * size + i % size > t;
        pass.attend(query, group, keys, placeByToken(operands, query));
      });
      pass.store(out, max, sum);
    };
  });
}

/// The causal mask of the gradient's kernel for 16 blocks of 64, which takes
/// them 8 at a time. It is that of the forward pass only if early queries list
/// blocks 0 to 15 in order, and later ones no block of the future.
static void maskHalf(const int64_t *blocks, int64_t t, Key *keys) {
  int64_t begin = 0, end = t < 512 ? 512 : 0;
  for (int64_t slot = 0; slot < 8; ++slot) {
    if (blocks[slot] != t / 64)
      continue;
    begin = 64 * slot + t % 64 + 1;
    end = t + 1 < 1024 ? 512 : 64 * (slot + 1);
  }
  for (int64_t i = begin; i < end; ++i)
    keys[i].isMasked = true;
}

NSA_DEFINE_OPERATOR(aclnnNsaSelectedAttentionGrad, const aclTensor *query,
                    const aclTensor *key, const aclTensor *value,
                    const aclTensor *attentionOut,
                    const aclTensor *attentionOutGrad,
                    const aclTensor *softmaxMax, const aclTensor *softmaxSum,
                    const aclTensor *topkIndices,
                    const aclIntArray *actualSeqQLenOptional,
                    const aclIntArray *actualSeqKvLenOptional,
                    const aclTensor *attenMaskOptional, double scaleValue,
                    int64_t selectedBlockSize, int64_t selectedBlockCount,
                    int64_t headNum, char *inputLayout, int64_t sparseMode,
                    const aclTensor *dqOut, const aclTensor *dkOut,
                    const aclTensor *dvOut) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    Operands operands(plan, plan.read(query, kHalves), plan.read(key),
                      plan.read(value), headNum, scaleValue);
    GradientOperands tensors(plan, operands, attentionOutGrad, attentionOut,
                             softmaxMax, softmaxSum, dqOut, dkOut, dvOut);
    expectTND(inputLayout, ACLNN_ERR_INNER_NULLPTR);
    Batch batch(plan, operands, actualSeqQLenOptional, actualSeqKvLenOptional,
                1024);
    Selection selection(plan, operands, topkIndices, selectedBlockSize,
                        selectedBlockCount, sparseMode);
    bool hasOwnKernel = selection.count == 16 && selection.size == 64 &&
                        operands.groupSize <= 16 && operands.headSize <= 192 &&
                        operands.valueSize <= 128;
    for (const Sequence &sequence : batch.sequences)
      expectTiling(hasOwnKernel || sequence.queries > 0, "a sequence is empty");

    // CANN checks none of the following, and would misbehave.
    expectValid(hasOwnKernel || sparseMode == 0,
                "the causal mask is right only for 16 blocks of 64, groups of "
                "up to 16 heads, and head sizes of up to 192 and 128");
    expectValid(4 * selection.size * operands.headSize <= 187 << 10,
                "a block of gradients exceeds the unified buffer");
    expectValid(batch.usesAllKeys, "some keys belong to no sequence");
    plan.workspaceSize += 2 * kSystemWorkspace;

    plan.kernel = [=] {
      BackwardPass pass(operands, tensors, Ties::AwayFromZero);
      selection.forEachList(batch, [&](int64_t query, int64_t t, int64_t group,
                                       const int64_t *blocks, Keys &keys) {
        for (int64_t slot = 0; sparseMode == 2 && slot < 16; slot += 8)
          maskHalf(blocks + slot, t, &keys[64 * slot]);
        pass.attend(query, group, keys, placeByToken(operands, query));
      });
      pass.store();
    };
  });
}
