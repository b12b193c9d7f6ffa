//===- TensorRules.cpp - The shape rules of the tensor dialect ------------===//

#include "Dialect/NSA/Shape/UpstreamRules.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nsa;

static void requireSizes(ShapeEvaluator &evaluator, ArrayRef<Size> sizes,
                         StringRef what = "a size") {
  for (const Size &size : sizes)
    evaluator.require(evaluator.atMost(0, size),
                      "expected " + what + " of at least 0, but found {}",
                      size);
}

static void requireIndex(ShapeEvaluator &evaluator, const Size &index,
                         const Size &end, const Twine &what) {
  Condition isNatural = evaluator.atMost(0, index);
  evaluator.require(
      evaluator.both(isNatural, evaluator.atMost(index, evaluator.sub(end, 1))),
      "expected " + what +
          " to be at least 0 and below {}, but found {}, which is out of "
          "bounds",
      {end, index});
}

static Size multiplySizes(ShapeEvaluator &evaluator, ArrayRef<Size> sizes) {
  if (sizes.size() == 1)
    return sizes.front();
  evaluator.expectCountable(sizes, "a group of dimensions");
  return evaluator.product(sizes);
}

static void requireElements(ShapeEvaluator &evaluator, ArrayRef<Size> sizes,
                            const Size &expected) {
  Size found = multiplySizes(evaluator, sizes);
  evaluator.require(evaluator.equal(found, expected),
                    "expected new sizes with {} elements, but found {}",
                    {expected, found});
}

//===----------------------------------------------------------------------===//
// Elements and slices
//===----------------------------------------------------------------------===//

static void dimRule(ShapeEvaluator &evaluator, tensor::DimOp op) {
  if (TensorType type = evaluator.getOperand(0, "source").type; type.hasRank())
    requireIndex(evaluator, evaluator.getIndex(1), type.getRank(),
                 "the dimension");
}

static Shape requireElement(ShapeEvaluator &evaluator, OpOperand &tensor) {
  Shape shape = readShape(evaluator, tensor);
  for (auto [dim, size] : llvm::enumerate(shape))
    requireIndex(evaluator,
                 evaluator.getIndex(tensor.getOperandNumber() + 1 + dim), size,
                 "index " + Twine(dim));
  return shape;
}

static void extractRule(ShapeEvaluator &evaluator, tensor::ExtractOp op) {
  requireElement(evaluator, op.getTensorMutable());
}

static void insertRule(ShapeEvaluator &evaluator, tensor::InsertOp op) {
  addResultOf(evaluator, op, requireElement(evaluator, op.getDestMutable()));
}

/// Whether the first and the last element lie below `end`. It divides, as the
/// last one's position may overflow.
static Condition isInBounds(ShapeEvaluator &evaluator, const Size &offset,
                            const Size &size, const Size &stride,
                            const Size &end) {
  Size start = evaluator.min(evaluator.max(offset, 0), end);
  Condition startsInside = evaluator.equal(start, offset);
  Size left = evaluator.sub(end, start);
  if (stride.known == 1)
    return evaluator.both(startsInside, evaluator.atMost(size, left));

  Size steps = evaluator.sub(evaluator.max(size, 2), 1);
  Size highest = evaluator.div(evaluator.sub(left, 1), steps);
  Size lowest = evaluator.sub(0, evaluator.div(start, steps));
  Condition fits = evaluator.atMost(lowest, stride);
  fits = evaluator.both(fits, evaluator.atMost(stride, highest));
  fits = evaluator.either(fits, evaluator.equal(size, 1));
  fits = evaluator.both(fits, evaluator.atMost(1, left));
  return evaluator.both(startsInside,
                        evaluator.either(fits, evaluator.equal(size, 0)));
}

/// Gives the sizes of the slice, less the dimensions that it drops.
template <typename OpT>
static Shape requireSlice(ShapeEvaluator &evaluator, OpT op,
                          ArrayRef<Size> whole) {
  Shape offsets = readMixed(evaluator, op.getStaticOffsets(), op.getOffsets());
  Shape sizes = readMixed(evaluator, op.getStaticSizes(), op.getSizes());
  Shape strides = readMixed(evaluator, op.getStaticStrides(), op.getStrides());
  requireSizes(evaluator, sizes);
  llvm::SmallBitVector dropped = op.getDroppedDims();
  Shape kept;
  for (auto [dim, offset, size, stride, end] :
       llvm::enumerate(offsets, sizes, strides, whole)) {
    evaluator.require(isInBounds(evaluator, offset, size, stride, end),
                      "expected the slice to lie within the {} elements of "
                      "dimension " +
                          Twine(dim) +
                          ", but offset {}, size {} and stride {} run out of "
                          "bounds",
                      {end, offset, size, stride});
    if (!dropped[dim])
      kept.push_back(size);
  }
  return kept;
}

static void extractSliceRule(ShapeEvaluator &evaluator,
                             tensor::ExtractSliceOp op) {
  Shape source = readShape(evaluator, op.getSourceMutable());
  addResultOf(evaluator, op, requireSlice(evaluator, op, source));
}

template <typename OpT>
static void insertSliceRule(ShapeEvaluator &evaluator, OpT op) {
  Shape dest = readShape(evaluator, op.getDestMutable());
  Shape slice = requireSlice(evaluator, op, dest);
  Shape source = readShape(evaluator, op.getSourceMutable());
  for (auto [dim, found, expected] : llvm::enumerate(source, slice))
    expectDim(evaluator, op.getSourceMutable(), dim, found, expected);
  for (Value result : op->getResults())
    addResultOf(evaluator, result, dest);
}

//===----------------------------------------------------------------------===//
// New tensors
//===----------------------------------------------------------------------===//

