//===- FlashAttention.cpp - Flash attention on ragged batches -------------===//

#include "Target/Ascend/StandIn/Attention/Softmax.h"
#include "aclnnop/aclnn_flash_attention_score.h"
#include "aclnnop/aclnn_flash_attention_score_grad.h"

#include <algorithm>

using namespace nsa_stand_in;

namespace {
enum SparseMode { Default, WholeMask, TopLeftCausal, BottomRightCausal, Band };

/// Which keys a query sees.
class Sparsity {
public:
  Sparsity(Plan &plan, const Batch &batch, const aclTensor *maskOptional,
           int64_t mode, int64_t before, int64_t after);

  using Visitor = std::function<void(int64_t query, int64_t group, const Keys &,
                                     const StatisticPlace &)>;
  void forEachRow(const Batch &batch, int64_t groups,
                  const Visitor &visit) const;

private:
  /// The modes that are causal or banded cut their tiles' masks out of this.
  static constexpr int64_t kTriangleSize = 2048;
  void expectTriangle() const;
  Keys getKeys(const Sequence &sequence, int64_t t) const;

  /// Without one, every query sees every key, whatever the mode.
  std::optional<View> mask;
  int64_t mode, before, after;
};
} // namespace

Sparsity::Sparsity(Plan &plan, const Batch &batch,
                   const aclTensor *maskOptional, int64_t mode, int64_t before,
                   int64_t after)
    : mode(mode),
      before(mode == Band ? std::min<int64_t>(before, INT32_MAX) : INT32_MAX),
      after(mode == Band ? std::min<int64_t>(after, INT32_MAX) : 0) {
  expectValid(mode >= Default && mode <= Band,
              "the stand-in knows only sparse modes 0 to 4");
  if (!maskOptional)
    return;
  mask = plan.read(maskOptional, kMasks);
  expectTiling(mask->sizes == (mode <= WholeMask
                                   ? Sizes{batch.maxQueries, batch.maxKeys}
                                   : Sizes{kTriangleSize, kTriangleSize}),
               "the mask has the wrong shape for the sparse mode");
  expectValid(mode != Default ||
                  (before >= batch.maxQueries && after >= batch.maxKeys),
              "the stand-in takes no band in sparse mode 0");
  expectTiling(this->before >= 0 && this->after >= -this->before,
               "the band is empty");
  for (const Sequence &sequence : batch.sequences)
    expectTiling(mode < BottomRightCausal || sequence.queries == 0 ||
                     sequence.queries - this->after <= sequence.keys,
                 "a query lies before the first key");
}

void Sparsity::expectTriangle() const {
  Cursor cursor(*mask);
  bool isTriangle = true;
  for (int64_t row = 0; row < kTriangleSize; ++row)
    for (int64_t column = 0; column < kTriangleSize; ++column)
      isTriangle &= *cursor.next() == (column > row);
  expectData(isTriangle, "the mask is not true just above its diagonal");
}

Keys Sparsity::getKeys(const Sequence &sequence, int64_t t) const {
  Keys keys;
  if (mask && mode <= WholeMask) {
    Cursor row(mask->slice(0, t, 1));
    for (int64_t key = 0; key < sequence.keys; ++key)
      keys.push_back({sequence.firstKey + key, *row.next() != 0});
    return keys;
  }
  int64_t begin = 0, end = sequence.keys;
  if (mask) {
    if (mode != TopLeftCausal)
      t += sequence.keys - sequence.queries;
    begin = std::max(begin, t - before);
    end = std::min(end, t + after + 1);
  }
  for (int64_t key = begin; key < end; ++key)
    keys.push_back({sequence.firstKey + key, false});
  return keys;
}

void Sparsity::forEachRow(const Batch &batch, int64_t groups,
                          const Visitor &visit) const {
  if (mask && mode > WholeMask)
    expectTriangle();
  for (const Sequence &sequence : batch.sequences) {
    for (int64_t t = 0; t < sequence.queries; ++t) {
      Keys keys = getKeys(sequence, t);
      for (int64_t group = 0; group < groups; ++group)
        visit(sequence.firstQuery + t, group, keys, [&](int64_t head) {
          return batch.getSlabPlace(sequence, t, head);
        });
    }
  }
}

static void expectPlainAttention(const Operands &operands, int64_t maxHeadSize,
                                 double keepProb,
                                 std::initializer_list<const void *> extras) {
  expectValid(operands.headSize <= maxHeadSize && operands.heads <= 256 &&
                  operands.tokens <= 1 << 20,
              "the head size, the heads or the tokens exceed their limit");
  expectValid(keepProb == 1 && std::none_of(extras.begin(), extras.end(),
                                            [](const void *x) { return x; }),
              "the stand-in has no bias, dropout, padding mask or prefix");
}

