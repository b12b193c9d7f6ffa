//===- Partition.cpp - One rank's share of a function ---------------------===//

#include "Target/MPI/Partition.h"

#include "Dialect/NSA/CPU/Passes.h"
#include "Dialect/NSA/IR/NSADialect.h"
#include "Dialect/NSA/Scheduling/LoopSplits.h"
#include "Dialect/NSA/Scheduling/Views.h"
#include "Dialect/NSA/Transforms/EmitChecks.h"
#include "Dialect/NSA/Transforms/Passes.h"
#include "Target/MPI/Annotate.h"
#include "Target/MPI/Collectives.h"
#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MPI/IR/MPI.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Shard/IR/ShardDialect.h"
#include "mlir/Dialect/Shard/Interfaces/ShardingInterfaceImpl.h"
#include "mlir/Dialect/Shard/Transforms/Passes.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::nsa;

/// An op that speaks of one rank's data has no meaning on whole tensors.
static LogicalResult refuseCollectives(ModuleOp module) {
  WalkResult result = module.walk([](Operation *op) -> WalkResult {
    if (!isa_and_present<mpi::MPIDialect, shard::ShardDialect>(
            op->getDialect()) ||
        isa<shard::GridOp, shard::ShardingOp, shard::ShardOp>(op))
      return WalkResult::advance();
    return op->emitOpError("belongs to a program that is partitioned already; "
                           "expected whole tensors, with 'shard.shard' "
                           "annotations");
  });
  return failure(result.wasInterrupted());
}

static void dropAnnotation(shard::ShardOp op) {
  op.replaceAllUsesWith(op.getSrc());
  op.erase();
}

/// Erases what the CPU pipeline would refuse: grids, shardings, and the layout
/// entries that tell upstream's passes about MPI.
static void dropDeclarations(ModuleOp module) {
  module.walk([](Operation *op) {
    if (isa<shard::GridOp, shard::ShardingOp>(op) && op->use_empty())
      op->erase();
  });
  for (NamedAttribute attribute : module->getAttrs()) {
    auto entries = dyn_cast<DLTIQueryInterface>(attribute.getValue());
    for (const char *key : {"MPI:Implementation", "MPI:comm_world_rank"})
      if (entries && entries.query(StringAttr::get(module.getContext(), key))
                         .value_or(nullptr))
        module->removeAttr(attribute.getName());
  }
}

LogicalResult nsa::dropSharding(ModuleOp module) {
  if (failed(refuseCollectives(module)))
    return failure();
  module.walk(dropAnnotation);
  dropDeclarations(module);
  return success();
}

static void nameImplementation(ModuleOp module) {
  Builder b(module.getContext());
  DataLayoutEntryInterface entry = DataLayoutEntryAttr::get(
      b.getStringAttr("MPI:Implementation"), b.getStringAttr("MPICH"));
  module->setAttr("mpi.dlti", MapAttr::get(b.getContext(), entry));
}

/// The grid that the annotations use, or else the first. It may be null.
static FailureOr<shard::GridOp> findGrid(ModuleOp module) {
  shard::GridOp grid;
  WalkResult result = module.walk([&](shard::ShardingOp op) -> WalkResult {
    auto own = SymbolTable::lookupNearestSymbolFrom<shard::GridOp>(
        op, op.getGridAttr());
    if (grid && own != grid)
      return op.emitOpError("expected the one grid @")
             << grid.getSymName() << ", but found @" << own.getSymName();
    grid = own;
    return WalkResult::advance();
  });
  if (result.wasInterrupted())
    return failure();
  auto grids = module.getOps<shard::GridOp>();
  return grid || grids.empty() ? grid : *grids.begin();
}

/// The first dynamic size of the grid takes the ranks that the others leave.
static LogicalResult fitGrid(shard::GridOp grid, int64_t ranks) {
  SmallVector<int64_t> shape(grid.getShape());
  int64_t fixed = 1;
  for (int64_t size : shape)
    if (ShapedType::isStatic(size) && llvm::MulOverflow(fixed, size, fixed))
      return grid.emitOpError("has more ranks than 64 bits can count");
  bool isDynamic = ShapedType::isDynamicShape(shape);
  if (isDynamic ? fixed == 0 || ranks % fixed != 0 : ranks != fixed)
    return grid.emitOpError("needs ")
           << (isDynamic ? "a multiple of " : "") << fixed
           << (fixed == 1 ? " rank" : " ranks") << ", but mpirun started "
           << ranks;
  int64_t rest = ranks / fixed;
  for (int64_t &size : shape)
    if (ShapedType::isDynamic(size))
      size = std::exchange(rest, 1);
  grid.setShape(shape);
  return success();
}

