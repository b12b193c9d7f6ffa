//===- TilingModel.cpp - TilingInterface for the operators ----------------===//

#include "Dialect/NSA/Scheduling/ExternalModels.h"
#include "Dialect/NSA/Scheduling/Tile.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::nsa;

using Indices = ArrayRef<OpFoldResult>;

static Box toBox(Indices offsets, Indices sizes) {
  Box box;
  for (auto [offset, size] : llvm::zip_equal(offsets, sizes))
    box.push_back({offset, size});
  return box;
}

/// Spells out `box`, a part of `result`.
static LogicalResult fromBox(OpBuilder &b, const Box &box, OpResult result,
                             SmallVectorImpl<OpFoldResult> &offsets,
                             SmallVectorImpl<OpFoldResult> &sizes) {
  SmallVector<OpFoldResult> extents(box.size());
  if (llvm::any_of(box, std::mem_fn(&Span::isWhole)))
    extents = getResultSizes(b, result);
  offsets.clear();
  sizes.clear();
  for (auto [span, extent] : llvm::zip(box, extents)) {
    offsets.push_back(span.isWhole() ? b.getIndexAttr(0) : span.offset);
    sizes.push_back(span.isWhole() ? extent : span.size);
  }
  return success(sizes.size() == box.size());
}

/// Sizes that are not known stand as 1. Such an op has an unranked operand or a
/// fault, and is refused later.
static SmallVector<Range> getDomain(Operation *op, OpBuilder &b) {
  auto type = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  if (!type) {
    op->emitOpError(TilePlan(op, {}).refusal);
    return {};
  }
  SmallVector<OpFoldResult> sizes = getResultSizes(b, op->getResult(0));
  sizes.resize(type.getRank(), b.getIndexAttr(1));
  return llvm::map_to_vector(sizes, [&](OpFoldResult size) {
    return Range{b.getIndexAttr(0), size, b.getIndexAttr(1)};
  });
}

static FailureOr<TilingResult> tileDomain(Operation *op, OpBuilder &b,
                                          const Box &domain) {
  TilePlan plan(op, domain);
  if (!plan.refusal.empty())
    return op->emitOpError(plan.refusal);
  return Tile(b, plan).build(
      llvm::map_to_vector(op->getResults(), [&](OpResult result) {
        return locateResult(b, plan, result);
      }));
}

/// Narrows `domain` to the tile that has `box` of `tensor`. Tells whether that
/// tile has no more of the tensor, and agrees with what `domain` held.
static bool narrowDomain(OpBuilder &builder, const Axes &axes, OpTensor tensor,
                         Box box, Box &domain) {
  CodeBuilder b(tensor.value.getLoc(), builder);
  bool isExact = true;
  for (auto [axis, span] : llvm::zip_equal(axes, domain)) {
    const AxisDim *dim = axis.find(tensor.number);
    if (!dim || coversDimension(box[dim->dim], tensor.value, dim->dim))
      continue;
    Span part = std::exchange(box[dim->dim], Span());
    if (dim->relation == AxisDim::Groups) {
      OpFoldResult group = buildGroupSize(b, axis);
      for (OpFoldResult *index : {&part.offset, &part.size})
        *index = affine::makeComposedFoldedAffineApply(
            b, b.getLoc(), b.getAffineDimExpr(0) * b.getAffineSymbolExpr(0),
            {*index, group});
    }
    isExact &= dim->relation != AxisDim::MayBroadcast &&
               (span.isWhole() || areEqualSpans(span, part));
    span = part;
  }
  return isExact && llvm::all_of(llvm::seq(box.size()), [&](unsigned dim) {
           return coversDimension(box[dim], tensor.value, dim);
         });
}

/// Only `result` is needed, so an axis that another one sums over can be cut.
/// A refusal is no error: upstream then leaves the producer, or copies it
/// whole.
static FailureOr<TilingResult> tileResult(OpResult result, OpBuilder &b,
                                          const Box &box) {
  Operation *op = result.getOwner();
  Axes axes = getAxes(op).value_or(Axes());
  Box domain(axes.size());
  narrowDomain(b, axes, result, box, domain);
  TilePlan plan(op, domain, result.getResultNumber());
  if (!plan.refusal.empty()) {
    op->emitWarning() << "'" << op->getName() << "' op is not fused, as it "
                      << plan.refusal;
    return failure();
  }
  TilingResult tiled = Tile(b, plan).build(box);
  // Upstream takes a lone result from the first tiled op.
  Operation *last = tiled.tiledValues.front().getDefiningOp();
  if (op->getNumResults() == 1 && last != tiled.tiledOps.front())
    tiled.tiledOps.insert(tiled.tiledOps.begin(), last);
  return tiled;
}

