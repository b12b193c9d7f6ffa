//===- CompressLimits.cpp - The limits of the compress kernels ------------===//

#include "Conversion/NSAToAscend/ChipLimits.h"
#include "Dialect/NSA/Shape/Compress.h"

using namespace mlir;
using namespace mlir::nsa;

/// The compress kernels address elements with 32-bit offsets.
static constexpr int64_t kMaxCompressElements = UINT32_MAX;

static Windowing getWindowing(Operation *op) {
  if (auto forward = dyn_cast<CompressOp>(op))
    return Windowing::of(forward);
  return Windowing::of(cast<CompressGradOp>(op));
}

/// A size of the first result, counted from the back.
static Size getResultSize(ShapeEvaluator &evaluator, int dim) {
  const std::optional<Shape> &shape = evaluator.getResults().front().shape;
  return shape ? shape->end()[dim] : Size();
}

static Size getHeads(ShapeEvaluator &evaluator, Operation *) {
  return getResultSize(evaluator, -2);
}

static Size getHeadSize(ShapeEvaluator &evaluator, Operation *) {
  return getResultSize(evaluator, -1);
}

static Size getTokenElements(ShapeEvaluator &evaluator, Operation *op) {
  RuleOperand x = evaluator.getOperand(isa<CompressOp>(op) ? 0 : 1, "x");
  std::optional<Shape> shape = evaluator.getShapeIfRanked(x);
  return shape ? evaluator.product(*shape) : Size();
}

/// Far beyond any buffer, and small enough that no formula below overflows.
static constexpr int64_t kFarSize = 1 << 18;

/// The windows whose sums NsaCompress keeps open at once.
static Size countPartialSums(ShapeEvaluator &, Operation *op) {
  Windowing windowing = getWindowing(op);
  int64_t block = std::min(windowing.blockSize, kFarSize);
  int64_t stride = std::min(windowing.stride, block);
  return 2 * (block + stride - 1) / stride - 1;
}

/// The rows that one reduction of `dw` takes, on the gradient's path for small
/// heads.
static Size countReducedRows(ShapeEvaluator &evaluator, Operation *op) {
  Size rows = evaluator.mul(evaluator.min(getHeads(evaluator, op), kFarSize),
                            std::min(getWindowing(op).blockSize, kFarSize));
  return evaluator.select(evaluator.atMost(getHeadSize(evaluator, op), 48),
                          rows, 0);
}

/// The least that NsaCompress's tiling keeps in a core's unified buffer. Code
/// for a family of chips must fit those with the fewest vector cores, 40.
static Size getWorkingSet(ShapeEvaluator &evaluator, Operation *op) {
  int64_t block = std::min(getWindowing(op).blockSize, kFarSize);
  int64_t partialSums = *countPartialSums(evaluator, op).known;
  Size heads = evaluator.countGroups(
      evaluator.min(getHeads(evaluator, op), kFarSize), 40);
  Size headSize = evaluator.min(getHeadSize(evaluator, op), kFarSize);

  // A weight takes 38 bytes: as stored, in f32, and spread over 32 bytes.
  Size weights =
      evaluator.mul(evaluator.countGroups(heads, 16), block * 16 * 38);
  Size perHead =
      evaluator.add(evaluator.mul(headSize, 4 * partialSums + 12), 32 * block);
  return evaluator.add(weights, evaluator.mul(heads, perHead));
}

static constexpr Quantity kHeads{"the number of heads", getHeads};
static constexpr Quantity kHeadSize{"the head size", getHeadSize};
static constexpr Quantity kTokenElements{"the number of elements of 'x'",
                                         getTokenElements};
static constexpr Quantity kWorkingSet{
    "the bytes that a core needs for 'block_size', heads and head size",
    getWorkingSet};
static constexpr Quantity kPartialSums{
    "2 * ('block_size' + 'stride' - 1) / 'stride' - 1", countPartialSums};
static constexpr Quantity kReducedRows{
    "'block_size' times the heads, at a head size below 64,", countReducedRows};

AscendSupport CompressOp::getAscendSupport() {
  return {{kHalfTypes, kHalfTypes, "", ""},
          {{kBlockSize, Limit::MultipleOf, 16},
           {kStride, Limit::MultipleOf, 16},
           {kStride, Limit::AtMost, kBlockSize},
           {kPartialSums, Limit::AtMost, 20},
           {kHeadSize, Limit::MultipleOf, 16},
           {kWorkingSet, Limit::AtMost, 192 << 10},
           {kBlockSize, Limit::AtMost, 128, Limit::Documented},
           {kHeads, Limit::AtMost, 128, Limit::Documented},
           {kHeadSize, Limit::AtMost, 256, Limit::Documented},
           {kTokenElements, Limit::AtMost, kMaxCompressElements}}};
}

AscendSupport CompressGradOp::getAscendSupport() {
  return {{kHalfTypes, kHalfTypes, "", ""},
          {{kBlockSize, Limit::MultipleOf, 16},
           {kStride, Limit::MultipleOf, 16},
           {kStride, Limit::AtMost, kBlockSize},
           {kHeadSize, Limit::MultipleOf, 16},
           {kHeadSize, Limit::AtMost, 896},
           {kReducedRows, Limit::AtMost, 255},
           {kTokenElements, Limit::AtMost, kMaxCompressElements}}};
}

AscendSupport CompressWithCacheOp::getAscendSupport() {
  static constexpr Quantity manyHeads{
      "the number of heads, if above 50,",
      [](ShapeEvaluator &evaluator, Operation *op) {
        Size heads = getHeads(evaluator, op);
        return evaluator.select(evaluator.atMost(heads, 50), 0, heads);
      }};
  static constexpr Quantity pageSize{
      "the page size", [](ShapeEvaluator &evaluator, Operation *) -> Size {
        return evaluator.getShape(evaluator.getOperand(0, "x"), 4)[1];
      }};
  static constexpr Quantity elements{
      "the number of elements of 'cache'",
      [](ShapeEvaluator &evaluator, Operation *) {
        const std::optional<Shape> &shape = evaluator.getResults()[0].shape;
        return shape ? evaluator.product(*shape) : Size();
      }};
  static constexpr Quantity sequences{
      "the entries of 'lens'",
      [](ShapeEvaluator &evaluator, Operation *) -> Size {
        return evaluator.getShape(evaluator.getOperand(4, "lens"), 1)[0];
      }};
  return {{kHalfTypes, kHalfTypes, "", ""},
          {{kBlockSize, Limit::MultipleOf, 16},
           {kBlockSize, Limit::AtMost, 64},
           {kStride, Limit::MultipleOf, 16},
           {kStride, Limit::AtMost, kBlockSize},
           {kHeads, Limit::AtMost, 64},
           {manyHeads, Limit::MultipleOf, 2},
           {kHeadSize, Limit::MultipleOf, 16},
           {kHeadSize, Limit::AtMost, 256},
           {pageSize, Limit::MultipleOf, 8},
           {elements, Limit::AtMost, kMaxCompressElements},
           {sequences, Limit::AtMost, 2048}}};
}
