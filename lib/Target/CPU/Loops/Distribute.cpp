//===- Distribute.cpp - Tiling parallel loops over threads ----------------===//

#include "Dialect/NSA/CPU/Passes.h"
#include "Target/CPU/Access.h"
#include "Target/CPU/Loops/PlainNest.h"
#include "Target/CPU/Loops/Threads.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CPUDISTRIBUTEPASS
#include "Dialect/NSA/CPU/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

/// Innermost iterations in a tile: some tens of microseconds, which outweigh
/// waking a thread.
static constexpr int64_t kWorkPerTile = 1 << 16;
/// Rows are cut at multiples of this, which keeps vectors whole and aligned.
static constexpr int64_t kRowGranule = 256;

/// The most scratch memory that a loop takes from its threads' stacks.
static constexpr int64_t kMaxScratchBytes = 64 << 10;

/// The small buffers that `loop` frees in the block that allocates them.
static SmallVector<memref::DeallocOp> findScratch(scf::ParallelOp loop) {
  SmallVector<memref::DeallocOp> scratch;
  int64_t left = kMaxScratchBytes;
  loop.walk([&](memref::DeallocOp release) {
    auto allocation = release.getMemref().getDefiningOp<memref::AllocOp>();
    if (!allocation || allocation->getBlock() != release->getBlock())
      return;
    MemRefType type = allocation.getType();
    int64_t bytes = getElementBytes(type.getElementType());
    if (!type.hasStaticShape() || !type.getLayout().isIdentity() ||
        !type.getElementType().isIntOrIndexOrFloat() ||
        countElements(type.getShape()) > static_cast<uint64_t>(left / bytes))
      return;
    left -= type.getNumElements() * bytes;
    scratch.push_back(release);
  });
  return scratch;
}

/// Gives each thread of `team` one buffer on its stack for all iterations.
static void moveToStack(memref::DeallocOp release, omp::ParallelOp team) {
  auto allocation = release.getMemref().getDefiningOp<memref::AllocOp>();
  CodeBuilder b(&team.getRegion().front().front());
  auto buffer = memref::AllocaOp::create(b, allocation.getType(),
                                         b.getI64IntegerAttr(kCacheLineBytes));
  release.erase();
  allocation->replaceAllUsesWith(buffer);
  allocation.erase();
}

/// An op that keeps `loop` on one thread, or null. A call's record of its
/// allocations and its error belongs to one thread.
static Operation *findSerialOp(scf::ParallelOp loop) {
  SmallPtrSet<Operation *, 4> scratch;
  for (memref::DeallocOp release : findScratch(loop))
    scratch.insert({release, release.getMemref().getDefiningOp()});
  Operation *culprit = nullptr;
  loop.walk([&](Operation *op) {
    if (scratch.contains(op) || isMemoryEffectFree(op) ||
        op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
        isa<memref::LoadOp, memref::StoreOp, vector::LoadOp, vector::StoreOp>(
            op))
      return WalkResult::advance();
    culprit = op;
    return WalkResult::interrupt();
  });
  return culprit;
}

/// The innermost iterations in `block`, up to a tile's worth. A loop whose
/// bounds vary within `root` counts as a whole tile.
static Value estimateWork(CodeBuilder &b, Block &block, scf::ParallelOp root) {
  Value work = b.index(1), limit = b.index(kWorkPerTile);
  for (auto choice : block.getOps<scf::IfOp>())
    for (Region &region : choice->getRegions())
      for (Block &branch : region)
        work = b.max(work, estimateWork(b, branch, root));
  for (auto loop : block.getOps<LoopLikeOpInterface>()) {
    std::optional<SmallVector<OpFoldResult>> ends = loop.getLoopUpperBounds();
    if (!ends)
      return limit;
    Value inner = estimateWork(b, loop->getRegion(0).front(), root);
    for (OpFoldResult end : *ends) {
      auto extent = dyn_cast<Value>(end);
      if (!extent || !root.isDefinedOutsideOfLoop(extent))
        return limit;
      inner = b.min(b.mul(inner, b.min(extent, limit)), limit);
    }
    work = b.max(work, inner);
  }
  return work;
}