/// The tile whose op has exactly the given boxes of `tensors`, and gives its
/// part of every result as it is.
static LogicalResult findExactTile(Operation *op, OpBuilder &b,
                                   ArrayRef<std::pair<OpTensor, Box>> tensors,
                                   SmallVectorImpl<OpFoldResult> &offsets,
                                   SmallVectorImpl<OpFoldResult> &sizes) {
  std::optional<Axes> axes = getAxes(op);
  if (!axes)
    return failure();
  Box domain(axes->size());
  for (const auto &[tensor, box] : tensors)
    if (!narrowDomain(b, *axes, tensor, box, domain))
      return failure();
  if (!TilePlan(op, domain).isExact())
    return failure();
  return fromBox(b, domain, op->getResult(0), offsets, sizes);
}

namespace {
template <typename OpT>
struct TilingModel final
    : TilingInterface::ExternalModel<TilingModel<OpT>, OpT> {
  SmallVector<utils::IteratorType> getLoopIteratorTypes(Operation *op) const {
    auto type = dyn_cast<RankedTensorType>(op->getResult(0).getType());
    return SmallVector<utils::IteratorType>(type ? type.getRank() : 0,
                                            utils::IteratorType::parallel);
  }

  SmallVector<Range> getIterationDomain(Operation *op, OpBuilder &b) const {
    return getDomain(op, b);
  }

  FailureOr<TilingResult> getTiledImplementation(Operation *op, OpBuilder &b,
                                                 Indices offsets,
                                                 Indices sizes) const {
    return tileDomain(op, b, toBox(offsets, sizes));
  }

  LogicalResult
  getResultTilePosition(Operation *op, OpBuilder &b, unsigned number,
                        Indices offsets, Indices sizes,
                        SmallVector<OpFoldResult> &resultOffsets,
                        SmallVector<OpFoldResult> &resultSizes) const {
    TilePlan plan(op, toBox(offsets, sizes));
    if (!plan.refusal.empty())
      return failure();
    OpResult result = op->getResult(number);
    return fromBox(b, locateResult(b, plan, result), result, resultOffsets,
                   resultSizes);
  }

  FailureOr<TilingResult> generateResultTileValue(Operation *op, OpBuilder &b,
                                                  unsigned number,
                                                  Indices offsets,
                                                  Indices sizes) const {
    return tileResult(op->getResult(number), b, toBox(offsets, sizes));
  }

  LogicalResult getIterationDomainTileFromResultTile(
      Operation *op, OpBuilder &b, unsigned number, Indices offsets,
      Indices sizes, SmallVectorImpl<OpFoldResult> &domainOffsets,
      SmallVectorImpl<OpFoldResult> &domainSizes) const {
    return findExactTile(op, b,
                         {{op->getResult(number), toBox(offsets, sizes)}},
                         domainOffsets, domainSizes);
  }

  LogicalResult getIterationDomainTileFromOperandTiles(
      Operation *op, OpBuilder &b, ArrayRef<unsigned> numbers,
      ArrayRef<SmallVector<OpFoldResult>> offsets,
      ArrayRef<SmallVector<OpFoldResult>> sizes,
      SmallVectorImpl<OpFoldResult> &domainOffsets,
      SmallVectorImpl<OpFoldResult> &domainSizes) const {
    SmallVector<std::pair<OpTensor, Box>, 2> operands;
    for (auto [position, number] : llvm::enumerate(numbers))
      operands.emplace_back(op->getOpOperand(number),
                            toBox(offsets[position], sizes[position]));
    return findExactTile(op, b, operands, domainOffsets, domainSizes);
  }

  FailureOr<TilingResult> getTiledImplementationFromOperandTiles(
      Operation *op, OpBuilder &b, ArrayRef<unsigned> numbers,
      ArrayRef<SmallVector<OpFoldResult>> offsets,
      ArrayRef<SmallVector<OpFoldResult>> sizes) const {
    SmallVector<OpFoldResult> domainOffsets, domainSizes;
    if (failed(getIterationDomainTileFromOperandTiles(
            op, b, numbers, offsets, sizes, domainOffsets, domainSizes)))
      return failure();
    return tileDomain(op, b, toBox(domainOffsets, domainSizes));
  }
};
} // namespace

void nsa::registerTilingModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, NSADialect *) {
    context->loadDialect<affine::AffineDialect>();
    attachToOperators<TilingModel>(*context);
  });
}
