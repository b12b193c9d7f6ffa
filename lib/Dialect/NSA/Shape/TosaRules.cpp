//===- TosaRules.cpp - The shape rules of TOSA ----------------------------===//

#include "Dialect/NSA/Shape/UpstreamRules.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"
#include "mlir/Dialect/Traits.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nsa;

static Shape readInput(ShapeEvaluator &evaluator, Operation *op,
                       unsigned index = 0) {
  return readShape(evaluator, op->getOpOperand(index));
}

/// The entries of a `tosa.const_shape`, or none for any other shape.
static SmallVector<int64_t> readConstants(Value shape) {
  SmallVector<int64_t> values;
  tosa::getConstShapeValues(shape.getDefiningOp(), values);
  return values;
}

static void unaryRule(ShapeEvaluator &evaluator, Operation *op) {
  addResultOf(evaluator, op->getResult(0), readInput(evaluator, op));
}

static void broadcastRule(ShapeEvaluator &evaluator, Operation *op) {
  Shape shape = readInput(evaluator, op);
  // The shift of a product is one number.
  unsigned count = isa<tosa::MulOp>(op) ? 2 : op->getNumOperands();
  for (unsigned index = 1; index < count; ++index) {
    for (auto [dim, size, other] :
         llvm::enumerate(shape, readInput(evaluator, op, index))) {
      Condition isOne = evaluator.equal(other, 1);
      evaluator.require(
          evaluator.either(evaluator.either(isOne, evaluator.equal(size, 1)),
                           evaluator.equal(size, other)),
          "expected broadcastable operands, but dimension " + Twine(dim) +
              " is {} in operand #" + Twine(index) + " and {} before it",
          {other, size});
      size = size.known && size.known != 1
                 ? size
                 : evaluator.select(isOne, size, other);
    }
  }
  addResultOf(evaluator, op->getResult(0), shape);
}

static void matmulRule(ShapeEvaluator &evaluator, tosa::MatMulOp op) {
  Shape a = readInput(evaluator, op), b = readInput(evaluator, op, 1);
  Size batch = expectDim(evaluator, op.getBMutable(), 0, b[0], a[0]);
  expectDim(evaluator, op.getBMutable(), 1, b[1], a[2]);
  addResultOf(evaluator, op, {batch, a[1], b[2]});
}

static void reduceRule(ShapeEvaluator &evaluator, Operation *op) {
  Shape shape = readInput(evaluator, op);
  size_t axis = op->getAttrOfType<IntegerAttr>("axis").getInt();
  if (axis < shape.size() && isa<tosa::ArgMaxOp>(op))
    shape.erase(&shape[axis]);
  else if (axis < shape.size())
    shape[axis] = 1;
  addResultOf(evaluator, op->getResult(0), shape);
}

static void transposeRule(ShapeEvaluator &evaluator, tosa::TransposeOp op) {
  Shape shape = readInput(evaluator, op);
  addResultOf(evaluator, op,
              llvm::map_to_vector(op.getPerms(),
                                  [&](int32_t dim) { return shape[dim]; }));
}

static void gatherRule(ShapeEvaluator &evaluator, tosa::GatherOp op) {
  Shape values = readInput(evaluator, op),
        indices = readInput(evaluator, op, 1);
  addResultOf(evaluator, op, {values[0], indices[1], values[2]});
}

static void tosaConcatRule(ShapeEvaluator &evaluator, tosa::ConcatOp op) {
  concatenate(evaluator, op, op.getAxis());
}

static void tosaReshapeRule(ShapeEvaluator &evaluator, tosa::ReshapeOp op) {
  SmallVector<int64_t> wanted = readConstants(op.getShape());
  if (int64_t(wanted.size()) != op.getType().getRank() ||
      llvm::count(wanted, -1) > 1)
    return;
  Size elements = evaluator.product(readInput(evaluator, op));
  Shape shape(wanted.begin(), wanted.end());
  if (const int64_t *rest = llvm::find(wanted, -1); rest != wanted.end()) {
    Size &size = shape[rest - wanted.begin()] = 1;
    size = evaluator.div(elements, evaluator.max(evaluator.product(shape), 1));
  }
  Size found = evaluator.product(shape);
  evaluator.require(evaluator.equal(found, elements),
                    "expected new sizes with {} elements, but found {}",
                    {elements, found});
  addResultOf(evaluator, op, shape);
}

static void tosaSliceRule(ShapeEvaluator &evaluator, tosa::SliceOp op) {
  Shape shape = readInput(evaluator, op);
  SmallVector<int64_t> starts = readConstants(op.getStart());
  SmallVector<int64_t> counts = readConstants(op.getSize());
  if (starts.size() != shape.size() || counts.size() != shape.size())
    return;
  for (auto [dim, size, start, count] :
       llvm::enumerate(shape, starts, counts)) {
    Size left = evaluator.sub(size, start);
    evaluator.require(evaluator.atMost(std::max<int64_t>(count, 0), left),
                      "expected the slice to lie within the {} elements of "
                      "dimension " +
                          Twine(dim),
                      size);
    size = count < 0 ? left : count;
  }
  addResultOf(evaluator, op, shape);
}

