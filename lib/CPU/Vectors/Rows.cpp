//===- Rows.cpp - Vectorising a loop of independent iterations ------------===//

#include "CPU/Vectors/Rows.h"

#include "CPU/Vectors/Lanes.h"
#include "mlir/Analysis/AliasAnalysis.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::nsa;

/// A result of this many bytes would leave the cache before anyone reads it, so
/// fetching its lines in order to overwrite them only costs bandwidth.
static constexpr int64_t kMinStreamedBytes = 16 << 20;
/// Rows that start at multiples of this can be streamed.
static constexpr int64_t kStreamAlignment = 32;

/// Independent registers in flight. An inner loop's accumulators need enough to
/// hide the latency of an FMA on two ports.
static constexpr int64_t kRegisters = 4, kRegistersAroundLoop = 8;

static constexpr size_t kMaxCheapOps = 8;

static memref::AllocOp findAllocation(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>()) {
    // Its shift shows in no offset.
    if (isa<memref::ViewOp>(view))
      return nullptr;
    buffer = view.getViewSource();
  }
  return buffer.getDefiningOp<memref::AllocOp>();
}

namespace {
/// Rewrites a loop from 0 whose iterations are independent.
class RowVectorizer {
public:
  RowVectorizer(scf::ForOp loop, const Lanes &lanes, const VectorTarget &target,
                AliasAnalysis &aliases)
      : loop(loop), lanes(lanes), target(target), b(loop),
        extent(loop.getUpperBound()),
        widest((lanes.hasInnerLoop() ? kRegistersAroundLoop : kRegisters) *
               target.registerBits / llvm::bit_ceil(lanes.getWidestBits())),
        isRepeatable(writesOnlyUnreadBuffers(aliases)) {}

  void run();

private:
  bool writesOnlyUnreadBuffers(AliasAnalysis &aliases);
  std::optional<Access> getOnlyStore();
  Value buildStreamCondition(Access store, int64_t granule);
  void buildLoop(Value begin, Value end, int64_t width,
                 function_ref<void(Value)> buildBody);
  void buildStreamed(int64_t granule);
  void buildCached();

  scf::ForOp loop;
  const Lanes &lanes;
  const VectorTarget &target;
  IndexBuilder b;
  Value extent;
  int64_t widest;
  /// Whether an iteration may run twice.
  bool isRepeatable;
};
} // namespace

bool RowVectorizer::writesOnlyUnreadBuffers(AliasAnalysis &aliases) {
  return !loop.walk([&](memref::LoadOp load) {
                for (Access access : lanes.getAccesses())
                  if (access.isStore() &&
                      !aliases.alias(access.getBuffer(), load.getMemRef())
                           .isNo())
                    return WalkResult::interrupt();
                return WalkResult::advance();
              })
              .wasInterrupted();
}

std::optional<Access> RowVectorizer::getOnlyStore() {
  auto stores = llvm::filter_to_vector(lanes.getAccesses(),
                                       std::mem_fn(&Access::isStore));
  if (stores.size() != 1 || stores.front().getOp()->getParentOp() != loop)
    return std::nullopt;
  return stores.front();
}

/// Whether `store` fills a large buffer, in rows that start and end at
/// multiples of `granule` elements.
Value RowVectorizer::buildStreamCondition(Access store, int64_t granule) {
  memref::AllocOp allocation = findAllocation(store.getBuffer());
  Value column = store.getIndices().back(), firstColumn = b.index(0);
  if (auto shift = column.getDefiningOp<arith::AddIOp>()) {
    column = shift.getLhs();
    firstColumn = shift.getRhs();
  }
  if (!allocation || column != loop.getInductionVar() ||
      !loop.isDefinedOutsideOfLoop(firstColumn) ||
      !loop.isDefinedOutsideOfLoop(store.getBuffer()))
    return b.truth(false);

  auto toValue = [&](OpFoldResult size) {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), size);
  };
  Value bytes = b.index(store.getElementBytes());
  for (OpFoldResult size : allocation.getMixedSizes())
    bytes = b.mul(bytes, toValue(size));
  Value condition = b.less(b.index(kMinStreamedBytes - 1), bytes);

  auto layout = memref::ExtractStridedMetadataOp::create(b, store.getBuffer());
  SmallVector<OpFoldResult> steps = layout.getConstifiedMixedStrides();
  steps.back() = layout.getConstifiedMixedOffset();
  llvm::append_values(steps, firstColumn, extent);
  for (OpFoldResult step : steps)
    condition = b.both(
        condition, b.equal(b.rem(toValue(step), b.index(granule)), b.index(0)));
  return condition;
}

void RowVectorizer::buildLoop(Value begin, Value end, int64_t width,
                              function_ref<void(Value)> buildBody) {
  if (isEqualConstantIntOrValue(begin, end))
    return;
  OpBuilder::InsertionGuard guard(b);
  auto stage = scf::ForOp::create(b, begin, end, b.index(width));
  b.setInsertionPointToStart(stage.getBody());
  buildBody(stage.getInductionVar());
}

void RowVectorizer::buildStreamed(int64_t granule) {
  Value position = b.index(0);
  for (int64_t width : {std::max(widest, granule), granule}) {
    Value end = b.roundDown(extent, width);
    buildLoop(position, end, width, [&](Value first) {
      lanes.widen(b, first, width, {}, llvm::Align(kStreamAlignment));
    });
    position = end;
  }
}

/// The widest vectors that fit cover the whole row if the last may overlap the
/// one before it. Otherwise narrower ones take the remainder.
void RowVectorizer::buildCached() {
  SmallVector<int64_t> widths;
  std::optional<int64_t> known = getConstantIntValue(extent);
  int64_t first = widest;
  while (known && first > *known)
    first /= 2;
  // Each width that may be needed is a copy of the body.
  bool isCheap =
      known || loop.getBody()->getOperations().size() <= kMaxCheapOps;
  for (int64_t width = first; width > 1; width /= isCheap ? 2 : 4)
    widths.push_back(width);

  Value position = b.index(0);
  for (int64_t width : widths) {
    Value last = b.sub(extent, b.index(width));
    Value end = isRepeatable
                    ? b.select(b.less(last, b.index(0)), position, extent)
                    : b.roundDown(extent, width);
    bool overlaps = isRepeatable && (!known || *known % width != 0);
    buildLoop(position, end, width, [&](Value index) {
      lanes.widen(b, overlaps ? b.min(index, last) : index, width);
    });
    position = end;
  }
  buildLoop(position, extent, 1, [&](Value index) {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), index);
    for (Operation &op : loop.getBody()->without_terminator())
      b.clone(op, mapping);
  });
}

void RowVectorizer::run() {
  std::optional<Access> store = getOnlyStore();
  if (store && isRepeatable && target.canStream &&
      loop->getParentOfType<omp::ParallelOp>()) {
    int64_t granule = kStreamAlignment / store->getElementBytes();
    b.branch(
        buildStreamCondition(*store, granule), [&] { buildStreamed(granule); },
        [&] { buildCached(); });
  } else {
    buildCached();
  }
  loop.erase();
}

void nsa::vectorizeRow(scf::ForOp row, const VectorTarget &target,
                       AliasAnalysis &aliases) {
  auto ops = llvm::to_vector(
      llvm::make_pointer_range(row.getBody()->without_terminator()));
  if (std::optional<Lanes> lanes = Lanes::analyze(ops, row.getInductionVar()))
    RowVectorizer(row, *lanes, target, aliases).run();
}
