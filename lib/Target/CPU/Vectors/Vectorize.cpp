//===- Vectorize.cpp - The vectorising pass -------------------------------===//

#include "Dialect/NSA/CPU/Passes.h"
#include "Target/CPU/IR/CPUOps.h"
#include "Target/CPU/Loops/PlainNest.h"
#include "Target/CPU/Loops/Unswitch.h"
#include "Target/CPU/Vectors/RowReductions.h"
#include "Target/CPU/Vectors/Rows.h"
#include "Target/CPU/Vectors/Stream.h"
#include "Target/CPU/Vectors/Sums.h"
#include "mlir/Analysis/AliasAnalysis.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/Dialect/SCF/Utils/Utils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CPUVECTORIZEPASS
#include "Dialect/NSA/CPU/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

/// Moves each op out of the loops that it does not depend on. Loads may move
/// too, as no iteration writes what another reads, and each loop runs.
static void hoistInvariants(ArrayRef<scf::ForOp> loops) {
  DenseSet<Operation *> movable;
  for (Operation &op :
       scf::ForOp(loops.back()).getBody()->without_terminator()) {
    if (!isMemoryEffectFree(&op) && !isa<memref::LoadOp>(op))
      break;
    movable.insert(&op);
  }
  for (scf::ForOp loop : llvm::reverse(loops))
    moveLoopInvariantCode(
        &loop.getRegion(),
        [&](Value value, Region *) {
          return loop.isDefinedOutsideOfLoop(value);
        },
        [&](Operation *op, Region *) { return movable.contains(op); },
        [&](Operation *op, Region *) { op->moveBefore(loop); });
}

/// Replaces a plain nest by `scf.for` loops. Gives none if it is empty.
static SmallVector<scf::ForOp> serialize(scf::ParallelOp nest) {
  CodeBuilder b(nest);
  Value zero = b.index(0), one = b.index(1), runs = b.truth(true);
  for (Value extent : nest.getUpperBound())
    runs = b.both(runs, b.less(zero, extent));

  SmallVector<scf::ForOp> loops;
  auto buildLoops = [&] {
    for (auto [index, extent] :
         llvm::zip_equal(nest.getInductionVars(), nest.getUpperBound())) {
      loops.push_back(scf::ForOp::create(b, zero, extent, one));
      b.setInsertionPointToStart(loops.back().getBody());
      index.replaceAllUsesWith(loops.back().getInductionVar());
    }
    Block &body = *nest.getBody();
    b.getInsertionBlock()->getOperations().splice(
        b.getInsertionPoint(), body.getOperations(), body.begin(),
        std::prev(body.end()));
  };
  b.branch(runs, buildLoops, [] {});
  nest.erase();
  if (!loops.empty())
    hoistInvariants(loops);
  return loops;
}

/// Lets several iterations of a nest share one inner loop, with its bookkeeping
/// and the loads that they have in common.
static void jam(ArrayRef<scf::ForOp> loops) {
  constexpr int64_t kBestFactor = 4;
  for (scf::ForOp loop : loops) {
    std::optional<int64_t> count = getConstantIntValue(loop.getUpperBound());
    if (!count)
      continue;
    for (int64_t factor : {4, 3, 5})
      if (*count % factor == 0)
        return (void)loopUnrollJamByFactor(loop, factor);
    // Upstream takes only a factor that divides the count.
    if (*count > 2 * kBestFactor) {
      CodeBuilder b(loop);
      Value split = b.index(*count - *count % kBestFactor);
      auto whole = cast<scf::ForOp>(b.clone(*loop));
      whole.setUpperBound(split);
      loop.setLowerBound(split);
      return (void)loopUnrollJamByFactor(whole, kBestFactor);
    }
    if (*count == 2)
      return (void)loopUnrollJamByFactor(loop, 2);
  }
}

namespace {
struct VectorizePass final : nsa::impl::CPUVectorizePassBase<VectorizePass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registry.insert<cpu::CPUDialect>();
  }

  void runOnOperation() override {
    Operation *root = getOperation();
    FailureOr<VectorTarget> target =
        VectorTarget::find(cpu, portable, root->getLoc());
    if (failed(target))
      return signalPassFailure();

    // A sum across rows leaves the lanes to the loop around it.
    rewriteSums(/*contiguous=*/false, *target);
    IRRewriter rewriter(&getContext());
    (void)runRegionDCE(rewriter, root->getRegions());
    root->walk([&](scf::ParallelOp nest) {
      if (isPlainNest(nest))
        vectorizeNest(nest, *target);
    });
    rewriteSums(/*contiguous=*/true, *target);
    root->walk([&](scf::ForOp loop) { vectorizeReduction(loop, *target); });
    (void)runRegionDCE(rewriter, root->getRegions());
    root->walk([](omp::ParallelOp team) {
      team.walk(unswitch);
      fenceStreams(team);
    });
  }

private:
  void rewriteSums(bool contiguous, const VectorTarget &target) {
    getOperation()->walk([&](scf::ForOp loop) {
      std::optional<Sums> sums =
          Sums::match(loop, target, getAnalysis<AliasAnalysis>());
      if (sums && sums->isContiguous() == contiguous)
        sums->rewrite();
    });
  }

  void vectorizeNest(scf::ParallelOp nest, const VectorTarget &target) {
    auto &aliases = getAnalysis<AliasAnalysis>();
    bool hasSum = llvm::any_of(nest.getOps<scf::ForOp>(), [&](scf::ForOp loop) {
      std::optional<Sums> sums = Sums::match(loop, target, aliases);
      return sums && sums->isContiguous();
    });
    SmallVector<scf::ForOp> loops = serialize(nest);
    if (hasSum)
      jam(loops);
    else if (!loops.empty() && !hasRowReduction(loops.back(), target))
      vectorizeRow(loops.back(), target, aliases);
  }
};
} // namespace
