//===- Pack.cpp - Full vectors for short rows with a broadcast ------------===//

#include "CPU/Loops/Pack.h"

#include "CPU/Loops/InnerDims.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::nsa;

/// A longer row fills its vectors well enough.
static constexpr int64_t kMaxPackedRow = 63;
/// A cheaper body is done as soon as its operands would be packed.
static constexpr size_t kMinPackedOps = 16;
/// A tile's buffers stay in the first-level cache.
static constexpr int64_t kElementsPerPack = 1024;
/// Tiles of a multiple of this many rows start at whole vectors.
static constexpr int64_t kRowsPerGranule = 16;
/// Tiles are shared among threads, which a smaller nest must not start.
static constexpr int64_t kMinPackedElements = 1 << 17;

namespace {
class Packer {
public:
  Packer(scf::ParallelOp loop, const InnerDims &dims)
      : loop(loop), dims(dims), b(loop) {}

  void run();

private:
  void buildTiles();
  Value pack(Access load);
  Value sliceTile(Access load);
  void spreadTile(Access load, Value buffer);
  IRMapping mapIndices(ValueRange inner);
  void cloneThrough(Operation *last, IRMapping &mapping);

  scf::ParallelOp loop;
  const InnerDims &dims;
  IndexBuilder b;
  Value rowLength;
  /// Of the current tile.
  SmallVector<Value> outerIndices, buffers;
  Value firstRow, rows;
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
  Value view = dims.buildView(b, load), start = b.mul(firstRow, rowLength);
  Value count = b.mul(rows, rowLength);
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

/// Fills `buffer` with what `load` reads in the tile, row by row.
void Packer::spreadTile(Access load, Value buffer) {
  SmallVector<Value> extents(dims.getExtents());
  extents.front() = rows;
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
Value Packer::pack(Access load) {
  Type element = load.getType().getElementType();
  Value buffer =
      memref::AllocOp::create(b, MemRefType::get(kElementsPerPack, element));
  buffers.push_back(buffer);
  Value isContiguous = dims.buildIsContiguous(b, load);
  if (matchPattern(isContiguous, m_Zero())) {
    spreadTile(load, buffer);
    return buffer;
  }

  auto yield = [&](Value row) {
    auto anywhere =
        StridedLayoutAttr::get(b.getContext(), ShapedType::kDynamic, 1);
    Value result = b.createOrFold<memref::CastOp>(
        MemRefType::get(ShapedType::kDynamic, element, anywhere), row);
    scf::YieldOp::create(b, result);
  };
  auto slice = [&](OpBuilder &, Location) { yield(sliceTile(load)); };
  auto spread = [&](OpBuilder &, Location) {
    spreadTile(load, buffer);
    yield(buffer);
  };
  return scf::IfOp::create(b, isContiguous, slice, spread).getResult(0);
}

void Packer::buildTiles() {
  Value allRows = dims.getExtents().front();
  Value rowsPerTile =
      b.roundDown(b.div(b.index(kElementsPerPack), rowLength), kRowsPerGranule);
  SmallVector<Value> extents(dims.getOuterExtents());
  extents.push_back(b.ceilDiv(allRows, rowsPerTile));
  scf::ParallelOp tiles = createPlainNest(b, extents);
  b.setInsertionPointToStart(tiles.getBody());
  outerIndices = tiles.getInductionVars();
  firstRow = b.mul(outerIndices.pop_back_val(), rowsPerTile);
  rows = b.min(rowsPerTile, b.sub(allRows, firstRow));

  SmallVector<std::pair<Access, Value>> direct, packed;
  for (Access access : dims.getAccesses()) {
    if (access.isStore() ||
        matchPattern(dims.buildIsContiguous(b, access), m_One()))
      direct.emplace_back(access, dims.buildView(b, access));
    else
      packed.emplace_back(access, pack(access));
  }
  Value start = b.mul(firstRow, rowLength);
  // No access keeps an inner index, so those may be anything.
  IRMapping mapping = mapIndices({});
  scf::ParallelOp flat = createPlainNest(b, b.mul(rows, rowLength));
  for (Value buffer : buffers)
    memref::DeallocOp::create(b, buffer);

  b.setInsertionPointToStart(flat.getBody());
  Value position = flat.getInductionVars().front(),
        inView = b.add(position, start);
  cloneThrough(loop.getBody()->getTerminator()->getPrevNode(), mapping);
  for (auto [access, view] : direct)
    dims.redirect(access, mapping.lookup(access.getOp()), view, inView);
  for (auto [load, row] : packed)
    mapping.lookup(load.getOp())->setOperands({row, position});
}

void Packer::run() {
  rowLength = b.product(dims.getExtents().drop_front());
  Value applies = b.both(
      b.less(rowLength, b.index(kMaxPackedRow + 1)),
      b.less(b.index(kMinPackedElements - 1), b.product(loop.getUpperBound())));
  for (Access access : dims.getAccesses())
    if (access.isStore())
      applies = b.both(applies, dims.buildIsContiguous(b, access));
  if (matchPattern(applies, m_Zero()))
    return;
  b.branch(applies, [&] { buildTiles(); }, [&] { b.clone(*loop); });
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
    if (!known || *known < 1 || *known > kMaxPackedRow / length)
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
