//===- Splittable.cpp - What upstream partitions correctly ----------------===//

#include "Target/MPI/Splittable.h"

#include "Dialect/NSA/IR/NSAOps.h"
#include "Dialect/NSA/Scheduling/Views.h"
#include "Dialect/NSA/Shape/Axes.h"
#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Shard/Transforms/Passes.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::nsa;

static SmallVector<Type> getAllTypes(Operation *op) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  return types;
}

bool nsa::isSplittable(Operation *op) {
  auto isPlain = [](Type type) {
    return isa<RankedTensorType>(type) || type.isIntOrIndexOrFloat();
  };
  return (isa<ShapeRuleOpInterface, linalg::LinalgOp, tensor::CastOp>(op) ||
          isView(op)) &&
         isa<shard::ShardingInterface>(op) && op->getNumResults() > 0 &&
         llvm::all_of(getAllTypes(op), isPlain) &&
         llvm::all_of(
             cast<shard::ShardingInterface>(op).getIndexingMaps(),
             [](AffineMap map) { return map.isProjectedPermutation(); });
}

/// Upstream takes some other reductions for sums, and MPI's minimum and maximum
/// treat NaN and signs in their own way.
static bool isPlainSum(linalg::LinalgOp op) {
  SmallVector<Operation *> combiners;
  if (op.getNumDpsInits() != 1 ||
      !matchReduction(op.getRegionOutputArgs(), 0, combiners) ||
      combiners.size() != 1 ||
      !isa<arith::AddFOp, arith::AddIOp>(combiners.front()))
    return false;
  Type type = combiners.front()->getResult(0).getType();
  // Upstream forgets to map what the body takes from outside.
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op->getRegions(), captured);
  return captured.empty() && type.isIntOrFloat() &&
         llvm::is_contained({16U, 32U, 64U}, type.getIntOrFloatBitWidth());
}

static std::string findLinalgObstacle(linalg::LinalgOp op, unsigned loop) {
  std::string subject = "loop " + std::to_string(loop);
  if (op->walk([&](linalg::IndexOp index) {
          return WalkResult(failure(index.getDim() == loop));
        }).wasInterrupted())
    return subject + " cannot be split, as the body reads its index";
  bool isReduced = llvm::any_of(op.getDpsInitsMutable(), [&](OpOperand &init) {
    return !op.getMatchingIndexingMap(&init).isFunctionOfDim(loop);
  });
  if (isReduced != shard::isReductionLoop(op.getIteratorTypesArray()[loop]) ||
      (isReduced && !isPlainSum(op)))
    return subject + " cannot be split, as it is a reduction but no plain sum";
  return {};
}

std::string nsa::findObstacle(Operation *op, unsigned loop, int64_t parts) {
  if (isa<ShapeRuleOpInterface>(op))
    return findOperatorObstacle(op, loop, parts);
  if (isView(op))
    if (std::string obstacle = findViewObstacle(op, loop); !obstacle.empty())
      return obstacle;
  AffineExpr variable = getAffineDimExpr(loop, op->getContext());
  for (auto [type, map] :
       llvm::zip_equal(getAllTypes(op),
                       cast<shard::ShardingInterface>(op).getIndexingMaps()))
    if (std::optional<unsigned> dim = map.getResultPosition(variable))
      if (std::string uneven =
              findUnevenSplit(cast<ShapedType>(type).getDimSize(*dim), parts,
                              "loop " + Twine(loop));
          !uneven.empty())
        return uneven;
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  return structured ? findLinalgObstacle(structured, loop) : "";
}

/// Propagation stops at an op without ShardingInterface, and builds invalid IR
/// around a tensor of rank 0 or a scalar that is no constant.
static bool canPropagate(Operation *op) {
  auto hasRankZero = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.getRank() == 0;
  };
  return isa<func::ReturnOp, shard::ShardingOp>(op) ||
         ((isa<shard::ShardOp>(op) || isSplittable(op)) &&
          llvm::none_of(getAllTypes(op), hasRankZero));
}

/// Puts constants in the place of all that propagation cannot look at.
static void hideObstacles(Block &block) {
  auto b = OpBuilder::atBlockBegin(&block);
  auto hide = [&](Value value) {
    value.replaceAllUsesWith(
        ub::PoisonOp::create(b, value.getLoc(), value.getType()));
  };
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (canPropagate(&op))
      continue;
    b.setInsertionPointToStart(&block);
    llvm::for_each(op.getResults(), hide);
    op.erase();
  }
  b.setInsertionPointToStart(&block);
  for (Value argument : block.getArguments())
    if (!isa<TensorType>(argument.getType()))
      hide(argument);
}

FailureOr<Proposals> nsa::propagateShardings(func::FuncOp function) {
  IRMapping copies;
  OwningOpRef<func::FuncOp> sketch(
      cast<func::FuncOp>(OpBuilder(function).clone(*function, copies)));
  hideObstacles(sketch->front());
  auto passes = PassManager::on<func::FuncOp>(function.getContext());
  (void)applyPassManagerCLOptions(passes);
  // Going backwards first, a whole result would make all before it whole.
  passes.addPass(shard::createShardingPropagation(
      {shard::TraversalOrder::ForwardBackward}));
  if (failed(passes.run(*sketch)))
    return failure();

  Proposals proposals;
  for (Operation &op : function.front()) {
    if (!isSplittable(&op) || !canPropagate(&op))
      continue;
    auto propose = [&](Type type, const auto &found) {
      proposals[&op].push_back(
          succeeded(found)
              ? toSplits(found->second, cast<ShapedType>(type).getRank())
              : shard::ShardingArray());
    };
    Operation *copy = copies.lookup(&op);
    for (OpOperand &operand : copy->getOpOperands())
      propose(operand.get().getType(), shard::getSharding(operand));
    for (OpResult result : copy->getResults())
      propose(result.getType(), shard::getSharding(result));
  }
  return proposals;
}
