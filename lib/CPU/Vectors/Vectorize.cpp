//===- Vectorize.cpp - The vectorising pass -------------------------------===//

#include "CPU/Vectors/Vectorize.h"

#include "CPU/IndexBuilder.h"
#include "Dialect/NSA/CPU/Passes.h"
#include "mlir/Analysis/AliasAnalysis.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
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
static FailureOr<VectorTarget> findTarget(StringRef cpu, Location loc) {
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
  target.canStream = features.lookup("sse2");
  return target;
}

/// A store that bypasses the cache is not ordered by a later plain store, such
/// as the one with which a thread signals that it is done.
static void fenceStreams(omp::ParallelOp team) {
  WalkResult found = team.walk([](vector::StoreOp store) {
    return store.getNontemporal() ? WalkResult::interrupt()
                                  : WalkResult::advance();
  });
  if (!found.wasInterrupted())
    return;
  IndexBuilder b(team.getRegion().back().getTerminator());
  LLVM::FenceOp::create(b, LLVM::AtomicOrdering::seq_cst);
}

namespace {
struct VectorizePass final : nsa::impl::CPUVectorizePassBase<VectorizePass> {
  using Base::Base;

  void runOnOperation() override {
    Operation *root = getOperation();
    FailureOr<VectorTarget> target = findTarget(cpu, root->getLoc());
    if (failed(target))
      return signalPassFailure();

    root->walk([&](scf::ForOp loop) { optimizeSum(loop, *target); });
    IRRewriter rewriter(&getContext());
    (void)runRegionDCE(rewriter, root->getRegions());
    root->walk([&](scf::ParallelOp nest) {
      if (isPlainNest(nest))
        vectorizeNest(nest, *target, getAnalysis<AliasAnalysis>());
    });
    root->walk(fenceStreams);
    (void)runRegionDCE(rewriter, root->getRegions());
  }
};
} // namespace
