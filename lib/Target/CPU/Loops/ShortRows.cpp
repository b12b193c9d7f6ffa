//===- ShortRows.cpp - Full vectors for short rows with a broadcast -------===//

#include "Target/CPU/Loops/ShortRows.h"

#include "Target/CPU/Loops/InnerDims.h"
#include "Target/CPU/Loops/PlainNest.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::nsa;

/// A multiple of this many elements fills whole vectors, and needs no packing.
static constexpr int64_t kFullRow = 64;
/// A cheaper body is done as soon as its operands would be packed.
static constexpr size_t kMinPackedOps = 16;
/// The most elements in a tile, whose buffers stay in the first-level cache.
static constexpr int64_t kMaxTileSize = 2048;
/// What the buffers together may take of a thread's stack.
static constexpr int64_t kMaxBufferBytes = 32 << 10;
/// A longer row gains less than it costs to spread it anew for each tile.
static constexpr int64_t kMaxVaryingRow = 127;
/// The elements of a run of tiles, which share their buffers.
static constexpr int64_t kRunSize = 1 << 16;
/// Runs are shared among threads, which a smaller nest must not start.
static constexpr int64_t kMinPackedElements = 1 << 17;

namespace {
/// Cuts the merged rows into tiles of equal size. A buffer holds the whole rows
/// that a tile touches, which take twice its size if a row takes half.
class Packer {
public:
  Packer(scf::ParallelOp loop, const InnerDims &dims)
      : loop(loop), dims(dims), b(loop) {}

  void run();

private:
  void planBuffers();
  Value buildApplies();
  void buildRuns();
  void buildTile(Value isFirst);
  Value pack(Access load, Value isFirst);
  Value sliceTile(Access load);
  void spreadRows(Access load, Value firstRow, Value buffer);
  IRMapping mapIndices(ValueRange inner);
  void cloneThrough(Operation *last, IRMapping &mapping);

  scf::ParallelOp loop;
  const InnerDims &dims;
  CodeBuilder b;
  Value rowLength;
  int64_t tileSize = kMaxTileSize;
  /// For each load that may not be contiguous.
  llvm::MapVector<Operation *, Value> buffers;
  /// Of the current tile.
  SmallVector<Value> outerIndices;
  Value start, count;
};
} // namespace

void Packer::cloneThrough(Operation *last, IRMapping &mapping) {
  for (Operation &op : llvm::make_range(loop.getBody()->begin(),
                                        std::next(last->getIterator())))
    b.clone(op, mapping);
}

/// Leads from the indices of `loop` to those of the tile, and `inner`.
IRMapping Packer::mapIndices(ValueRange inner) {
  SmallVector<Value> indices = outerIndices;
  llvm::append_range(indices, inner);
  indices.resize(loop.getNumLoops(), b.index(0));
  IRMapping mapping;
  mapping.map(loop.getInductionVars(), indices);
  return mapping;
}

/// The tile's elements in the buffer of a contiguous `load`.
Value Packer::sliceTile(Access load) {
  Value view = dims.buildView(b, load);
  IRMapping mapping = mapIndices({});
  cloneThrough(load.getOp(), mapping);
  Operation *first = mapping.lookup(load.getOp());
  dims.redirect(load, first, view, start);
  SmallVector<OpFoldResult> offsets(Access::of(first)->getIndices());
  SmallVector<OpFoldResult> strides(offsets.size(), b.getIndexAttr(1)),
      sizes = strides;
  sizes.back() = count;
  MemRefType type = memref::SubViewOp::inferRankReducedResultType(
      {ShapedType::kDynamic}, cast<MemRefType>(view.getType()), offsets, sizes,
      strides);
  return memref::SubViewOp::create(b, type, view, offsets, sizes, strides);
}

