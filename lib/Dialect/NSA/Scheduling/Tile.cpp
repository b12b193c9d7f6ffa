//===- Tile.cpp - One tile of an operator ---------------------------------===//

#include "Dialect/NSA/Scheduling/Tile.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace mlir::nsa;

/// Reads a size right after its tensor's definition. Inside the tile's loop it
/// would be a use that makes upstream's fusion copy the whole producer.
static OpFoldResult readSizeEarly(OpBuilder &b, Value tensor, unsigned dim) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointAfterValue(tensor);
  return tensor::getMixedSize(b, tensor.getLoc(), tensor, dim);
}

/// Inserts what `emit` builds, less all that has no effect and does not lead to
/// its results. Dead reads would look like uses to a fusion, too.
static SmallVector<OpFoldResult>
emitPruned(OpBuilder &builder, Location loc,
           function_ref<SmallVector<OpFoldResult>(CodeBuilder &)> emit) {
  Block scratch;
  CodeBuilder b(loc, builder.getContext());
  b.setInsertionPointToStart(&scratch);
  SmallVector<OpFoldResult> results = emit(b);
  scratch.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (isOpTriviallyDead(op) && llvm::none_of(op->getResults(), [&](Value v) {
          return llvm::is_contained(results, OpFoldResult(v));
        }))
      op->erase();
  });
  IRMapping copies;
  for (Operation &op : scratch)
    builder.clone(op, copies);
  for (OpFoldResult &result : results)
    if (auto value = dyn_cast<Value>(result))
      result = copies.lookupOrDefault(value);
  return results;
}

SmallVector<OpFoldResult> nsa::getResultSizes(OpBuilder &builder,
                                              OpResult result) {
  auto type = cast<RankedTensorType>(result.getType());
  if (type.hasStaticShape())
    return getAsIndexOpFoldResult(builder.getContext(), type.getShape());
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(result.getOwner());
  return emitPruned(builder, result.getLoc(), [&](CodeBuilder &b) {
    ReifiedRankedShapedTypeDims shapes;
    if (failed(reifyResultShapes(b, result.getOwner(), shapes)))
      return SmallVector<OpFoldResult>();
    return shapes[result.getResultNumber()];
  });
}

//===----------------------------------------------------------------------===//
// Groups
//===----------------------------------------------------------------------===//

OpFoldResult nsa::buildGroupSize(CodeBuilder &b, const Axis &axis) {
  if (std::optional<int64_t> size = getGroupSize(axis))
    return b.getIndexAttr(*size);
  auto read = [&](AxisDim::Relation relation) {
    const AxisDim *dim = llvm::find_if(axis.dims, [&](const AxisDim &dim) {
      return dim.relation == relation && !dim.tensor.isResult;
    });
    return b.index(readSizeEarly(b, dim->tensor.value, dim->dim));
  };
  Value groups = b.max(read(AxisDim::Groups), 1);
  return b.max(b.div(read(AxisDim::Same), groups), 1);
}

/// The groups of a tile that holds whole ones, or lies within one.
static Span getAlignedGroups(CodeBuilder &b, const Axis &axis, const Span &span,
                             Cut cut) {
  AffineExpr quotient = b.getAffineDimExpr(0).floorDiv(*getGroupSize(axis));
  auto divide = [&](OpFoldResult index) {
    return affine::makeComposedFoldedAffineApply(b, b.getLoc(), quotient,
                                                 index);
  };
  return {divide(span.offset),
          cut == Cut::WithinGroup ? b.getIndexAttr(1) : divide(span.size)};
}