NSA_DEFINE_OPERATOR(
    aclnnFlashAttentionVarLenScore, const aclTensor *query,
    const aclTensor *key, const aclTensor *value,
    const aclTensor *realShiftOptional, const aclTensor *dropMaskOptional,
    const aclTensor *paddingMaskOptional, const aclTensor *attenMaskOptional,
    const aclIntArray *prefixOptional, const aclIntArray *actualSeqQLenOptional,
    const aclIntArray *actualSeqKvLenOptional, double scaleValue,
    double keepProb, int64_t preTokens, int64_t nextTokens, int64_t headNum,
    char *inputLayout, int64_t innerPrecise, int64_t sparseMode,
    const aclTensor *softmaxMaxOut, const aclTensor *softmaxSumOut,
    const aclTensor *softmaxOutOut, const aclTensor *attentionOutOut) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    Operands operands(plan, plan.read(query, kCoreFloats), plan.read(key),
                      plan.read(value), headNum, scaleValue);
    expectTND(inputLayout);
    expectPlainAttention(operands, 768, keepProb,
                         {realShiftOptional, dropMaskOptional,
                          paddingMaskOptional, prefixOptional});
    expectValid(innerPrecise == 0, "the stand-in takes only innerPrecise 0");
    Batch batch(plan, operands, actualSeqQLenOptional, actualSeqKvLenOptional,
                2048);
    Sparsity sparsity(plan, batch, attenMaskOptional, sparseMode, preTokens,
                      nextTokens);
    View out = operands.writeRows(plan, attentionOutOut);
    View max = operands.writeStatistic(plan, softmaxMaxOut);
    View sum = operands.writeStatistic(plan, softmaxSumOut);
    plan.workspaceSize += kSystemWorkspace;

    plan.kernel = [=] {
      ForwardPass pass(operands, {Ties::AwayFromZero, /*dividesLast=*/true});
      sparsity.forEachRow(batch, operands.keyHeads,
                          [&](const auto &...row) { pass.attend(row...); });
      pass.store(out, max, sum);
    };
  });
}

NSA_DEFINE_OPERATOR(
    aclnnFlashAttentionUnpaddingScoreGrad, const aclTensor *query,
    const aclTensor *keyIn, const aclTensor *value, const aclTensor *dy,
    const aclTensor *pseShiftOptional, const aclTensor *dropMaskOptional,
    const aclTensor *paddingMaskOptional, const aclTensor *attenMaskOptional,
    const aclTensor *softmaxMaxOptional, const aclTensor *softmaxSumOptional,
    const aclTensor *softmaxInOptional, const aclTensor *attentionInOptional,
    const aclIntArray *prefixOptional, const aclIntArray *actualSeqQLenOptional,
    const aclIntArray *actualSeqKvLenOptional, double scaleValue,
    double keepProb, int64_t preTokens, int64_t nextTokens, int64_t headNum,
    char *inputLayout, int64_t innerPrecise, int64_t sparseMode,
    const aclTensor *dqOut, const aclTensor *dkOut, const aclTensor *dvOut,
    const aclTensor *dpseOut) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    Operands operands(plan, plan.read(query, kCoreFloats), plan.read(keyIn),
                      plan.read(value), headNum, scaleValue);
    GradientOperands tensors(plan, operands, dy, attentionInOptional,
                             softmaxMaxOptional, softmaxSumOptional, dqOut,
                             dkOut, dvOut);
    expectTND(inputLayout);
    expectPlainAttention(operands, 512, keepProb,
                         {pseShiftOptional, dropMaskOptional,
                          paddingMaskOptional, prefixOptional});
    Batch batch(plan, operands, actualSeqQLenOptional, actualSeqKvLenOptional,
                2048);
    Sparsity sparsity(plan, batch, attenMaskOptional, sparseMode, preTokens,
                      nextTokens);
    expectTiling(!attenMaskOptional || sparseMode != Band ||
                     preTokens > -nextTokens,
                 "the band is only one key wide");
    plan.workspaceSize += kSystemWorkspace;

    plan.kernel = [=] {
      BackwardPass pass(operands, tensors, Ties::AwayFromZero);
      sparsity.forEachRow(batch, operands.keyHeads,
                          [&](const auto &...row) { pass.attend(row...); });
      pass.store();
    };
  });
}
