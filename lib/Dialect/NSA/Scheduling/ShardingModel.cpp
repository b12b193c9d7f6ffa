//===- ShardingModel.cpp - ShardingInterface for the operators ------------===//
//
// The first loops are the op's axes. Each dimension that runs along none of
// them has a loop of its own, which is never split.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NSA/Scheduling/ExternalModels.h"
#include "Dialect/NSA/Scheduling/LoopSplits.h"
#include "Dialect/NSA/Shape/Axes.h"
#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "mlir/Dialect/Shard/IR/ShardDialect.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::nsa;
using shard::Sharding;

static SmallVector<OpTensor> getTensors(Operation *op) {
  SmallVector<OpTensor> tensors(op->getOpOperands().begin(),
                                op->getOpOperands().end());
  llvm::append_range(tensors, op->getResults());
  return tensors;
}

/// The dimension of tensor `number` that is split with `axis`, or null. A lone
/// group is not: every rank has its key head.
static const AxisDim *findSplitDim(const Axis &axis, unsigned number) {
  const AxisDim *dim = axis.find(number);
  bool isShared = dim && dim->relation == AxisDim::Groups &&
                  axis.getSize(AxisDim::Groups) == 1;
  return isShared ? nullptr : dim;
}

static SmallVector<AffineMap> getLoopMaps(Operation *op) {
  std::optional<Axes> axes = getAxes(op);
  if (!axes)
    return {};
  unsigned count = axes->size();
  SmallVector<SmallVector<unsigned>> loops;
  for (OpTensor tensor : getTensors(op)) {
    constexpr unsigned kOwnLoop = -1;
    auto &own = loops.emplace_back(tensor.getType().getRank(), kOwnLoop);
    for (auto [loop, axis] : llvm::enumerate(*axes))
      if (const AxisDim *dim = findSplitDim(axis, tensor.number))
        own[dim->dim] = loop;
    for (unsigned &loop : own)
      if (loop == kOwnLoop)
        loop = count++;
  }
  return llvm::map_to_vector(loops, [&](ArrayRef<unsigned> own) {
    return AffineMap::getMultiDimMapWithTargets(count, own, op->getContext());
  });
}

static bool sumsOver(const Axis &axis, Value result) {
  return axis.isSummed && !findSplitDim(axis, OpTensor(result).number);
}

static SmallVector<utils::IteratorType> getLoopTypes(Operation *op) {
  std::optional<Axes> axes = getAxes(op);
  if (!axes)
    return {};
  SmallVector<utils::IteratorType> types(getLoopMaps(op).back().getNumDims(),
                                         utils::IteratorType::parallel);
  for (auto [type, axis] : llvm::zip(types, *axes))
    for (Value result : op->getResults())
      if (sumsOver(axis, result))
        type = utils::IteratorType::reduction;
  return types;
}

std::string nsa::findOperatorObstacle(Operation *op, unsigned loop,
                                      int64_t parts) {
  Axes axes = *getAxes(op);
  if (loop >= axes.size())
    return "each rank needs all of a dimension that is split";
  const Axis &axis = axes[loop];
  std::string what = ("axis " + Twine(loop) + " (" + axis.name + ")").str();
  std::string refusal = what + " cannot be split: " + axis.reason.str();
  if (axis.kind != Axis::Independent)
    return refusal;
  if (axis.dims.size() == 1)
    return what + " is broadcast in every operand";
  for (const AxisDim &dim : axis.dims) {
    if (!findSplitDim(axis, dim.tensor.number)) {
      if (dim.tensor.isResult && !axis.isSummed)
        return refusal;
      continue;
    }
    std::string uneven = findUnevenSplit(
        dim.getSize(), parts,
        dim.relation == AxisDim::Groups ? "the key heads" : what);
    if (!uneven.empty())
      return uneven;
  }
  return {};
}

