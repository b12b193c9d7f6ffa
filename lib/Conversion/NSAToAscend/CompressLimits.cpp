//===- CompressLimits.cpp - The limits of the compress kernels ------------===//

#include "Conversion/NSAToAscend/CompressLimits.h"

#include "Conversion/NSAToAscend/ChipLimits.h"
#include "Dialect/NSA/Shape/Compress.h"

using namespace mlir;
using namespace mlir::nsa;

static Windowing getWindowing(Operation *op) {
  if (auto forward = dyn_cast<CompressOp>(op))
    return Windowing::of(forward);
  return Windowing::of(cast<CompressGradOp>(op));
}

static Size getBlockSize(ShapeEvaluator &, Operation *op) {
  return getWindowing(op).blockSize;
}

static Size getStride(ShapeEvaluator &, Operation *op) {
  return getWindowing(op).stride;
}

static Size getHeads(ShapeEvaluator &evaluator, Operation *) {
  return evaluator.getResults().front().shape->end()[-2];
}

static Size getHeadSize(ShapeEvaluator &evaluator, Operation *) {
  return evaluator.getResults().front().shape->back();
}

static Size getTokenElements(ShapeEvaluator &evaluator, Operation *op) {
  RuleOperand x = evaluator.getOperand(isa<CompressOp>(op) ? 0 : 1, "x");
  std::optional<Shape> shape = evaluator.getShapeIfRanked(x);
  return shape ? evaluator.product(*shape) : Size();
}

/// The least that NsaCompress's tiling keeps in a core's unified buffer, with
/// the heads spread over the 48 cores of the largest chips.
static Size getWorkingSet(ShapeEvaluator &evaluator, Operation *op) {
  // Far beyond any buffer, and small enough that nothing below overflows.
  constexpr int64_t cap = 1 << 18;
  Windowing windowing = getWindowing(op);
  int64_t block = std::min(windowing.blockSize, cap);
  int64_t stride = std::min(windowing.stride, block);
  int64_t partialSums = 2 * (block + stride - 1) / stride - 1;
  Size heads =
      evaluator.countGroups(evaluator.min(getHeads(evaluator, op), cap), 48);
  Size headSize = evaluator.min(getHeadSize(evaluator, op), cap);

  // A weight takes 38 bytes: as stored, in f32, and spread over 32 bytes.
  Size weights =
      evaluator.mul(evaluator.countGroups(heads, 16), block * 16 * 38);
  Size perHead =
      evaluator.add(evaluator.mul(headSize, 4 * partialSums + 12), 32 * block);
  return evaluator.add(weights, evaluator.mul(heads, perHead));
}

static constexpr Quantity kBlockSize{"'block_size'", getBlockSize};
static constexpr Quantity kStride{"'stride'", getStride};
static constexpr Quantity kHeads{"the number of heads", getHeads};
static constexpr Quantity kHeadSize{"the head size", getHeadSize};
static constexpr Quantity kTokenElements{"the number of elements of 'x'",
                                         getTokenElements};
static constexpr Quantity kWorkingSet{
    "the bytes that a core needs for 'block_size', heads and head size",
    getWorkingSet};

static constexpr Limit kCompressLimits[] = {
    {kBlockSize, Limit::MultipleOf, 16, Limit::Enforced},
    {kStride, Limit::MultipleOf, 16, Limit::Enforced},
    {kStride, Limit::AtMost, 0, Limit::Enforced, "block_size"},
    {kWorkingSet, Limit::AtMost, 192 << 10, Limit::Enforced},
    {kBlockSize, Limit::AtMost, 128, Limit::Documented},
    {kHeads, Limit::AtMost, 128, Limit::Documented},
    {kHeadSize, Limit::MultipleOf, 16, Limit::Documented},
    {kHeadSize, Limit::AtMost, 256, Limit::Documented},
    {kTokenElements, Limit::AtMost, kMaxCompressElements, Limit::Documented}};

static constexpr Limit kCompressGradLimits[] = {
    {kBlockSize, Limit::MultipleOf, 16, Limit::Enforced},
    {kStride, Limit::MultipleOf, 16, Limit::Enforced},
    {kStride, Limit::AtMost, 0, Limit::Enforced, "block_size"},
    {kHeadSize, Limit::MultipleOf, 16, Limit::Enforced},
    {kBlockSize, Limit::AtMost, 128, Limit::Documented},
    {kHeads, Limit::AtMost, 128, Limit::Documented},
    {kHeadSize, Limit::AtMost, 256, Limit::Documented},
    {kTokenElements, Limit::AtMost, kMaxCompressElements, Limit::Documented}};

static constexpr StringLiteral kHalves = "f16, bf16";

AscendSupport CompressOp::getAscendSupport() {
  return {{kHalves, kHalves, "", ""}, kCompressLimits};
}

AscendSupport CompressGradOp::getAscendSupport() {
  return {{kHalves, kHalves, "", ""}, kCompressGradLimits};
}
