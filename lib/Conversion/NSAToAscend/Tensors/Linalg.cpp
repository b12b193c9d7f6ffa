//===- Linalg.cpp - From structured ops to aclnn operators ----------------===//
//
// Each operand becomes a view with one dimension for each loop, of size 1 where
// the operand does not vary. The body then runs op by op on whole tensors. So
// named ops and generics need no separate code.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NSAToAscend/Tensors/Linalg.h"

#include "Conversion/NSAToAscend/Tensors/Elementwise.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Support/DebugStringHelper.h"

using namespace mlir;
using namespace mlir::nsa;

/// The op that adds each term to result `index`, or takes the larger, or null.
static Operation *findCombiner(linalg::LinalgOp op, unsigned index) {
  Value total = op.getRegionOutputArgs()[index];
  Operation *combiner =
      op.getBlock()->getTerminator()->getOperand(index).getDefiningOp();
  bool isKnown = isa_and_present<arith::AddFOp, arith::AddIOp,
                                 arith::MaximumFOp, arith::MaxSIOp>(combiner);
  return isKnown && combiner->hasOneUse() && total.hasOneUse() &&
                 *total.user_begin() == combiner
             ? combiner
             : nullptr;
}

/// Whether `map` holds only constants and distinct loops.
static bool isPlainAccess(AffineMap map) {
  llvm::SmallDenseSet<AffineExpr> loops;
  return llvm::all_of(map.getResults(), [&](AffineExpr index) {
    return isa<AffineConstantExpr>(index) ||
           (isa<AffineDimExpr>(index) && loops.insert(index).second);
  });
}

std::string nsa::findObstacle(linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics() ||
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<UnrankedTensorType>))
    return "expected ranked tensors";
  if (op.getNumLoops() > ascend::kMaxLaunchRank)
    return "expected at most " + std::to_string(ascend::kMaxLaunchRank) +
           " loops, but found " + std::to_string(op.getNumLoops());
  for (AffineMap map : op.getIndexingMapsArray())
    if (!isPlainAccess(map))
      return "expected indexing maps of distinct loops and constants, but "
             "found " +
             debugString(map);
  for (Operation &inner : op.getBlock()->without_terminator())
    if (!isa<arith::ConstantOp, linalg::IndexOp>(inner) &&
        !hasElementwiseOperator(&inner))
      return describeMissingOperator(&inner) + " in its body";
  for (Operation &inner : *op.getBlock())
    for (Type type : inner.getOperandTypes())
      if (ascend::getDataTypeName(type).empty())
        return "the device has no scalar of type " + debugString(type);

  for (auto [index, init] : llvm::enumerate(op.getDpsInitsMutable())) {
    AffineMap map = op.getMatchingIndexingMap(&init);
    if (!map.isProjectedPermutation(/*allowZeroInResults=*/false) ||
        map.getNumResults() != op.getNumParallelLoops() ||
        llvm::any_of(llvm::enumerate(op.getIteratorTypesArray()), [&](auto it) {
          return it.value() == utils::IteratorType::reduction &&
                 map.isFunctionOfDim(it.index());
        }))
      return "expected each result to be indexed by the parallel loops, but "
             "found " +
             debugString(map);
    if (op.getNumReductionLoops() > 0 && !findCombiner(op, index))
      return "expected its reduction to be a sum or a maximum";
  }
  return "";
}

namespace {
class StructuredLowering {
public:
  StructuredLowering(HostCodeBuilder &host, linalg::LinalgOp op,
                     ValueRange deviceOperands);
  Value lowerResult(unsigned index);

private:
  /// An operand with one dimension for each of `loops`.
  DeviceView align(OpOperand &operand);
  DeviceView evaluate(Value scalar);
  DeviceView reduce(Operation *combiner, Value total);
  DeviceView contract(arith::MulFOp product);
  /// Of a view that `evaluate` gave, the dimensions of result `index`.
  Value finish(const DeviceView &view, unsigned index);

  int findDim(AffineExpr loop) const {
    return llvm::find(loops, cast<AffineDimExpr>(loop).getPosition()) -
           loops.begin();
  }

  HostCodeBuilder &host;
  linalg::LinalgOp op;
  ValueRange deviceOperands;
  /// The loop of each dimension: those of the first result in its order, so
  /// that it needs no transpose, and then the reductions.
  SmallVector<unsigned> loops;
  Shape extents;
  DenseMap<Value, DeviceView> views;
};
} // namespace