/// Fills `buffer` with what `load` reads in as many rows as any tile touches.
void Packer::spreadRows(Access load, Value firstRow, Value buffer) {
  SmallVector<Value> extents(dims.getExtents());
  Value rows = b.add(b.ceilDiv(b.index(tileSize - 1), rowLength), b.index(1));
  extents.front() = b.min(rows, b.sub(extents.front(), firstRow));
  OpBuilder::InsertionGuard guard(b);
  scf::ParallelOp nest = createPlainNest(b, extents);
  b.setInsertionPointToStart(nest.getBody());
  SmallVector<Value> indices = nest.getInductionVars();
  Value position = b.index(0);
  for (auto [index, extent] : llvm::zip_equal(indices, extents))
    position = b.add(index, b.mul(position, extent));
  indices.front() = b.add(indices.front(), firstRow);
  IRMapping mapping = mapIndices(indices);
  cloneThrough(load.getOp(), mapping);
  memref::StoreOp::create(b, mapping.lookup(load.getOp()->getResult(0)), buffer,
                          position);
}

/// What `load` reads in the tile, in one row.
Value Packer::pack(Access load, Value isFirst) {
  Value buffer = buffers.lookup(load.getOp());
  auto forgetOffset = [&](Value row) -> SmallVector<Value> {
    auto anywhere =
        StridedLayoutAttr::get(b.getContext(), ShapedType::kDynamic, 1);
    auto type = MemRefType::get(ShapedType::kDynamic,
                                load.getType().getElementType(), anywhere);
    return {b.createOrFold<memref::CastOp>(type, row)};
  };
  auto slice = [&] { return forgetOffset(sliceTile(load)); };
  auto spread = [&] {
    // Rows that are all the same serve the whole run.
    b.branch(
        b.either(isFirst, dims.buildVariesByRow(b, load)),
        [&] { spreadRows(load, b.div(start, rowLength), buffer); }, [] {});
    return forgetOffset(memref::SubViewOp::create(
        b, buffer, OpFoldResult(b.rem(start, rowLength)), OpFoldResult(count),
        OpFoldResult(b.getIndexAttr(1))));
  };
  return b.choose(dims.buildIsContiguous(b, load), slice, spread).front();
}

void Packer::buildTile(Value isFirst) {
  SmallVector<std::pair<Access, Value>> direct, packed;
  for (Access access : dims.getAccesses()) {
    if (buffers.contains(access.getOp()))
      packed.emplace_back(access, pack(access, isFirst));
    else
      direct.emplace_back(access, dims.buildView(b, access));
  }
  // No access keeps an inner index, so those may be anything.
  IRMapping mapping = mapIndices({});
  scf::ParallelOp flat = createPlainNest(b, count);
  b.setInsertionPointToStart(flat.getBody());
  Value position = flat.getInductionVars().front(),
        inView = b.add(position, start);
  cloneThrough(loop.getBody()->getTerminator()->getPrevNode(), mapping);
  for (auto [access, view] : direct)
    dims.redirect(access, mapping.lookup(access.getOp()), view, inView);
  for (auto [load, row] : packed)
    mapping.lookup(load.getOp())->setOperands({row, position});
}

void Packer::buildRuns() {
  Value elements = b.product(dims.getExtents()), runSize = b.index(kRunSize);
  SmallVector<Value> extents(dims.getOuterExtents());
  extents.push_back(b.ceilDiv(elements, runSize));
  scf::ParallelOp runs = createPlainNest(b, extents);
  b.setInsertionPointToStart(runs.getBody());
  outerIndices = runs.getInductionVars();
  Value begin = b.mul(outerIndices.pop_back_val(), runSize);
  Value end = b.min(b.add(begin, runSize), elements), step = b.index(tileSize);

  for (auto &[load, buffer] : buffers)
    buffer = memref::AllocOp::create(
        b, MemRefType::get(2 * tileSize, load->getResult(0).getType()));
  auto tiles = scf::ForOp::create(b, begin, end, step);
  for (Value buffer : llvm::make_second_range(buffers))
    memref::DeallocOp::create(b, buffer);

  b.setInsertionPointToStart(tiles.getBody());
  start = tiles.getInductionVar();
  count = b.min(step, b.sub(end, start));
  buildTile(b.equal(start, begin));
}