/// The one grid of `shardings`. It is null if they have none, or several.
static shard::GridOp findGrid(Operation *op, ArrayRef<Sharding> shardings) {
  SetVector<SymbolRefAttr> names;
  for (const Sharding &sharding : shardings)
    if (sharding)
      names.insert(sharding.getGridAttr());
  if (names.size() != 1)
    return nullptr;
  return SymbolTable::lookupNearestSymbolFrom<shard::GridOp>(op, names[0]);
}

/// Whether propagation has yet to bring a split to an operand of `op`.
static bool awaitsSplit(Operation *op) {
  SetVector<Operation *> pending;
  pending.insert(op);
  for (size_t next = 0; next < pending.size(); ++next)
    for (Value operand : pending[next]->getOperands()) {
      auto annotation = operand.getDefiningOp<shard::ShardOp>();
      if (annotation && next > 0 &&
          !shard::isFullReplication(annotation.getSharding()))
        return true;
      if (auto producer = operand.getDefiningOp<shard::ShardingInterface>();
          producer && !annotation)
        pending.insert(producer);
    }
  return false;
}

static SmallVector<Sharding, 0> concatenate(ArrayRef<Sharding> operands,
                                            ArrayRef<Sharding> results) {
  SmallVector<Sharding, 0> all(operands);
  llvm::append_range(all, results);
  return all;
}

/// A loop that cannot be split stays whole, and upstream reshards around it.
static shard::ShardingOption chooseOption(Operation *op,
                                          ArrayRef<Sharding> shardings) {
  shard::GridOp grid = findGrid(op, shardings);
  // A replicated `lens` is no reason to replicate the whole op.
  if (!grid || !getAxes(op) ||
      (llvm::all_of(shardings, shard::isFullReplication) && awaitsSplit(op)))
    return shard::ShardingOption::makeEmpty();
  auto findObstacle = [&](unsigned loop, int64_t parts) {
    return findOperatorObstacle(op, loop, parts);
  };
  LoopSplits splits(getLoopMaps(op), grid, findObstacle);
  for (OpTensor tensor : getTensors(op))
    splits.wish(tensor.number,
                toSplits(shardings[tensor.number], tensor.getType().getRank()));
  return {splits.getLoops(), FlatSymbolRefAttr::get(grid.getSymNameAttr())};
}

/// Requires that `shardings` are exactly those of one split of the loops.
static LogicalResult grantAll(Operation *op, ArrayRef<Sharding> shardings,
                              LoopSplits &splits) {
  SmallVector<OpTensor> tensors = getTensors(op);
  auto getGiven = [&](OpTensor tensor) {
    return toSplits(shardings[tensor.number], tensor.getType().getRank());
  };
  for (OpTensor tensor : tensors)
    splits.wish(tensor.number, getGiven(tensor));
  if (!splits.getObstacle().empty())
    return op->emitOpError("cannot be partitioned as annotated: ")
           << splits.getObstacle();
  for (OpTensor tensor : tensors) {
    const Sharding &sharding = shardings[tensor.number];
    if (!sharding.getStaticHaloSizes().empty() ||
        !sharding.getStaticShardedDimsOffsets().empty())
      return op->emitOpError("cannot be partitioned with halos or offsets");
    if (!tensor.value.use_empty() &&
        getGiven(tensor) != splits.getSplits(tensor.number))
      return op->emitOpError("cannot be partitioned as annotated: ")
             << (tensor.isResult ? "result #" : "operand #")
             << tensor.number - (tensor.isResult ? op->getNumOperands() : 0)
             << " is not split as the other tensors are; run "
                "--sharding-propagation first";
  }
  return success();
}

/// Declared sizes are those of whole tensors, which the function no longer has.
static void dropDeclaredSizes(FunctionOpInterface function) {
  function->removeAttr(NSADialect::kAssumeAttrName);
  for (unsigned argument : llvm::seq(function.getNumArguments()))
    function.removeArgAttr(argument, NSADialect::kSizesAttrName);
}