StructuredLowering::StructuredLowering(HostCodeBuilder &host,
                                       linalg::LinalgOp op,
                                       ValueRange deviceOperands)
    : host(host), op(op), deviceOperands(deviceOperands),
      extents(op.getNumLoops()) {
  for (AffineExpr loop :
       op.getMatchingIndexingMap(op.getDpsInitOperand(0)).getResults())
    loops.push_back(cast<AffineDimExpr>(loop).getPosition());
  SmallVector<unsigned> reductions;
  op.getReductionDims(reductions);
  loops.append(reductions);

  for (OpOperand &operand : op->getOpOperands()) {
    if (op.isScalar(&operand))
      continue;
    for (auto [index, size] :
         llvm::zip_equal(op.getMatchingIndexingMap(&operand).getResults(),
                         host.getOperandShape(operand))) {
      if (!isa<AffineDimExpr>(index))
        continue;
      Size &extent = extents[findDim(index)];
      if (!extent.known && (size.known || !extent.value))
        extent = size;
    }
  }
}

DeviceView StructuredLowering::align(OpOperand &operand) {
  SmallVector<int> order(loops.size(), -1);
  Value device = deviceOperands[operand.getOperandNumber()];
  if (OpFoldResult element =
          op.isScalar(&operand) ? device : findUniformElement(operand.get()))
    return DeviceView::ofScalar(host, element).permute(order);

  ArrayRef<AffineExpr> indices =
      op.getMatchingIndexingMap(&operand).getResults();
  Shape shape = host.getOperandShape(operand);
  for (auto [dim, index] : llvm::enumerate(indices)) {
    if (isa<AffineDimExpr>(index)) {
      order[findDim(index)] = dim;
      shape[dim] = extents[findDim(index)];
    }
  }
  DeviceView view(host, device, shape);
  for (auto [dim, index] : llvm::enumerate(indices))
    if (auto constant = dyn_cast<AffineConstantExpr>(index))
      view = view.slice(dim, constant.getValue(), 1);
  return view.permute(order);
}

DeviceView StructuredLowering::evaluate(Value scalar) {
  if (DeviceView known = views.lookup(scalar))
    return known;
  SmallVector<int> order(loops.size(), -1);
  Operation *producer = scalar.getDefiningOp();
  DeviceView view;
  if (scalar.getParentBlock() != op.getBlock() ||
      isa_and_present<arith::ConstantOp>(producer)) {
    view = DeviceView::ofScalar(host, scalar).permute(order);
  } else if (!producer) {
    view = align(op->getOpOperand(cast<BlockArgument>(scalar).getArgNumber()));
  } else if (auto index = dyn_cast<linalg::IndexOp>(producer)) {
    int dim = findDim(host.b.getAffineDimExpr(index.getDim()));
    order[dim] = 0;
    view = DeviceView::iota(host, extents[dim]).permute(order);
  } else {
    view = applyElementwise(
        producer, llvm::map_to_vector<3>(producer->getOperands(),
                                         [&](Value x) { return evaluate(x); }));
  }
  return views[scalar] = view;
}

