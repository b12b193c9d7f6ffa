//===- Fuse.cpp - Fusion of linalg ops on tensors -------------------------===//

#include "Dialect/NSA/CPU/Passes.h"
#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "Target/CPU/IR/CPUOps.h"
#include "Target/CPU/Matrices/Transposition.h"
#include "Target/CPU/Tensors/Contractions.h"
#include "Target/CPU/Tensors/Payload.h"
#include "Target/CPU/Tensors/Reductions.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CPUFUSEPASS
#include "Dialect/NSA/CPU/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

/// Keeps the time to compile a long chain linear.
static constexpr size_t kMaxFusedOps = 256;
/// A producer of up to this many ops is cheaper to repeat than to store.
static constexpr size_t kMaxRepeatedOps = 4;

static size_t countOps(linalg::LinalgOp op) {
  return op.getBlock()->getOperations().size() - 1;
}

static bool hasDot(linalg::LinalgOp op) {
  return !op.getBlock()->getOps<cpu::DotOp>().empty();
}

static bool hasLoops(linalg::LinalgOp op) {
  return !op.getBlock()->getOps<scf::ForOp>().empty() || hasDot(op);
}

static bool onlyCasts(linalg::LinalgOp op) {
  return llvm::all_of(op.getBlock()->without_terminator(),
                      llvm::IsaPred<CastOpInterface>);
}

/// Whether `producer` would vanish into `consumer`, whose body has `user`, and
/// run no more often for it.
static bool canAbsorb(linalg::LinalgOp consumer, linalg::LinalgOp producer,
                      Operation *user) {
  return producer->getBlock() == consumer->getBlock() &&
         isMemoryEffectFree(producer) &&
         llvm::all_of(producer->getUsers(),
                      [&](Operation *other) { return other == user; }) &&
         countOps(producer) + countOps(consumer) <= kMaxFusedOps;
}

static bool shouldFuse(OpOperand *operand) {
  auto consumer = cast<linalg::LinalgOp>(operand->getOwner());
  auto producer = operand->get().getDefiningOp<linalg::LinalgOp>();
  if (!producer || !canAbsorb(consumer, producer, consumer))
    return false;
  // A contraction packs its operands, and can cast and transpose on the way.
  if (isContraction(consumer))
    return onlyCasts(producer);
  // Any other loop would become scalar code.
  if (isTransposition(producer) || isTransposition(consumer))
    return false;
  AffineMap map = consumer.getMatchingIndexingMap(operand);
  // Upstream would update such a destination once for each repetition.
  if (!map.isPermutation() &&
      llvm::any_of(producer.getDpsInitsMutable(), [&](OpOperand &init) {
        return producer.payloadUsesValueFromOperand(&init);
      }))
    return false;
  if (hasDot(producer) &&
      (hasLoops(consumer) || !consumer.isAllParallelLoops()))
    return false;
  if (hasLoops(producer))
    return map.isIdentity();
  return map.isPermutation() || countOps(producer) <= kMaxRepeatedOps;
}

/// Computes an element where a parallel op extracts it, as one does whose
/// operand may broadcast at run time.
static LogicalResult fuseIntoExtract(tensor::ExtractOp extract,
                                     PatternRewriter &rewriter) {
  auto consumer = dyn_cast<linalg::GenericOp>(extract->getParentOp());
  auto producer = extract.getTensor().getDefiningOp<linalg::GenericOp>();
  if (!consumer || !producer || !consumer.isAllParallelLoops() ||
      !producer.isAllParallelLoops() || !producer.hasPureTensorSemantics() ||
      producer.getNumResults() != 1 || hasLoops(producer) ||
      !canAbsorb(consumer, producer, extract))
    return rewriter.notifyMatchFailure(extract, "no producer would vanish");
  OpOperand *output = producer.getDpsInitOperand(0);
  if (!producer.getMatchingIndexingMap(output).isIdentity() ||
      producer.payloadUsesValueFromOperand(output))
    return rewriter.notifyMatchFailure(extract, "the producer is no plain map");

  CodeBuilder b(extract.getLoc(), rewriter);
  rewriter.replaceOp(
      extract,
      buildPayload(b, producer, SmallVector<Value>(extract.getIndices())));
  return success();
}

/// Upstream's pattern for this comes with one that sharpens the op's type,
/// which a fusion pattern would undo for ever.
static LogicalResult foldDimOfEmpty(tensor::DimOp op,
                                    PatternRewriter &rewriter) {
  auto empty = op.getSource().getDefiningOp<tensor::EmptyOp>();
  std::optional<int64_t> dim = op.getConstantIndex();
  if (!empty || !dim || *dim < 0 || *dim >= empty.getType().getRank() ||
      !empty.getType().isDynamicDim(*dim))
    return rewriter.notifyMatchFailure(op, "it reads no operand of an empty");
  rewriter.replaceOp(op, empty.getDynamicSize(*dim));
  return success();
}

namespace {
struct FusePass final : nsa::impl::CPUFusePassBase<FusePass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registry.insert<cpu::CPUDialect>();
  }

  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet set(context);
    linalg::populateElementwiseOpsFusionPatterns(set, shouldFuse);
    set.add(fuseIntoExtract);
    // A size that is read from a result would keep its producer alive.
    tensor::DimOp::getCanonicalizationPatterns(set, context);
    set.add(foldDimOfEmpty);
    patterns = std::move(set);
    return success();
  }

  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](linalg::LinalgOp op) {
      rewriter.setInsertionPoint(op);
      // Upstream's patterns would give a generic op a new destination, and so
      // turn the update of a slice into a copy.
      bool updatesSlice = llvm::any_of(op.getDpsInits(), [](Value init) {
        return init.getDefiningOp<tensor::ExtractSliceOp>();
      });
      if (!isa<linalg::FillOp>(op) && !updatesSlice)
        (void)linalg::generalizeNamedOp(rewriter, op);
    });
    fuse();
    if (contractions)
      getOperation()->walk(convertToDot);
    getOperation()->walk(nestReduction);
    fuse();
  }

private:
  void fuse() {
    GreedyRewriteConfig config;
    config.setUseTopDownTraversal().setRegionSimplificationLevel(
        GreedySimplifyRegionLevel::Disabled);
    // Fusion is an optimisation: where it stops short, the IR is still right.
    (void)applyPatternsGreedily(getOperation(), patterns, config);
  }

  FrozenRewritePatternSet patterns;
};
} // namespace
