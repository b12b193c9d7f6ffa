//===- Annotate.cpp - A sharding for every tensor -------------------------===//
//
// Upstream's propagation leaves tensors without annotations, and splits loops
// that cannot be split. Its partitioning crashes on the first and miscompiles
// the second, and can reshard by only one grid axis at a time. So what
// propagation finds is a proposal, which this file checks and completes.
//
//===----------------------------------------------------------------------===//

#include "Target/MPI/Annotate.h"

#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "Target/MPI/Splittable.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::nsa;
using shard::ShardingArray;
using shard::ShardOp;

static ShardingArray getSplits(ShardOp op) {
  return toSplits(op.getSharding(), op.getType().getRank());
}

/// Whether a rank can cut its part under `to` from its part under `from`.
static bool canSlice(const ShardingArray &from, const ShardingArray &to) {
  return llvm::all_of_zip(from, to, [](const auto &coarse, const auto &fine) {
    return ArrayRef(fine).take_front(coarse.size()) == ArrayRef(coarse);
  });
}

static bool isSplit(shard::ShardingArrayRef splits) {
  return llvm::any_of(splits, [](const auto &axes) { return !axes.empty(); });
}

/// The tensor that a chain of annotations starts from.
static Value getUnannotated(Value tensor) {
  while (auto annotation = tensor.getDefiningOp<ShardOp>())
    tensor = annotation.getSrc();
  return tensor;
}

static void hideInRegion(Operation *op) {
  CodeBuilder b(op);
  auto region = scf::ExecuteRegionOp::create(b, op->getResultTypes());
  op->replaceAllUsesWith(region);
  b.createBlock(&region.getRegion());
  op->moveBefore(scf::YieldOp::create(b, op->getResults()));
}

void nsa::revealWholeOps(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  for (auto region :
       llvm::make_early_inc_range(function.getOps<scf::ExecuteRegionOp>())) {
    if (!region.getRegion().hasOneBlock())
      continue;
    Operation *yield = region.getRegion().front().getTerminator();
    rewriter.inlineBlockBefore(yield->getBlock(), region);
    rewriter.replaceOp(region, yield->getOperands());
    rewriter.eraseOp(yield);
  }
}

/// A body that uses no value from outside can have its sum split.
static void sinkConstants(linalg::LinalgOp op) {
  auto b = OpBuilder::atBlockBegin(op.getBlock());
  visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *use) {
    if (matchPattern(use->get(), m_Constant()))
      use->set(b.clone(*use->get().getDefiningOp())->getResult(0));
  });
}

namespace {
/// Visits ops in order, so that an annotation defines each ranked operand.
class Annotator {
public:
  Annotator(shard::GridOp grid, Proposals proposals)
      : b(grid), grid(grid), proposals(std::move(proposals)) {}

  void run(Block &block);

private:
  ShardOp annotate(Value tensor, const ShardingArray &splits, bool isForUsers);
  /// Null `splits` mean that the tensor is whole, here and in `use`.
  void define(Value tensor, const ShardingArray *splits = nullptr);
  /// Tells whether ranks must exchange data for this use.
  bool use(OpOperand &operand, const ShardingArray *splits = nullptr);
  bool scaleSize(tensor::DimOp op);
  void visit(Operation *op);

  CodeBuilder b;
  shard::GridOp grid;
  Proposals proposals;
  /// For each tensor, the ways in which the ranks hold it by now.
  DenseMap<Value, SmallVector<ShardOp>> forms;
  SmallVector<Operation *> wholeOps;
};
} // namespace

ShardOp Annotator::annotate(Value tensor, const ShardingArray &splits,
                            bool isForUsers) {
  auto sharding = shard::ShardingOp::create(b, toSharding(grid, splits));
  return ShardOp::create(b, tensor, sharding, isForUsers);
}

void Annotator::define(Value tensor, const ShardingArray *splits) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (!type)
    return;
  b.setInsertionPointAfterValue(tensor);
  ShardOp annotation =
      annotate(tensor, splits ? *splits : ShardingArray(type.getRank()), false);
  tensor.replaceAllUsesExcept(annotation, annotation);
  forms[tensor].push_back(annotation);
}