Box nsa::locateResult(OpBuilder &builder, const TilePlan &plan,
                      OpResult result) {
  CodeBuilder b(result.getLoc(), builder);
  OpTensor tensor(result);
  Box box(tensor.getType().getRank());
  Value isFirst;
  for (auto [axis, span, cut] :
       llvm::zip_equal(plan.axes, plan.domain, plan.cuts)) {
    const AxisDim *dim = axis.find(tensor.number);
    bool isCut = cut != Cut::None && cut != Cut::Prefix;
    if (dim && dim->relation == AxisDim::Same) {
      box[dim->dim] = span;
    } else if (!dim && isCut) {
      Value isAtStart = b.equal(b.index(span.offset), 0);
      isFirst = isFirst ? b.both(isFirst, isAtStart) : isAtStart;
    } else if (cut == Cut::WholeGroups) {
      box[dim->dim] = getAlignedGroups(b, axis, span, cut);
    } else if (isCut) {
      // A group belongs to the tile in which it starts.
      Value size = b.index(buildGroupSize(b, axis));
      Value begin = b.index(span.offset), first = b.ceilDiv(begin, size);
      Value end = b.ceilDiv(b.add(begin, b.index(span.size)), size);
      box[dim->dim] = {first, b.sub(end, first)};
    }
  }
  // Each tile along an axis that the result lacks computes the same. The first
  // one writes it.
  if (isFirst)
    box.front().size = b.select(isFirst, b.index(box.front().size), b.index(0));
  return box;
}

//===----------------------------------------------------------------------===//
// Tile
//===----------------------------------------------------------------------===//

Tile::Tile(OpBuilder &builder, const TilePlan &plan)
    : b(plan.op->getLoc(), builder), plan(plan), copy(plan.op->clone()) {
  for (TypeRange types :
       {TypeRange(copy->getOperandTypes()), TypeRange(copy->getResultTypes())})
    for (Type type : types)
      boxes.emplace_back(cast<RankedTensorType>(type).getRank());
}

Value Tile::getSize(Value tensor, unsigned dim) {
  return b.index(readSizeEarly(b, tensor, dim));
}

std::pair<Value, Value> Tile::getRange(unsigned position, OpOperand &operand) {
  const Span &span = getSpan(position);
  if (!span.isWhole())
    return {b.index(span.offset), b.index(span.size)};
  unsigned dim = plan.axes[position].find(operand.getOperandNumber())->dim;
  return {b.index(0), getSize(operand.get(), dim)};
}

Value Tile::extract(Value tensor, ArrayRef<Span> box) {
  SmallVector<OpFoldResult> offsets, sizes;
  for (auto [dim, span] : llvm::enumerate(box)) {
    offsets.push_back(span.isWhole() ? b.getIndexAttr(0) : span.offset);
    sizes.push_back(span.isWhole() ? readSizeEarly(b, tensor, dim) : span.size);
  }
  // The verifier refuses any slice of a dimension of size 0.
  auto type = cast<RankedTensorType>(tensor.getType());
  if (llvm::is_contained(type.getShape(), 0))
    return tensor::EmptyOp::create(b, sizes, type.getElementType());
  SmallVector<OpFoldResult> strides(box.size(), b.getIndexAttr(1));
  return tensor::ExtractSliceOp::create(b, tensor, offsets, sizes, strides);
}

void Tile::cutAxis(unsigned position) {
  const Axis &axis = plan.axes[position];
  Cut cut = plan.cuts[position];
  Span span = plan.domain[position], groups;
  if (cut == Cut::WholeGroups || cut == Cut::WithinGroup) {
    groups = getAlignedGroups(b, axis, span, cut);
  } else if (cut == Cut::AcrossGroups) {
    Value size = b.index(buildGroupSize(b, axis));
    Value begin = b.index(span.offset), length = b.index(span.size);
    Value first = b.div(begin, size);
    Value count = b.sub(b.ceilDiv(b.add(begin, length), size), first);
    Value widens =
        plan.needsWholeGroups(axis) ? b.truth(true) : b.less(1, count);
    groups = {first, count};
    span = {b.select(widens, b.mul(first, size), begin),
            b.select(widens, b.mul(count, size), length)};
  }

  for (const AxisDim &dim : axis.dims) {
    Span &part = boxes[dim.tensor.number][dim.dim];
    part = dim.relation == AxisDim::Groups ? groups : span;
    if (dim.relation != AxisDim::MayBroadcast)
      continue;
    Value isOne = b.equal(getSize(dim.tensor.value, dim.dim), 1);
    Value size = b.index(span.size);
    part = {b.select(isOne, b.index(0), b.index(span.offset)),
            b.select(isOne, b.min(size, 1), size)};
  }
}

namespace {
/// Emits the checks of a whole op inside one of its tiles.
class WholeOpEvaluator final : public IRShapeEvaluator {
public:
  WholeOpEvaluator(CodeBuilder &scratch, Tile &tile)
      : IRShapeEvaluator(scratch, tile.plan.op, /*emitsChecks=*/true),
        tile(tile) {}

