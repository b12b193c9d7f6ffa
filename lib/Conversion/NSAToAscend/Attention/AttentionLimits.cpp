//===- AttentionLimits.cpp - The limits of the attention kernels ----------===//

#include "Conversion/NSAToAscend/Attention/AttentionLimits.h"

#include "Conversion/NSAToAscend/ChipLimits.h"
#include "Dialect/NSA/Shape/Attention.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nsa;

using Limits = SmallVector<Limit, 0>;

/// Dimension `dim` of `operand`, counted from the back if it is negative.
static Size measureDim(ShapeEvaluator &evaluator, OpOperand *operand, int dim) {
  if (!operand)
    return 1;
  // The rule has renumbered the operands, as some may be absent.
  std::optional<Shape> shape = evaluator.getShapeIfRanked(
      {operand->getOperandNumber(), "operand",
       cast<TensorType>(operand->get().getType()), nullptr},
      /*minRank=*/dim < 0 ? -dim : dim + 1);
  return !shape ? Size() : dim < 0 ? shape->end()[dim] : (*shape)[dim];
}

template <OpOperand *AttentionView::*Operand, int Dim>
static Size measureAttention(ShapeEvaluator &evaluator, Operation *op) {
  OpOperand *operand =
      TypeSwitch<Operation *, OpOperand *>(op)
          .Case<CompressAttentionOp, CompressAttentionGradOp,
                SelectedAttentionOp, SelectedAttentionGradOp, WindowAttentionOp,
                WindowAttentionGradOp>([&](auto attention) {
            return AttentionView(attention, evaluator).*Operand;
          });
  return measureDim(evaluator, operand, Dim);
}

template <unsigned Operand, int Dim>
static Size measureOperand(ShapeEvaluator &evaluator, Operation *op) {
  return measureDim(evaluator, &op->getOpOperand(Operand), Dim);
}

static Size measureGroup(ShapeEvaluator &evaluator, Operation *op) {
  Size keyHeads = measureAttention<&AttentionView::k, -2>(evaluator, op);
  Size heads = measureAttention<&AttentionView::q, 1>(evaluator, op);
  return evaluator.max(evaluator.div(heads, evaluator.max(keyHeads, 1)), 1);
}

static constexpr Quantity kWindowSize{"'block_size'"},
    kWindowStride{"'stride'"}, kSelectSize{"'select_size'"},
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
                   : measureOperand<1, 0>(evaluator, op);
      }};
  return onTrainingChips(
      withHeadSizes(768, {{kWindowStride, Limit::MultipleOf, 16},
                          {kWindowStride, Limit::AtMost, 64},
                          {kWindowSize, Limit::MultipleOf, kWindowStride},
                          {kWindowSize, Limit::AtMost, kSelectSize},
                          {kSelectSize, Limit::MultipleOf, kWindowStride},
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

AscendSupport CompressWithCacheOp::getAscendSupport() {
  static constexpr Quantity heads{"the number of heads", measureOperand<0, 2>};
  static constexpr Quantity headSize{"the head size", measureOperand<0, 3>};
  static constexpr Quantity sequences{"the entries of 'lens'",
                                      measureOperand<4, 0>};
  static constexpr Quantity pageSize{"the page size", measureOperand<0, 1>};
  static constexpr Quantity elements{
      "the number of elements of 'cache'",
      [](ShapeEvaluator &evaluator, Operation *) {
        const std::optional<Shape> &shape = evaluator.getResults()[0].shape;
        return shape ? evaluator.product(*shape) : Size();
      }};
  static constexpr Quantity manyHeads{
      "the number of heads, if above 50,",
      [](ShapeEvaluator &evaluator, Operation *op) {
        Size count = heads.measure(evaluator, op);
        return evaluator.select(evaluator.atMost(count, 50), 0, count);
      }};
  return onTrainingChips({{kWindowSize, Limit::MultipleOf, 16},
                          {kWindowSize, Limit::AtMost, 64},
                          {kWindowStride, Limit::MultipleOf, 16},
                          {kWindowStride, Limit::AtMost, kWindowSize},
                          {heads, Limit::AtMost, 64},
                          {manyHeads, Limit::MultipleOf, 2},
                          {headSize, Limit::MultipleOf, 16},
                          {headSize, Limit::AtMost, 256},
                          {pageSize, Limit::MultipleOf, 8},
                          {elements, Limit::AtMost, UINT32_MAX},
                          {sequences, Limit::AtMost, 2048}});
}