/// Whether the last dimension of `loop` may become the lanes of vectors.
static bool mayBeRow(scf::ParallelOp loop) {
  return !loop.getBody()
              ->walk([&](Operation *op) {
                std::optional<Access> access = Access::of(op);
                // A row's maximum or sum has its lanes along an inner loop.
                bool hasInnerRow =
                    access && !access->getIndices().empty() &&
                    scf::getForInductionVarOwner(access->getIndices().back()) &&
                    loop->isAncestor(access->getIndices()
                                         .back()
                                         .getParentBlock()
                                         ->getParentOp());
                return hasInnerRow || isa<scf::ParallelOp, vector::LoadOp>(op)
                           ? WalkResult::interrupt()
                           : WalkResult::advance();
              })
              .wasInterrupted();
}

/// Takes whole dimensions from the innermost on, until a tile has its work.
static SmallVector<Value> chooseTileSizes(CodeBuilder &b,
                                          scf::ParallelOp loop) {
  Value one = b.index(1);
  Value budget =
      b.div(b.index(kWorkPerTile), estimateWork(b, *loop.getBody(), loop));
  if (mayBeRow(loop))
    budget = b.max(b.roundDown(budget, kRowGranule), b.index(kRowGranule));
  SmallVector<Value> sizes(loop.getUpperBound());
  for (Value &size : llvm::reverse(sizes)) {
    size = b.max(b.min(size, budget), one);
    budget = b.div(budget, size);
  }
  return sizes;
}

static void distribute(scf::ParallelOp loop) {
  CodeBuilder b(loop);
  SmallVector<Value> extents(loop.getUpperBound()), counts;
  SmallVector<Value> sizes = chooseTileSizes(b, loop);
  Value tiles = b.index(1);
  for (auto [extent, size] : llvm::zip_equal(extents, sizes)) {
    counts.push_back(b.ceilDiv(b.max(extent, b.index(0)), size));
    tiles = b.mul(tiles, counts.back());
  }
  if (matchPattern(tiles, m_Zero()) || matchPattern(tiles, m_One()))
    return;

  Value tile = enterSharedLoop(b, tiles);
  CodeBuilder body = b;
  body.setInsertionPointToStart(loop.getBody());
  for (int dim = extents.size() - 1; dim >= 0; --dim) {
    if (matchPattern(counts[dim], m_One()))
      continue;
    Value offset =
        b.mul(dim == 0 ? tile : b.rem(tile, counts[dim]), sizes[dim]);
    tile = b.div(tile, counts[dim]);
    if (!matchPattern(b.rem(extents[dim], sizes[dim]), m_Zero()))
      sizes[dim] = b.min(sizes[dim], b.sub(extents[dim], offset));
    loop.getUpperBoundMutable()[dim].set(sizes[dim]);

    Value index = loop.getInductionVars()[dim];
    auto shifted = arith::AddIOp::create(body, index, offset);
    index.replaceAllUsesExcept(shifted, shifted);
  }
  loop->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
  for (memref::DeallocOp release : findScratch(loop))
    moveToStack(release, loop->getParentOfType<omp::ParallelOp>());
}

namespace {
struct DistributePass final : nsa::impl::CPUDistributePassBase<DistributePass> {
  void runOnOperation() override {
    SmallVector<scf::ParallelOp> loops;
    getOperation()->walk<WalkOrder::PreOrder>([&](scf::ParallelOp loop) {
      if (loop->getParentOfType<omp::ParallelOp>())
        return WalkResult::skip();
      if (!isPlainNest(loop)) {
        remarkOnLoop(loop, "serial", "it reduces, or does not count up from 0");
        return WalkResult::advance();
      }
      if (Operation *culprit = findSerialOp(loop)) {
        remarkOnLoop(loop, "serial",
                     "its '" + culprit->getName().getStringRef() +
                         "' may fail or allocates");
        return WalkResult::advance();
      }
      loops.push_back(loop);
      return WalkResult::skip();
    });
    llvm::for_each(loops, distribute);
  }
};
} // namespace
