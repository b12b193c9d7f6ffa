//===- AttentionLimits.cpp - The limits of the attention kernels ----------===//

#include "Conversion/NSAToAscend/Attention/AttentionLimits.h"

#include "Conversion/NSAToAscend/ChipLimits.h"
#include "Dialect/NSA/Shape/Attention.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nsa;

using Limits = SmallVector<Limit, 0>;

/// Dimension `Dim` of an operand, counted from the back if it is negative. It
/// is 1 for an operand that is absent.
template <OpOperand *AttentionView::*Operand, int Dim>
static Size measureAttention(ShapeEvaluator &evaluator, Operation *op) {
  OpOperand *operand =
      TypeSwitch<Operation *, OpOperand *>(op)
          .Case<CompressAttentionOp, CompressAttentionGradOp,
                SelectedAttentionOp, SelectedAttentionGradOp, WindowAttentionOp,
                WindowAttentionGradOp>([&](auto attention) {
            return AttentionView(attention, evaluator).*Operand;
          });
  if (!operand)
    return 1;
  // The rule has renumbered the operands, as some may be absent.
  std::optional<Shape> shape = evaluator.getShapeIfRanked(
      {operand->getOperandNumber(), "operand",
       cast<TensorType>(operand->get().getType()), nullptr},
      /*minRank=*/Dim < 0 ? -Dim : Dim + 1);
  return !shape ? Size() : Dim < 0 ? shape->end()[Dim] : shape->begin()[Dim];
}

static Size measureGroup(ShapeEvaluator &evaluator, Operation *op) {
  Size keyHeads = measureAttention<&AttentionView::k, -2>(evaluator, op);
  Size heads = measureAttention<&AttentionView::q, 1>(evaluator, op);
  return evaluator.max(evaluator.div(heads, evaluator.max(keyHeads, 1)), 1);
}

static constexpr Quantity kSelectSize{"'select_size'"},
    kSelectCount{"'select_count'"};
static constexpr Quantity kQueryRows{"the rows of 'q'",
                                     measureAttention<&AttentionView::q, 0>};
static constexpr Quantity kQueryHeads{"the heads of 'q'",
                                      measureAttention<&AttentionView::q, 1>};
static constexpr Quantity kKeySize{"the head size of 'q'",
                                   measureAttention<&AttentionView::q, 2>};
static constexpr Quantity kValueSize{"the head size of 'v'",
                                     measureAttention<&AttentionView::v, -1>};
static constexpr Quantity kGroup{"the query heads of one key head",
                                 measureGroup};
static constexpr Quantity kSequences{"the entries of 'lens'",
                                     measureAttention<&AttentionView::lens, 0>};
static constexpr Quantity kListed{"the last size of 'blocks'",
                                  measureAttention<&AttentionView::blocks, 2>};

/// Both head sizes are whole copies of 32 bytes, and `v`'s is not the larger.
static Limits withHeadSizes(int64_t largest,
                            std::initializer_list<Limit> others) {
  Limits limits = {{kKeySize, Limit::MultipleOf, 16},
                   {kKeySize, Limit::AtMost, largest},
                   {kValueSize, Limit::MultipleOf, 16},
                   {kValueSize, Limit::AtLeast, 16},
                   {kValueSize, Limit::AtMost, kKeySize}};
  limits.append(others);
  return limits;
}

static Limits getFlashLimits(int64_t largestHeadSize) {
  return withHeadSizes(largestHeadSize,
                       {{kQueryHeads, Limit::AtMost, 256},
                        {kQueryRows, Limit::AtMost, kMaxFlashQueries},
                        {kSequences, Limit::AtMost, kMaxFlashSequences}});
}

static AscendSupport onTrainingChips(Limits limits) {
  return {{kHalfTypes, kHalfTypes, "", ""}, std::move(limits)};
}

AscendSupport CompressAttentionOp::getAscendSupport() {
  static constexpr Quantity windows{
      "the rows of 'k', without 'lens',",
      [](ShapeEvaluator &evaluator, Operation *op) {
        return cast<CompressAttentionOp>(op).getLens()
                   ? 0
                   : measureAttention<&AttentionView::k, 0>(evaluator, op);
      }};
  return onTrainingChips(
      withHeadSizes(768, {{kStride, Limit::MultipleOf, 16},
                          {kStride, Limit::AtMost, 64},
                          {kBlockSize, Limit::MultipleOf, kStride},
                          {kBlockSize, Limit::AtMost, kSelectSize},
                          {kSelectSize, Limit::MultipleOf, kStride},
                          // The tiling reads it through a `char`.
                          {kSelectSize, Limit::AtMost, 112},
                          {kSelectCount, Limit::AtMost, 32},
                          {kQueryHeads, Limit::AtLeast, 1},
                          {kGroup, Limit::DivisorOf, 64},
                          {windows, Limit::AtMost, kMaxCompressedKeys},
                          {kSequences, Limit::AtMost, 4096}}));
}

AscendSupport CompressAttentionGradOp::getAscendSupport() {
  return onTrainingChips(getFlashLimits(512));
}

static Limits getSelectedLimits(int64_t largestHeadSize) {
  return withHeadSizes(largestHeadSize, {{kSelectSize, Limit::MultipleOf, 16},
                                         {kSelectSize, Limit::AtMost, 128},
                                         {kListed, Limit::AtMost, 32},
                                         {kGroup, Limit::AtMost, 32},
                                         {kSequences, Limit::AtMost, 1024}});
}

AscendSupport SelectedAttentionOp::getAscendSupport() {
  return onTrainingChips(getSelectedLimits(768));
}

AscendSupport SelectedAttentionGradOp::getAscendSupport() {
  static constexpr Quantity blockElements{
      "'select_size' times the head size of 'q'",
      [](ShapeEvaluator &evaluator, Operation *op) {
        return evaluator.mul(kSelectSize.measure(evaluator, op),
                             kKeySize.measure(evaluator, op));
      }};
  Limits limits = getSelectedLimits(512);
  limits.append({{blockElements, Limit::AtMost, 187 * 1024 / 4},
                 {kQueryHeads, Limit::AtMost, 256}});
  return onTrainingChips(limits);
}

AscendSupport WindowAttentionOp::getAscendSupport() {
  return onTrainingChips(getFlashLimits(768));
}

AscendSupport WindowAttentionGradOp::getAscendSupport() {
  return onTrainingChips(getFlashLimits(512));
}
