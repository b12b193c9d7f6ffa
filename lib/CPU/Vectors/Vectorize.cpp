//===- Vectorize.cpp - The vectorising pass -------------------------------===//

#include "CPU/Loops/Unswitch.h"
#include "CPU/Vectors/Rows.h"
#include "CPU/Vectors/Stream.h"
#include "CPU/Vectors/Sums.h"
#include "Dialect/NSA/CPU/Passes.h"
#include "mlir/Analysis/AliasAnalysis.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/Dialect/SCF/Utils/Utils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CPUVECTORIZEPASS
#include "Dialect/NSA/CPU/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

/// Other CPUs than x86-64 get the 128-bit vectors that all of them have.
static FailureOr<VectorTarget> findTarget(StringRef cpu, bool isPortable,
                                          Location loc) {
  llvm::StringMap<bool> features;
  if (cpu.empty() || cpu == "native") {
    features = llvm::sys::getHostCPUFeatures();
  } else if (llvm::X86::parseArchX86(cpu, /*Only64Bit=*/true) !=
             llvm::X86::CK_None) {
    SmallVector<StringRef> names;
    llvm::X86::getFeaturesForCPU(cpu, names);
    for (StringRef name : names)
      features[name] = true;
  } else if (cpu != "generic") {
    SmallVector<StringRef> known = {"native", "generic"};
    llvm::X86::fillValidCPUArchList(known, /*Only64Bit=*/true);
    return emitError(loc, "unknown CPU '")
           << cpu << "'; expected one of " << llvm::join(known, ", ");
  }
  VectorTarget target;
  if (features.lookup("avx512bw"))
    target.registerBits = 512;
  else if (features.lookup("avx2"))
    target.registerBits = 256;
  target.canStream = features.lookup("sse");
  target.convertsBFloat16 = !isPortable && features.lookup("avx512bf16");
  return target;
}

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
  IndexBuilder b(nest);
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
      IndexBuilder b(loop);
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

  void runOnOperation() override {
    Operation *root = getOperation();
    FailureOr<VectorTarget> target = findTarget(cpu, portable, root->getLoc());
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
    else if (!loops.empty())
      vectorizeRow(loops.back(), target, aliases);
  }
};
} // namespace