/// For an op whose last operands are the dynamic sizes of its result.
static void sizedRule(ShapeEvaluator &evaluator, Operation *op) {
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  Shape shape =
      readMixed(evaluator, type.getShape(),
                op->getOperands().take_back(type.getNumDynamicDims()));
  requireSizes(evaluator, shape);
  addResultOf(evaluator, op->getResult(0), shape);
}

void nsa::concatenate(ShapeEvaluator &evaluator, Operation *op, size_t axis) {
  Shape shape = readShape(evaluator, op->getOpOperand(0));
  for (OpOperand &operand : op->getOpOperands().drop_front())
    for (auto [dim, size] : llvm::enumerate(readShape(evaluator, operand)))
      shape[dim] = dim == axis
                       ? addSizes(evaluator, shape[dim], size)
                       : expectDim(evaluator, operand, dim, size, shape[dim]);
  addResultOf(evaluator, op->getResult(0), shape);
}

static void concatRule(ShapeEvaluator &evaluator, tensor::ConcatOp op) {
  concatenate(evaluator, op, op.getDim());
}

static void padRule(ShapeEvaluator &evaluator, tensor::PadOp op) {
  Shape shape = readShape(evaluator, op.getSourceMutable());
  for (const Shape &padding :
       {readMixed(evaluator, op.getStaticLow(), op.getLow()),
        readMixed(evaluator, op.getStaticHigh(), op.getHigh())}) {
    requireSizes(evaluator, padding, "a padding");
    for (auto [size, extra] : llvm::zip_equal(shape, padding))
      if (extra.known != 0)
        size = addSizes(evaluator, size, extra);
  }
  addResultOf(evaluator, op, shape);
}

//===----------------------------------------------------------------------===//
// Reshapes
//===----------------------------------------------------------------------===//

/// The sizes of a group of a reassociation. Upstream's verifier reads only the
/// lower 32 bits of its numbers.
static Shape getGroup(ShapeEvaluator &evaluator, ArrayRef<Size> shape,
                      ArrayRef<int64_t> group) {
  Shape sizes;
  for (int64_t dim : group) {
    if (uint64_t(dim) < shape.size())
      sizes.push_back(shape[dim]);
    else
      evaluator.require(false,
                        "expected dimensions below {} in the reassociation, "
                        "but found {}",
                        {int64_t(shape.size()), dim});
  }
  return sizes;
}

static void collapseShapeRule(ShapeEvaluator &evaluator,
                              tensor::CollapseShapeOp op) {
  Shape source = readShape(evaluator, op.getSrcMutable()), shape;
  for (ArrayRef<int64_t> group : op.getReassociationIndices())
    shape.push_back(
        multiplySizes(evaluator, getGroup(evaluator, source, group)));
  if (shape.empty())
    for (auto [dim, size] : llvm::enumerate(source))
      expectDim(evaluator, op.getSrcMutable(), dim, size, 1);
  addResultOf(evaluator, op, shape);
}

static void expandShapeRule(ShapeEvaluator &evaluator,
                            tensor::ExpandShapeOp op) {
  Shape source = readShape(evaluator, op.getSrcMutable());
  Shape shape =
      readMixed(evaluator, op.getStaticOutputShape(), op.getOutputShape());
  requireSizes(evaluator, shape);
  for (auto [size, group] : llvm::zip(source, op.getReassociationIndices()))
    requireElements(evaluator, getGroup(evaluator, shape, group), size);
  if (source.empty())
    requireElements(evaluator, shape, 1);
  addResultOf(evaluator, op, shape);
}

static void reshapeRule(ShapeEvaluator &evaluator, tensor::ReshapeOp op) {
  RuleOperand list = evaluator.getOperand(1, "shape");
  Size length = evaluator.getShape(list, 1).front();
  if (!length.known || !op.getType().hasRank())
    return;
  Shape shape;
  for (int64_t dim = 0; dim < op.getType().getRank(); ++dim)
    shape.push_back(evaluator.getEntry(list, Size(dim)));
  requireSizes(evaluator, shape);
  if (std::optional<Shape> source =
          evaluator.getShapeIfRanked(evaluator.getOperand(0, "source")))
    requireElements(evaluator, shape, multiplySizes(evaluator, *source));
  addResultOf(evaluator, op, shape);
}

UpstreamRule nsa::findTensorRule(Operation *op) {
  using namespace tensor;
  return TypeSwitch<Operation *, UpstreamRule>(op)
      .Case<CollapseShapeOp>(
          [](auto) { return applyAs<CollapseShapeOp, collapseShapeRule>; })
      .Case<ConcatOp>([](auto) { return applyAs<ConcatOp, concatRule>; })
      .Case<DimOp>([](auto) { return applyAs<DimOp, dimRule>; })
      .Case<EmptyOp, GenerateOp, SplatOp>([](auto) { return sizedRule; })
      .Case<ExpandShapeOp>(
          [](auto) { return applyAs<ExpandShapeOp, expandShapeRule>; })
      .Case<ExtractOp>([](auto) { return applyAs<ExtractOp, extractRule>; })
      .Case<ExtractSliceOp>(
          [](auto) { return applyAs<ExtractSliceOp, extractSliceRule>; })
      .Case<InsertOp>([](auto) { return applyAs<InsertOp, insertRule>; })
      .Case<InsertSliceOp, ParallelInsertSliceOp>([](auto insert) {
        return applyAs<decltype(insert), insertSliceRule>;
      })
      .Case<PadOp>([](auto) { return applyAs<PadOp, padRule>; })
      .Case<ReshapeOp>([](auto) { return applyAs<ReshapeOp, reshapeRule>; })
      .Default([](Operation *) { return nullptr; });
}