void Packer::planBuffers() {
  int64_t bytes = 0;
  for (Access access : dims.getAccesses()) {
    if (access.isStore() ||
        matchPattern(dims.buildIsContiguous(b, access), m_One()))
      continue;
    buffers[access.getOp()] = nullptr;
    bytes += access.getElementBytes();
  }
  while (tileSize > 2 * kFullRow && 2 * tileSize * bytes > kMaxBufferBytes)
    tileSize /= 2;
}

Value Packer::buildApplies() {
  Value applies =
      b.less(b.index(kMinPackedElements - 1), b.product(loop.getUpperBound()));
  Value paysOff = b.less(b.index(tileSize), b.product(dims.getExtents()));
  Value mayVary = b.less(rowLength, b.index(kMaxVaryingRow + 1));
  for (Access access : dims.getAccesses()) {
    Value isContiguous = dims.buildIsContiguous(b, access);
    if (access.isStore()) {
      applies = b.both(applies, isContiguous);
      continue;
    }
    Value repeats = b.equal(dims.buildVariesByRow(b, access), b.truth(false));
    paysOff =
        b.both(paysOff, b.either(mayVary, b.either(isContiguous, repeats)));
  }
  Value fullRow = b.index(kFullRow);
  Value isRagged = b.less(b.index(0), b.rem(rowLength, fullRow));
  Value fits = b.less(rowLength, b.index(tileSize / 2));
  return b.both(applies, b.either(b.less(rowLength, fullRow),
                                  b.both(b.both(isRagged, fits), paysOff)));
}

void Packer::run() {
  rowLength = b.product(dims.getExtents().drop_front());
  planBuffers();
  Value applies = buildApplies();
  if (matchPattern(applies, m_Zero()))
    return;
  b.branch(applies, [&] { buildRuns(); }, [&] { b.clone(*loop); });
  loop.erase();
}

/// Whether `body` is arithmetic between loads and stores, in that order, and no
/// address depends on what is loaded.
static bool isStraightMap(Block &body) {
  bool hasStored = false;
  DenseSet<Value> data;
  auto isData = [&](Value value) { return data.contains(value); };
  return llvm::all_of(body.without_terminator(), [&](Operation &op) {
    std::optional<Access> access = Access::of(&op);
    if (access || llvm::any_of(op.getOperands(), isData))
      data.insert_range(op.getResults());
    if (!access)
      return op.getNumRegions() == 0 && isPure(&op);
    hasStored |= access->isStore();
    return hasStored == access->isStore() &&
           !access->getType().getMemorySpace() &&
           llvm::none_of(access->getIndices(), isData);
  });
}

/// The dimension whose rows a tile takes, and those of a row: as many as are
/// known to be short together, but at least one.
static unsigned countPackedDims(scf::ParallelOp loop) {
  unsigned count = 1;
  int64_t length = 1;
  for (Value extent : llvm::reverse(loop.getUpperBound().drop_front())) {
    std::optional<int64_t> known = getConstantIntValue(extent);
    if (!known || *known < 1 || *known > (kFullRow - 1) / length)
      break;
    length *= *known;
    ++count;
  }
  return std::max(count, 2U);
}

void nsa::packShortRows(scf::ParallelOp loop) {
  Block &body = *loop.getBody();
  if (!isPlainNest(loop) || loop.getNumLoops() < 2 ||
      body.getOperations().size() < kMinPackedOps || !isStraightMap(body))
    return;
  if (std::optional<InnerDims> dims =
          InnerDims::analyze(loop, countPackedDims(loop)))
    Packer(loop, *dims).run();
}
