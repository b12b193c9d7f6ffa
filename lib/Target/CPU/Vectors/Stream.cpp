//===- Stream.cpp - Stores that bypass the cache --------------------------===//

#include "Target/CPU/Vectors/Stream.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::nsa;

/// A result of this many bytes would leave the cache before anyone reads it, so
/// fetching its lines in order to overwrite them only costs bandwidth.
static constexpr int64_t kMinStreamedBytes = 16 << 20;

static memref::AllocOp findAllocation(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>()) {
    // Its shift shows in no offset.
    if (isa<memref::ViewOp>(view))
      return nullptr;
    buffer = view.getViewSource();
  }
  return buffer.getDefiningOp<memref::AllocOp>();
}

std::optional<Stream> Stream::find(scf::ForOp row, ArrayRef<Access> accesses) {
  auto stores = llvm::filter_to_vector(accesses, std::mem_fn(&Access::isStore));
  if (stores.size() != 1 || stores.front().getOp()->getParentOp() != row ||
      !row->getParentOfType<omp::ParallelOp>())
    return std::nullopt;
  Access store = stores.front();
  SmallVector<Value> invariants(store.getIndices());
  Value column = invariants.pop_back_val(), firstColumn;
  invariants.push_back(store.getBuffer());
  if (auto shift = column.getDefiningOp<arith::AddIOp>()) {
    column = shift.getLhs();
    firstColumn = invariants.emplace_back(shift.getRhs());
  }
  memref::AllocOp allocation = findAllocation(store.getBuffer());
  if (!allocation || column != row.getInductionVar() ||
      !llvm::all_of(invariants, [&](Value value) {
        return row.isDefinedOutsideOfLoop(value);
      }))
    return std::nullopt;
  return Stream(store, allocation, firstColumn);
}

Value Stream::buildIsLarge(CodeBuilder &b) const {
  Value bytes = b.index(getElementBytes());
  for (OpFoldResult size : memref::AllocOp(allocation).getMixedSizes())
    bytes = b.mul(bytes, b.index(size));
  return b.less(b.index(kMinStreamedBytes - 1), bytes);
}

SmallVector<Value> Stream::buildLayout(CodeBuilder &b) const {
  auto layout = memref::ExtractStridedMetadataOp::create(b, store.getBuffer());
  auto steps =
      llvm::map_to_vector(layout.getConstifiedMixedStrides(),
                          [&](OpFoldResult step) { return b.index(step); });
  steps.back() = b.index(layout.getConstifiedMixedOffset());
  if (firstColumn)
    steps.back() = b.add(steps.back(), firstColumn);
  return steps;
}

Value Stream::buildIsAligned(CodeBuilder &b, Value extent) const {
  SmallVector<Value> steps = buildLayout(b);
  steps.push_back(extent);
  Value isAligned = b.truth(true);
  for (Value step : steps)
    isAligned = b.both(isAligned,
                       b.equal(b.rem(step, b.index(getGranule())), b.index(0)));
  return isAligned;
}

Value Stream::buildLead(CodeBuilder &b) const {
  SmallVector<Value> steps = buildLayout(b);
  Value start = steps.pop_back_val();
  for (auto [index, stride] : llvm::zip(store.getIndices(), steps))
    start = b.add(start, b.mul(index, stride));
  Value granule = b.index(getGranule());
  return b.rem(b.sub(granule, b.rem(start, granule)), granule);
}

void nsa::fenceStreams(omp::ParallelOp team) {
  WalkResult found = team.walk([](vector::StoreOp store) {
    return store.getNontemporal() ? WalkResult::interrupt()
                                  : WalkResult::advance();
  });
  if (!found.wasInterrupted())
    return;
  CodeBuilder b(team.getRegion().back().getTerminator());
  LLVM::FenceOp::create(b, LLVM::AtomicOrdering::seq_cst);
}