  /// The entries of `blocks` are as many as the queries. Each tile checks its
  /// own.
  Size readEntry(unsigned operand, ArrayRef<Size> position) override {
    return position.size() > 2 ? Size(0)
                               : IRShapeEvaluator::readEntry(operand, position);
  }

protected:
  Size readSize(unsigned operand, int64_t dim) override {
    return tile.getSize(getOperandValue(operand), dim);
  }

private:
  Tile &tile;
};
} // namespace

/// Slices would hide that dynamic sizes disagree, and a rewritten list would
/// hide the faults of the original.
void Tile::repeatChecks() {
  auto hidesFault = [](const auto &pair) {
    const auto &[axis, cut] = pair;
    return cut != Cut::None && cut != Cut::Prefix &&
           (axis.kind == Axis::Positional ||
            llvm::any_of(axis.dims, [](const AxisDim &dim) {
              return ShapedType::isDynamic(dim.getSize());
            }));
  };
  if (llvm::none_of(llvm::zip_equal(plan.axes, plan.cuts), hidesFault))
    return;
  emitPruned(b, b.getLoc(), [&](CodeBuilder &scratch) {
    WholeOpEvaluator(scratch, *this).run(cast<ShapeRuleOpInterface>(plan.op));
    return SmallVector<OpFoldResult>();
  });
}

/// The type of a slice of `type` with the sizes of `box`.
static RankedTensorType getBoxType(Type type, ArrayRef<Span> box) {
  auto whole = cast<RankedTensorType>(type);
  SmallVector<int64_t> shape(whole.getShape());
  for (auto [size, span] : llvm::zip_equal(shape, box))
    if (!span.isWhole())
      size = isa<Attribute>(span.size) ? *getConstantIntValue(span.size)
                                       : ShapedType::kDynamic;
  return whole.clone(shape);
}

/// The `wanted` box of the result `original`, out of `computed`.
Value Tile::trim(Value computed, OpResult original, Box wanted) {
  const Box &has = boxes[OpTensor(original).number];
  auto isExact = [&](unsigned dim) {
    return has[dim].isWhole() ? coversDimension(wanted[dim], original, dim)
                              : areEqualSpans(has[dim], wanted[dim]);
  };
  if (llvm::all_of(llvm::seq(has.size()), isExact))
    return b.createOrFold<tensor::CastOp>(
        getBoxType(original.getType(), wanted), computed);
  for (auto [span, own] : llvm::zip_equal(wanted, has))
    if (!own.isWhole())
      span.offset =
          getAsOpFoldResult(b.sub(b.index(span.offset), b.index(own.offset)));
  return extract(computed, wanted);
}

TilingResult Tile::build(ArrayRef<Box> wanted) {
  repeatChecks();
  bool isPositioned = false;
  for (auto [position, cut] : llvm::enumerate(plan.cuts)) {
    if (cut == Cut::None || cut == Cut::Prefix)
      continue;
    cutAxis(position);
    isPositioned |= plan.axes[position].kind == Axis::Positional;
  }
  if (isPositioned)
    positionTile(*this);

  TilingResult tiled{{copy}, {}, {}};
  for (OpOperand &operand : plan.op->getOpOperands()) {
    const Box &box = boxes[operand.getOperandNumber()];
    if (llvm::all_of(box, std::mem_fn(&Span::isWhole)))
      continue;
    Value slice = extract(operand.get(), box);
    tiled.generatedSlices.push_back(slice.getDefiningOp());
    copy->setOperand(operand.getOperandNumber(), slice);
  }
  for (auto [result, box] :
       llvm::zip_equal(copy->getResults(),
                       llvm::drop_begin(boxes, plan.op->getNumOperands())))
    result.setType(getBoxType(result.getType(), box));
  Values results =
      insertCopy ? Values{insertCopy()} : Values(b.insert(copy)->getResults());

  for (auto [position, box] : llvm::enumerate(wanted)) {
    unsigned number = plan.onlyResult.value_or(position);
    tiled.tiledValues.push_back(
        trim(results[number], plan.op->getResult(number), box));
  }
  return tiled;
}