bool Annotator::use(OpOperand &operand, const ShardingArray *splits) {
  auto form = operand.get().getDefiningOp<ShardOp>();
  if (!form)
    return false;
  ShardingArray wanted =
      splits ? *splits : ShardingArray(form.getType().getRank());
  SmallVector<ShardOp> &known = forms[getUnannotated(form)];
  for (ShardOp other : known)
    if (canSlice(getSplits(other), wanted) && getSplits(form) != wanted)
      form = other;

  ShardingArray held = getSplits(form);
  bool gathers = !canSlice(held, wanted);
  auto step = [&] { form = known.emplace_back(annotate(form, held, true)); };
  for (auto [own, target] : llvm::zip_equal(held, wanted))
    while (ArrayRef(target).take_front(own.size()) != ArrayRef(own)) {
      own.pop_back();
      step();
    }
  for (auto [own, target] : llvm::zip_equal(held, wanted))
    while (own.size() < target.size()) {
      own.push_back(target[own.size()]);
      step();
    }
  operand.set(annotate(form, wanted, true));
  return gathers;
}

/// A size needs no elements. It is that of a part, times the number of parts.
bool Annotator::scaleSize(tensor::DimOp op) {
  auto form = op.getSource().getDefiningOp<ShardOp>();
  std::optional<int64_t> dim = op.getConstantIndex();
  if (!form || !dim || *dim < 0 || *dim >= form.getType().getRank())
    return false;
  ShardingArray splits = getSplits(form);
  use(op.getSourceMutable(), &splits);
  b.setInsertionPointAfter(op);
  auto whole = arith::MulIOp::create(
      b, op, b.index(shard::collectiveProcessGroupSize(splits[*dim], grid)));
  op.getResult().replaceAllUsesExcept(whole, whole);
  return true;
}

void Annotator::visit(Operation *op) {
  if (auto size = dyn_cast<tensor::DimOp>(op); size && scaleSize(size))
    return;
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    sinkConstants(structured);

  auto find = [op](unsigned loop, int64_t parts) {
    return findObstacle(op, loop, parts);
  };
  SmallVector<ShardingArray, 0> splits;
  std::string obstacle = "it cannot be split";
  if (isSplittable(op)) {
    LoopSplits loops(cast<shard::ShardingInterface>(op).getIndexingMaps(), grid,
                     find);
    for (OpOperand &operand : op->getOpOperands())
      if (auto form = operand.get().getDefiningOp<ShardOp>())
        loops.wish(operand.getOperandNumber(), getSplits(form));
    obstacle = loops.getObstacle().empty() ? "its tensors are split differently"
                                           : loops.getObstacle();
    for (auto [number, proposed] : llvm::enumerate(proposals[op]))
      loops.wish(number, proposed);
    if (isSplit(loops.getLoops()))
      for (unsigned number :
           llvm::seq(op->getNumOperands() + op->getNumResults()))
        splits.push_back(loops.getSplits(number));
  }
  auto getOwn = [&](unsigned number) {
    return splits.empty() ? nullptr : &splits[number];
  };

  bool gathers = false;
  for (OpOperand &operand : op->getOpOperands())
    gathers |= use(operand, getOwn(operand.getOperandNumber()));
  visitUsedValuesDefinedAbove(
      op->getRegions(), [&](OpOperand *operand) { gathers |= use(*operand); });
  for (OpResult result : op->getResults())
    define(result, getOwn(op->getNumOperands() + result.getResultNumber()));
  if (isa<func::ReturnOp>(op))
    return;
  if (gathers)
    emitWarning(op->getLoc()) << "the ranks gather an operand of '"
                              << op->getName() << "': " << obstacle;
  if (splits.empty() && isa<shard::ShardingInterface>(op))
    wholeOps.push_back(op);
}

void Annotator::run(Block &block) {
  auto ops = llvm::to_vector(llvm::make_pointer_range(block));
  for (Value argument : block.getArguments())
    define(argument);
  for (Operation *op : ops) {
    b.setLoc(op->getLoc());
    b.setInsertionPoint(op);
    auto given = dyn_cast<ShardOp>(op);
    if (!given) {
      visit(op);
      continue;
    }
    ShardingArray splits = getSplits(given);
    use(given.getSrcMutable(), &splits);
    given.replaceAllUsesWith(given.getSrc());
    given.erase();
  }
  llvm::for_each(wholeOps, hideInRegion);
}

LogicalResult nsa::annotateFully(func::FuncOp function, shard::GridOp grid) {
  FailureOr<Proposals> proposals = propagateShardings(function);
  if (failed(proposals))
    return failure();
  Annotator(grid, std::move(*proposals)).run(function.front());
  return success();
}