static void tosaPadRule(ShapeEvaluator &evaluator, tosa::PadOp op) {
  Shape shape = readInput(evaluator, op);
  SmallVector<int64_t> padding = readConstants(op.getPadding());
  if (padding.size() != 2 * shape.size() ||
      llvm::any_of(padding, [](int64_t extra) { return extra < 0; }))
    return;
  for (auto [side, extra] : llvm::enumerate(padding))
    shape[side / 2] = addSizes(evaluator, shape[side / 2], extra);
  addResultOf(evaluator, op, shape);
}

static void tileRule(ShapeEvaluator &evaluator, tosa::TileOp op) {
  Shape shape = readInput(evaluator, op);
  SmallVector<int64_t> multiples = readConstants(op.getMultiples());
  if (multiples.size() != shape.size() || llvm::is_contained(multiples, -1))
    return;
  for (auto [size, multiple] : llvm::zip_equal(shape, multiples)) {
    evaluator.expectCountable({multiple, size}, "a tiled dimension");
    size = evaluator.mul(size, multiple);
  }
  addResultOf(evaluator, op, shape);
}

/// The places of a window along dimension `dim` of the image.
template <typename OpT>
static Size countPlaces(ShapeEvaluator &evaluator, OpT op, unsigned dim,
                        const Size &size, const Size &window) {
  Size padded = evaluator.add(size, op.getPad()[2 * dim]);
  padded = evaluator.add(padded, op.getPad()[2 * dim + 1]);
  return evaluator.add(
      evaluator.div(evaluator.sub(padded, window), op.getStride()[dim]), 1);
}

template <typename OpT>
static void poolRule(ShapeEvaluator &evaluator, OpT op) {
  Shape shape = readInput(evaluator, op);
  for (auto [dim, window] : llvm::enumerate(op.getKernel()))
    shape[dim + 1] = countPlaces(evaluator, op, dim, shape[dim + 1], window);
  addResultOf(evaluator, op, shape);
}

template <typename OpT>
static void convolutionRule(ShapeEvaluator &evaluator, OpT op) {
  constexpr bool isDepthwise = std::is_same_v<OpT, tosa::DepthwiseConv2DOp>;
  Shape shape = readInput(evaluator, op), weights = readInput(evaluator, op, 1);
  unsigned channelDim = weights.size() - (isDepthwise ? 2 : 1);
  expectDim(evaluator, op.getWeightMutable(), channelDim, weights[channelDim],
            shape.back());
  for (auto [dim, dilation] : llvm::enumerate(op.getDilation())) {
    Size taps = weights[isDepthwise ? dim : dim + 1];
    Size window =
        evaluator.add(evaluator.mul(evaluator.sub(taps, 1), dilation), 1);
    shape[dim + 1] = countPlaces(evaluator, op, dim, shape[dim + 1], window);
  }
  shape.back() =
      isDepthwise ? evaluator.mul(shape.back(), weights.back()) : weights[0];
  addResultOf(evaluator, op, shape);
}

static bool haveOneRank(Operation *op) {
  auto rank = [](Type type) { return cast<TensorType>(type).getRank(); };
  return llvm::all_equal(llvm::map_range(
      op->getOperands().take_front(isa<tosa::MulOp>(op) ? 2 : 3).getTypes(),
      rank));
}

UpstreamRule nsa::findTosaRule(Operation *op) {
  using namespace tosa;
  if (!isa_and_present<TosaDialect>(op->getDialect()) ||
      op->getNumResults() != 1 ||
      !isa<RankedTensorType>(op->getResult(0).getType()) ||
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<UnrankedTensorType>))
    return nullptr;
  if (isa<CastOp, ClampOp, IdentityOp, NegateOp, RescaleOp, ReverseOp,
          ScatterOp, TableOp>(op) ||
      op->hasTrait<OpTrait::SameOperandsAndResultShape>())
    return unaryRule;
  if (isa<MulOp>(op) || op->hasTrait<OpTrait::ResultsBroadcastableShape>())
    return haveOneRank(op) ? broadcastRule : nullptr;
  return TypeSwitch<Operation *, UpstreamRule>(op)
      .Case<ArgMaxOp, ReduceAllOp, ReduceAnyOp, ReduceMaxOp, ReduceMinOp,
            ReduceProductOp, ReduceSumOp>([](auto) { return reduceRule; })
      .Case<AvgPool2dOp, MaxPool2dOp>(
          [](auto pool) { return applyAs<decltype(pool), poolRule>; })
      .Case([](ConcatOp) { return applyAs<ConcatOp, tosaConcatRule>; })
      .Case<Conv2DOp, Conv3DOp, DepthwiseConv2DOp>([](auto convolution) {
        return applyAs<decltype(convolution), convolutionRule>;
      })
      .Case([](GatherOp) { return applyAs<GatherOp, gatherRule>; })
      .Case([](MatMulOp) { return applyAs<MatMulOp, matmulRule>; })
      .Case([](PadOp) { return applyAs<PadOp, tosaPadRule>; })
      .Case([](ReshapeOp) { return applyAs<ReshapeOp, tosaReshapeRule>; })
      .Case([](SliceOp) { return applyAs<SliceOp, tosaSliceRule>; })
      .Case([](TileOp) { return applyAs<TileOp, tileRule>; })
      .Case([](TransposeOp) { return applyAs<TransposeOp, transposeRule>; })
      .Default([](Operation *) { return nullptr; });
}