static LogicalResult partitionOperator(Operation *op, ValueRange operands,
                                       ArrayRef<Sharding> shardings,
                                       IRMapping &locals, OpBuilder &builder) {
  CodeBuilder b(op->getLoc(), builder);
  if (llvm::all_of(shardings, shard::isFullReplication)) {
    b.clone(*op, locals);
    return success();
  }
  std::optional<Axes> axes = getAxes(op);
  shard::GridOp grid = findGrid(op, shardings);
  if (!axes || !grid)
    return op->emitOpError("can be partitioned only with ranked tensors, and "
                           "on one grid");
  auto findObstacle = [&](unsigned loop, int64_t parts) {
    return findOperatorObstacle(op, loop, parts);
  };
  LoopSplits splits(getLoopMaps(op), grid, findObstacle);
  if (failed(grantAll(op, shardings, splits)))
    return failure();

  if (auto function = op->getParentOfType<FunctionOpInterface>())
    dropDeclaredSizes(function);

  // For each result, the grid axes along which ranks have a part of its sum.
  shard::ShardingArray partial(op->getNumResults());
  for (auto [result, gridAxes] : llvm::zip_equal(op->getResults(), partial))
    for (auto [axis, split] : llvm::zip(*axes, splits.getLoops()))
      if (sumsOver(axis, result) && !result.use_empty())
        llvm::append_range(gridAxes, split);
  // A sum is rounded once, so its parts are computed in f32.
  bool hasParts = llvm::any_of(partial, [](auto &own) { return !own.empty(); });
  auto widen = [&](Type type) -> Type {
    bool isFloat = isa<FloatType>(getElementTypeOrSelf(type));
    return hasParts && isFloat ? cast<TensorType>(type).clone(b.getF32Type())
                               : type;
  };

  Values inputs(operands);
  for (Value &input : inputs)
    if (Type wide = widen(input.getType()); wide != input.getType())
      input = arith::ExtFOp::create(b, wide, input);
  Operation *local = b.clone(*op);
  local->setOperands(inputs);
  for (auto [whole, result, gridAxes] :
       llvm::zip_equal(op->getResults(), local->getResults(), partial)) {
    Type type = shard::shardType(
        whole.getType(), grid,
        toSharding(grid, splits.getSplits(OpTensor(whole).number)));
    result.setType(widen(type));
    Value value = result;
    if (!gridAxes.empty())
      value = shard::AllReduceOp::create(b, value, grid.getSymName(), gridAxes,
                                         shard::ReductionKind::Sum);
    if (value.getType() != type)
      value = arith::TruncFOp::create(b, type, value);
    locals.map(whole, value);
  }
  return success();
}

namespace {
template <typename OpT>
struct ShardingModel final
    : shard::ShardingInterface::ExternalModel<ShardingModel<OpT>, OpT> {
  SmallVector<utils::IteratorType> getLoopIteratorTypes(Operation *op) const {
    return getLoopTypes(op);
  }

  SmallVector<shard::ReductionKind>
  getReductionLoopIteratorKinds(Operation *op) const {
    return SmallVector<shard::ReductionKind>(
        llvm::count_if(getLoopTypes(op), shard::isReductionLoop),
        shard::ReductionKind::Sum);
  }

  SmallVector<AffineMap> getIndexingMaps(Operation *op) const {
    return getLoopMaps(op);
  }

  FailureOr<shard::ShardingOption>
  getShardingOption(Operation *op, ArrayRef<Sharding> operands,
                    ArrayRef<Sharding> results) const {
    return chooseOption(op, concatenate(operands, results));
  }

  LogicalResult partition(Operation *op, ArrayRef<Value> localOperands,
                          ArrayRef<Sharding> operands,
                          ArrayRef<Sharding> results, IRMapping &locals,
                          SymbolTableCollection &, OpBuilder &builder) const {
    return partitionOperator(op, localOperands, concatenate(operands, results),
                             locals, builder);
  }
};
} // namespace

void nsa::registerShardingModels(DialectRegistry &registry) {
  registry.addExtension(
      +[](MLIRContext *context, NSADialect *, shard::ShardDialect *) {
        attachToOperators<ShardingModel>(*context);
      });
}
