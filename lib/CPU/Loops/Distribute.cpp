//===- Distribute.cpp - Tiling parallel loops over threads ----------------===//

#include "CPU/Access.h"
#include "CPU/IndexBuilder.h"
#include "Dialect/NSA/CPU/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"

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
  IndexBuilder b(&team.getRegion().front().front());
  auto buffer = memref::AllocaOp::create(b, allocation.getType(),
                                         b.getI64IntegerAttr(kCacheLineBytes));
  release.erase();
  allocation->replaceAllUsesWith(buffer);
  allocation.erase();
}

/// A call's record of its allocations and its error belong to one thread.
static bool onlyLoadsAndStores(scf::ParallelOp loop) {
  SmallPtrSet<Operation *, 4> scratch;
  for (memref::DeallocOp release : findScratch(loop))
    scratch.insert({release, release.getMemref().getDefiningOp()});
  return !loop.walk([&](Operation *op) {
                bool isSafe =
                    scratch.contains(op) ||
                    isa<memref::LoadOp, memref::StoreOp>(op) ||
                    op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
                    isMemoryEffectFree(op);
                return isSafe ? WalkResult::advance() : WalkResult::interrupt();
              })
              .wasInterrupted();
}

/// The innermost iterations in `block`, up to a tile's worth. A loop whose
/// bounds vary within `root` counts as a whole tile.
static Value estimateWork(IndexBuilder &b, Block &block, scf::ParallelOp root) {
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

static bool hasParallelLoop(Block &block) {
  return block.walk([](scf::ParallelOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

/// Takes whole dimensions from the innermost on, until a tile has its work.
static SmallVector<Value> chooseTileSizes(IndexBuilder &b,
                                          scf::ParallelOp loop) {
  Value one = b.index(1);
  Value budget =
      b.div(b.index(kWorkPerTile), estimateWork(b, *loop.getBody(), loop));
  if (!hasParallelLoop(*loop.getBody()))
    budget = b.max(b.roundDown(budget, kRowGranule), b.index(kRowGranule));
  SmallVector<Value> sizes(loop.getUpperBound());
  for (Value &size : llvm::reverse(sizes)) {
    size = b.max(b.min(size, budget), one);
    budget = b.div(budget, size);
  }
  return sizes;
}

/// Leaves `b` in the body of the shared loop, and gives that loop's index.
static Value buildSharedLoop(IndexBuilder &b, Value count) {
  Value zero = b.index(0), one = b.index(1);
  omp::ParallelOperands team;
  if (!matchPattern(count, m_Constant()))
    team.ifExpr = b.less(one, count);
  b.createBlock(&omp::ParallelOp::create(b, team).getRegion());
  b.setInsertionPoint(omp::TerminatorOp::create(b));

  // The team's own barrier follows at once.
  omp::WsloopOperands sharing;
  sharing.nowait = b.getUnitAttr();
  // Long runs of tiles keep memory streaming, and short ones at the end let a
  // fast core make up for a slow or busy one.
  sharing.scheduleKind =
      b.getAttr<omp::ClauseScheduleKindAttr>(omp::ClauseScheduleKind::Guided);
  b.createBlock(&omp::WsloopOp::create(b, sharing).getRegion());

  omp::LoopNestOperands bounds;
  bounds.loopLowerBounds = {zero};
  bounds.loopUpperBounds = {count};
  bounds.loopSteps = {one};
  Block *body = b.createBlock(&omp::LoopNestOp::create(b, bounds).getRegion(),
                              {}, b.getIndexType(), b.getLoc());
  b.setInsertionPoint(omp::YieldOp::create(b, ValueRange()));
  return body->getArgument(0);
}

static void distribute(scf::ParallelOp loop) {
  IndexBuilder b(loop);
  SmallVector<Value> extents(loop.getUpperBound()), counts;
  SmallVector<Value> sizes = chooseTileSizes(b, loop);
  Value tiles = b.index(1);
  for (auto [extent, size] : llvm::zip_equal(extents, sizes)) {
    counts.push_back(b.ceilDiv(b.max(extent, b.index(0)), size));
    tiles = b.mul(tiles, counts.back());
  }
  if (matchPattern(tiles, m_Zero()) || matchPattern(tiles, m_One()))
    return;

  Value tile = buildSharedLoop(b, tiles);
  IndexBuilder body = b;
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
      if (!isPlainNest(loop) || !onlyLoadsAndStores(loop))
        return WalkResult::advance();
      loops.push_back(loop);
      return WalkResult::skip();
    });
    llvm::for_each(loops, distribute);
  }
};
} // namespace
