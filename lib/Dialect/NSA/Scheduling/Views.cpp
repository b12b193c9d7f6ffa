//===- Views.cpp - Sharding of reshapes, slices and concatenation ---------===//
//
// A view's loops are the dimensions of its tensor of the highest rank. One can
// be split if each rank's part of the result is the same view of its own parts.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NSA/Scheduling/Views.h"

#include "mlir/Dialect/Shard/Interfaces/ShardingInterfaceImpl.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::nsa;
using tensor::CollapseShapeOp;
using tensor::ConcatOp;
using tensor::ExpandShapeOp;
using tensor::ExtractSliceOp;
using tensor::InsertSliceOp;

namespace {
struct ViewLoops {
  /// The sizes of the tensor that has all loops.
  ArrayRef<int64_t> sizes;
  /// The loops of a tensor of a lower rank.
  SmallVector<unsigned> reduced;
  SmallVector<unsigned> splittable;
};
} // namespace

/// To split a merged dimension is to split the outermost of its factors.
static ViewLoops getReshapeLoops(RankedTensorType expanded,
                                 ArrayRef<ReassociationIndices> groups) {
  ViewLoops loops{expanded.getShape(), {}, {}};
  for (ArrayRef<int64_t> group : groups) {
    while (group.size() > 1 && loops.sizes[group.front()] == 1)
      group = group.drop_front();
    loops.reduced.push_back(group.front());
    if (ShapedType::isStatic(loops.sizes[group.front()]))
      loops.splittable.push_back(group.front());
  }
  return loops;
}

template <typename SliceOp>
static ViewLoops getSliceLoops(SliceOp op, RankedTensorType whole) {
  ViewLoops loops{whole.getShape(), {}, {}};
  llvm::SmallBitVector dropped = op.getDroppedDims();
  for (auto [loop, size] : llvm::enumerate(loops.sizes)) {
    if (dropped[loop])
      continue;
    loops.reduced.push_back(loop);
    if (ShapedType::isStatic(size) && op.getStaticSizes()[loop] == size &&
        op.getStaticOffsets()[loop] == 0 && op.getStaticStrides()[loop] == 1)
      loops.splittable.push_back(loop);
  }
  return loops;
}

static ViewLoops getViewLoops(Operation *op) {
  if (auto expand = dyn_cast<ExpandShapeOp>(op))
    return getReshapeLoops(expand.getResultType(),
                           expand.getReassociationIndices());
  if (auto collapse = dyn_cast<CollapseShapeOp>(op))
    return getReshapeLoops(collapse.getSrcType(),
                           collapse.getReassociationIndices());
  if (auto extract = dyn_cast<ExtractSliceOp>(op))
    return getSliceLoops(extract, extract.getSourceType());
  if (auto insert = dyn_cast<InsertSliceOp>(op))
    return getSliceLoops(insert, insert.getDestType());
  auto concat = cast<ConcatOp>(op);
  ViewLoops loops{concat.getResultType().getShape(), {}, {}};
  for (unsigned loop : llvm::seq(loops.sizes.size()))
    if (loop != concat.getDim())
      loops.splittable.push_back(loop);
  return loops;
}

/// Rewrites the sizes that `part`, a copy of `op` on one rank's tensors, has as
/// an attribute.
static void shrinkSizes(Operation *op, Operation *part) {
  ViewLoops whole = getViewLoops(op);
  auto shrink = [&](ArrayRef<int64_t> given, RankedTensorType own) {
    SmallVector<int64_t> sizes(given);
    for (unsigned loop : whole.splittable)
      sizes[loop] = own.getDimSize(loop);
    return sizes;
  };
  if (auto expand = dyn_cast<ExpandShapeOp>(part)) {
    // An operand may repeat a size that the type has.
    OpBuilder b(expand);
    SmallVector<OpFoldResult> sizes = expand.getMixedOutputShape();
    for (unsigned loop : whole.splittable)
      sizes[loop] = b.getIndexAttr(expand.getResultType().getDimSize(loop));
    auto [fixed, computed] = decomposeMixedValues(sizes);
    expand.setStaticOutputShape(fixed);
    expand.getOutputShapeMutable().assign(computed);
  } else if (auto extract = dyn_cast<ExtractSliceOp>(part)) {
    extract.setStaticSizes(
        shrink(extract.getStaticSizes(), extract.getSourceType()));
  } else if (auto insert = dyn_cast<InsertSliceOp>(part)) {
    insert.setStaticSizes(
        shrink(insert.getStaticSizes(), insert.getDestType()));
  }
}

namespace {
template <typename Op>
struct ViewShardingModel
    : shard::ShardingInterface::ExternalModel<ViewShardingModel<Op>, Op> {
  SmallVector<utils::IteratorType> getLoopIteratorTypes(Operation *op) const {
    return SmallVector<utils::IteratorType>(getViewLoops(op).sizes.size(),
                                            utils::IteratorType::parallel);
  }

  SmallVector<AffineMap> getIndexingMaps(Operation *op) const {
    ViewLoops loops = getViewLoops(op);
    int64_t count = loops.sizes.size();
    SmallVector<AffineMap> maps;
    for (Value value :
         llvm::concat<Value>(op->getOperands(), op->getResults())) {
      auto tensor = dyn_cast<RankedTensorType>(value.getType());
      if (tensor && tensor.getRank() == count)
        maps.push_back(
            AffineMap::getMultiDimIdentityMap(count, op->getContext()));
      else
        maps.push_back(AffineMap::getMultiDimMapWithTargets(
            count, tensor ? ArrayRef(loops.reduced) : ArrayRef<unsigned>(),
            op->getContext()));
    }
    return maps;
  }

  LogicalResult partition(Operation *op, ArrayRef<Value> operands,
                          ArrayRef<shard::Sharding> operandShardings,
                          ArrayRef<shard::Sharding> resultShardings,
                          IRMapping &parts, SymbolTableCollection &symbols,
                          OpBuilder &builder) const {
    shard::partitionTriviallyShardableOperation(*op, operands, operandShardings,
                                                resultShardings, parts, symbols,
                                                builder);
    shrinkSizes(op, parts.lookup(op->getResult(0)).getDefiningOp());
    return success();
  }
};
} // namespace

template <typename... Ops>
static void attachViewModels(MLIRContext &context) {
  (Ops::template attachInterface<ViewShardingModel<Ops>>(context), ...);
}

void nsa::attachViewShardingModels(MLIRContext &context) {
  attachViewModels<CollapseShapeOp, ConcatOp, ExpandShapeOp, ExtractSliceOp,
                   InsertSliceOp>(context);
}

bool nsa::isView(Operation *op) {
  return isa<CollapseShapeOp, ConcatOp, ExpandShapeOp, ExtractSliceOp,
             InsertSliceOp>(op);
}

std::string nsa::findViewObstacle(Operation *op, unsigned loop) {
  if (llvm::is_contained(getViewLoops(op).splittable, loop))
    return {};
  return "it moves elements along dimension " + std::to_string(loop) +
         ", or the size of that is unknown";
}