/// The sum of `product` over the reductions, or null unless that is a matrix
/// product.
DeviceView StructuredLowering::contract(arith::MulFOp product) {
  // aclnnMatmul sums 16-bit factors in f32 by itself.
  auto findNarrow = [&](Value factor) {
    auto widening = factor.getDefiningOp<arith::ExtFOp>();
    return widening && widening->getBlock() == op.getBlock() ? widening.getIn()
                                                             : factor;
  };
  Value left = findNarrow(product.getLhs()),
        right = findNarrow(product.getRhs());
  if (left.getType() != right.getType()) {
    left = product.getLhs();
    right = product.getRhs();
  }
  if (left.getType().isF32() && host.getChip() == Chip::Ascend310P)
    return {};

  DeviceView lhs = evaluate(left), rhs = evaluate(right);
  SmallVector<int> batch, rows, columns, depth;
  for (int dim : llvm::seq<int>(loops.size())) {
    bool inLhs = lhs.getSize(dim).known != 1;
    bool inRhs = rhs.getSize(dim).known != 1;
    if (dim < static_cast<int>(op.getNumParallelLoops())) {
      if (inLhs || inRhs)
        (!inRhs ? rows : !inLhs ? columns : batch).push_back(dim);
    } else if (inLhs && inRhs) {
      depth.push_back(dim);
    } else if (extents[dim].known != 1) {
      return {};
    }
  }
  if (rows.empty() && columns.empty())
    return {};

  auto asMatrices = [&](const DeviceView &x, ArrayRef<int> first,
                        ArrayRef<int> second) {
    auto merge = [&](ArrayRef<int> outer, ArrayRef<int> inner, bool mayCopy) {
      SmallVector<int> order;
      Shape shape;
      for (ArrayRef<int> group : {ArrayRef(batch), outer, inner}) {
        llvm::append_range(order, group);
        shape.push_back(host.product(
            llvm::map_to_vector(group, [&](int dim) { return extents[dim]; })));
      }
      DeviceView ordered = x.permute(order);
      return mayCopy || ordered.isDense() ? ordered.reshape(shape)
                                          : DeviceView();
    };
    if (DeviceView plain = merge(first, second, /*mayCopy=*/false))
      return plain;
    return merge(second, first, /*mayCopy=*/true).permute({0, 2, 1});
  };
  lhs = asMatrices(lhs, rows, depth);
  rhs = asMatrices(rhs, depth, columns);

  Shape shape;
  SmallVector<int> order(loops.size(), -1);
  for (int dim : llvm::concat<int>(batch, rows, columns)) {
    order[dim] = shape.size();
    shape.push_back(extents[dim]);
  }
  return multiplyMatrices(lhs, rhs, product.getType())
      .reshape(shape)
      .permute(order);
}

DeviceView StructuredLowering::reduce(Operation *combiner, Value total) {
  Value term = combiner->getOperand(combiner->getOperand(0) == total);
  bool isSum = isa<arith::AddFOp, arith::AddIOp>(combiner);
  DeviceView reduced;
  if (auto product = term.getDefiningOp<arith::MulFOp>();
      isSum && product && product->getBlock() == op.getBlock())
    reduced = contract(product);
  if (!reduced)
    reduced = reduceDims(isSum ? "ReduceSum" : "Amax",
                         evaluate(term).broadcast(extents),
                         llvm::to_vector(llvm::seq<int64_t>(
                             op.getNumParallelLoops(), loops.size())));

  Value init = op->getOperand(cast<BlockArgument>(total).getArgNumber());
  auto start = dyn_cast_if_present<Attribute>(findUniformElement(init));
  if (isSum && start &&
      (matchPattern(start, m_AnyZeroFloat()) || matchPattern(start, m_Zero())))
    return reduced;
  return applyElementwise(combiner, {evaluate(total), reduced});
}

Value StructuredLowering::finish(const DeviceView &view, unsigned index) {
  SmallVector<int> order;
  Shape shape;
  for (AffineExpr loop :
       op.getMatchingIndexingMap(op.getDpsInitOperand(index)).getResults()) {
    order.push_back(findDim(loop));
    shape.push_back(extents[order.back()]);
  }
  return view.permute(order).broadcast(shape).toTensor();
}

Value StructuredLowering::lowerResult(unsigned index) {
  if (op.getNumReductionLoops() == 0)
    return finish(evaluate(op.getBlock()->getTerminator()->getOperand(index)),
                  index);

  // The views of one branch do not reach the next.
  Value total = op.getRegionOutputArgs()[index];
  Type type = ascend::DeviceTensorType::get(RankedTensorType::get(
      SmallVector<int64_t>(op.getNumParallelLoops(), ShapedType::kDynamic),
      total.getType()));
  auto yield = [&](const DeviceView &view) -> Values {
    views.clear();
    return {host.castTo(type, finish(view, index))};
  };
  return host.b
      .choose(
          host.isEmpty(ArrayRef(extents).drop_front(op.getNumParallelLoops())),
          [&] { return yield(evaluate(total)); },
          [&] { return yield(reduce(findCombiner(op, index), total)); })
      .front();
}

Values nsa::lowerStructuredOp(HostCodeBuilder &host, linalg::LinalgOp op,
                              ValueRange deviceOperands) {
  if (op->getNumResults() == 0)
    return {};
  StructuredLowering lowering(host, op, deviceOperands);
  return llvm::map_to_vector(
      llvm::seq(op->getNumResults()),
      [&](unsigned index) { return lowering.lowerResult(index); });
}