/// Upstream shards one block, of linalg ops whose sizes it can see.
static LogicalResult flatten(ModuleOp module) {
  PassManager passes(module.getContext());
  (void)applyPassManagerCLOptions(passes);
  passes.addPass(createExpandDeclarationsPass());
  passes.addPass(createInferShapesPass());
  passes.addNestedPass<func::FuncOp>(createCPULowerTosaPass());
  passes.addPass(createLiftControlFlowToSCFPass());
  passes.addPass(createInlinerPass({}, [](OpPassManager &) {}));
  passes.addPass(createConvertElementwiseToLinalgPass());
  if (failed(passes.run(module)))
    return failure();
  // Checks of sizes then read no tensor, which would have to be gathered.
  lowerExpectations(module);
  return success();
}

static LogicalResult verifyAnnotation(shard::ShardOp op, shard::GridOp grid) {
  auto source = op.getSharding().getDefiningOp<shard::ShardingOp>();
  if (!source)
    return op.emitOpError("expected its sharding to come from "
                          "'shard.sharding'");
  shard::Sharding sharding(op.getSharding());
  if (!sharding.getStaticHaloSizes().empty() ||
      !sharding.getStaticShardedDimsOffsets().empty())
    return source.emitOpError("cannot be run with halos or offsets");
  ArrayRef<int64_t> shape = op.getType().getShape();
  for (auto [dim, split] : llvm::enumerate(sharding.getSplitAxes())) {
    ArrayRef<shard::GridAxis> gridAxes = split.asArrayRef();
    if (gridAxes.empty())
      continue;
    if (dim >= shape.size())
      return op.emitOpError("splits dimension ")
             << dim << " of a tensor of rank " << shape.size();
    if (int last = *llvm::max_element(gridAxes); last >= grid.getRank())
      return source.emitOpError("names axis ")
             << last << " of a grid of rank " << grid.getRank();
    std::string uneven = findUnevenSplit(
        shape[dim], shard::collectiveProcessGroupSize(gridAxes, grid),
        "dimension " + Twine(dim));
    if (!uneven.empty())
      return op.emitOpError("cannot split its tensor: ") << uneven;
  }
  return success();
}

static LogicalResult partition(func::FuncOp function, shard::GridOp grid) {
  if (!function.getBody().hasOneBlock())
    return function.emitOpError("cannot be partitioned, as its jumps cannot "
                                "be turned into structured control flow");
  for (auto op : function.getOps<shard::ShardOp>())
    if (failed(verifyAnnotation(op, grid)))
      return failure();
  if (failed(annotateFully(function, grid)))
    return failure();
  auto passes = PassManager::on<func::FuncOp>(function.getContext());
  (void)applyPassManagerCLOptions(passes);
  passes.addPass(shard::createPartition());
  if (failed(passes.run(function)))
    return failure();
  revealWholeOps(function);
  return success();
}

LogicalResult nsa::partitionForRank(ModuleOp module, StringRef name, int rank,
                                    int ranks) {
  FailureOr<shard::GridOp> grid = findGrid(module);
  if (failed(grid) || failed(refuseCollectives(module)))
    return failure();
  if (!*grid) {
    if (ranks > 1)
      emitWarning(module.lookupSymbol(name)->getLoc())
          << "the module has no 'shard.grid', so each of the " << ranks
          << " ranks computes everything";
    return dropSharding(module);
  }
  if (failed(fitGrid(*grid, ranks)))
    return failure();

  MLIRContext *context = module.getContext();
  context->loadDialect<bufferization::BufferizationDialect, DLTIDialect,
                       linalg::LinalgDialect, NSADialect, scf::SCFDialect,
                       ub::UBDialect>();
  tensor::CastOp::attachInterface<
      shard::ElementwiseShardingInterface<tensor::CastOp>>(*context);
  attachViewShardingModels(*context);
  if (failed(flatten(module)))
    return failure();
  auto function = module.lookupSymbol<func::FuncOp>(name);
  module.walk([&](shard::ShardOp op) {
    if (op->getParentOp() == function)
      return;
    op.emitWarning("an annotation in a branch, a loop or a recursive function "
                   "is ignored");
    dropAnnotation(op);
  });
  if (!function.getOps<shard::ShardOp>().empty() &&
      (failed(partition(function, *grid)) ||
       failed(lowerCollectives(function, *grid, rank))))
    return failure();
  dropDeclarations(module);
  nameImplementation(module);
  return success();
}
