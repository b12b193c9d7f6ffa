//===- Rows.cpp - Vectorising a loop of independent iterations ------------===//

#include "Target/CPU/Vectors/Rows.h"

#include "Target/CPU/Loops/Threads.h"
#include "Target/CPU/Vectors/Lanes.h"
#include "Target/CPU/Vectors/Stream.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::nsa;

/// Independent registers in flight. An inner loop's accumulators need enough to
/// hide the latency of an FMA on two ports.
static constexpr int64_t kRegisters = 4, kRegistersAroundLoop = 8;
/// A body of up to this many ops is little more than a copy or a fill.
static constexpr size_t kMaxCheapOps = 8;
/// A body of up to this many ops waits for memory more than it computes.
static constexpr size_t kMaxLightOps = 32;
static constexpr int64_t kMaxUnrolledVectors = 16;

/// A store of this many bytes can be streamed to any address.
static constexpr int64_t kWordBytes = 8;
/// In a shorter row, the search for aligned vectors costs more than they save.
static constexpr int64_t kMinSearchedBytes = 128;

namespace {
/// Rewrites a loop from 0 whose iterations are independent.
class RowVectorizer {
public:
  RowVectorizer(scf::ForOp loop, const Lanes &lanes, const VectorTarget &target,
                AliasAnalysis &aliases)
      : loop(loop), lanes(lanes), target(target), b(loop),
        extent(loop.getUpperBound()),
        lanesPerRegister(target.registerBits /
                         llvm::bit_ceil(lanes.getWidestBits())),
        widest((lanes.hasInnerLoop() ? kRegistersAroundLoop : kRegisters) *
               lanesPerRegister),
        isCheap(!lanes.hasInnerLoop() &&
                loop.getBody()->getOperations().size() <= kMaxCheapOps),
        isRepeatable(lanes.writesOnlyUnreadBuffers(aliases)) {}

  void run();

private:
  int64_t getLanesPerAccess() const;
  void buildLoop(Value begin, Value end, int64_t width,
                 llvm::MaybeAlign streamAlignment = std::nullopt,
                 Value last = nullptr);
  void buildKnown(int64_t count, llvm::MaybeAlign streamAlignment);
  void buildCascade();
  void buildWidestFit(int64_t width);
  void buildCached();
  void buildGranules(const Stream &stream, Value begin, Value end);
  void buildAligned(const Stream &stream);
  void buildWords(const Stream &stream, Value begin, Value end);
  void buildUnaligned(const Stream &stream);
  void buildStreamed(const Stream &stream);

  scf::ForOp loop;
  const Lanes &lanes;
  const VectorTarget &target;
  CodeBuilder b;
  Value extent;
  int64_t lanesPerRegister, widest;
  /// Whether further copies of the body cost little.
  bool isCheap;
  /// Whether an iteration may run twice.
  bool isRepeatable;
};
} // namespace

/// The lanes at which the narrowest access fills a register.
int64_t RowVectorizer::getLanesPerAccess() const {
  int64_t bytes = sizeof(int64_t);
  for (Access access : lanes.getAccesses())
    bytes = std::min(bytes, access.getElementBytes());
  return std::min(target.registerBits / 8 / bytes, widest / 2);
}

/// No vector starts after `last`, if that is given.
void RowVectorizer::buildLoop(Value begin, Value end, int64_t width,
                              llvm::MaybeAlign streamAlignment, Value last) {
  if (isEqualConstantIntOrValue(begin, end))
    return;
  auto buildBody = [&](Value first) {
    lanes.widen(b, {{last ? b.min(first, last) : first, width}}, {},
                streamAlignment);
  };
  std::optional<int64_t> from = getConstantIntValue(begin),
                         to = getConstantIntValue(end);
  if (isCheap && from && to && *to - *from <= kMaxUnrolledVectors * width) {
    for (int64_t first = *from; first < *to; first += width)
      buildBody(b.index(first));
    return;
  }
  OpBuilder::InsertionGuard guard(b);
  auto stage = scf::ForOp::create(b, begin, end, b.index(width));
  b.setInsertionPointToStart(stage.getBody());
  buildBody(stage.getInductionVar());
}

/// The remainder's vectors run side by side, so that none waits for its own
/// results alone.
void RowVectorizer::buildKnown(int64_t count,
                               llvm::MaybeAlign streamAlignment) {
  int64_t position = count - count % widest;
  // A few more accumulators still fit into the registers.
  if (lanes.hasInnerLoop() && position > 0 && position < count &&
      count - position <= widest / 2)
    position -= widest;
  buildLoop(b.index(0), b.index(position), widest, streamAlignment);

  SmallVector<Lanes::Piece> pieces;
  int64_t full = getLanesPerAccess();
  while (int64_t left = count - position) {
    int64_t width = llvm::bit_floor<uint64_t>(std::min(left, widest));
    // One vector that overlaps the last takes the place of several narrow ones.
    if (isRepeatable && !streamAlignment && left < full) {
      int64_t covering = std::max<int64_t>(llvm::PowerOf2Ceil(left), full / 2);
      if (covering <= count) {
        width = covering;
        position = count - width;
      }
    }
    pieces.push_back({b.index(position), width});
    position += width;
  }
  if (!pieces.empty())
    lanes.widen(b, pieces, {}, streamAlignment);
}

/// Each width takes what it can. Its last vector overlaps the one before it, if
/// that is allowed and the next width would need more than one.
void RowVectorizer::buildCascade() {
  // Each width is a copy of the body, so those below a register are sparse.
  SmallVector<int64_t> widths;
  for (int64_t width = widest; width > 1;
       width /= width > lanesPerRegister ? 2 : 4)
    widths.push_back(width);

  Value zero = b.index(0), position = zero;
  for (auto [stage, width] : llvm::enumerate(widths)) {
    Value end = b.roundDown(extent, width), last;
    if (isRepeatable) {
      last = b.sub(extent, b.index(width));
      int64_t leftOver = stage + 1 < widths.size() ? widths[stage + 1] : 0;
      Value overlaps = b.both(b.less(b.index(leftOver), b.sub(extent, end)),
                              b.less(zero, end));
      end = b.select(overlaps, extent, b.max(end, position));
    }
    buildLoop(position, end, width, std::nullopt, last);
    position = end;
  }
  cast<scf::ForOp>(b.clone(*loop)).setLowerBound(position);
}

/// Covers the row with the widest vectors that fit, from `width` down. A short
/// row then needs no loop.
void RowVectorizer::buildWidestFit(int64_t width) {
  auto cover = [&] {
    Value last = b.sub(extent, b.index(width));
    if (width == widest)
      return buildLoop(b.index(0), extent, width, std::nullopt, last);
    lanes.widen(b, {{b.index(0), width}, {last, width}});
  };
  b.branch(b.less(b.index(width - 1), extent), cover, [&] {
    if (width > 1)
      buildWidestFit(width / 2);
  });
}

void RowVectorizer::buildCached() {
  if (std::optional<int64_t> known = getConstantIntValue(extent))
    buildKnown(*known, std::nullopt);
  else if (isCheap && isRepeatable)
    buildWidestFit(widest);
  else
    buildCascade();
}

void RowVectorizer::buildGranules(const Stream &stream, Value begin,
                                  Value end) {
  llvm::Align alignment(Stream::kAlignment);
  int64_t granule = stream.getGranule(), width = std::max(widest, granule);
  auto takeWhole = [&](int64_t step) {
    Value stop = b.add(begin, b.roundDown(b.sub(end, begin), step));
    buildLoop(std::exchange(begin, stop), stop, step, alignment);
  };
  takeWhole(width);
  if (!isCheap && width > 2 * granule)
    takeWhole(2 * granule);
  buildLoop(begin, end, granule, alignment);
}

void RowVectorizer::buildAligned(const Stream &stream) {
  if (std::optional<int64_t> known = getConstantIntValue(extent))
    return buildKnown(*known, llvm::Align(Stream::kAlignment));
  buildGranules(stream, b.index(0), extent);
}

/// Streams from `begin` to `end` in words and half words. Only the last may
/// overlap another, as that makes a line leave for memory before it is full.
void RowVectorizer::buildWords(const Stream &stream, Value begin, Value end) {
  int64_t word = kWordBytes / stream.getElementBytes();
  llvm::Align anywhere(stream.getElementBytes());
  Value middle = b.add(begin, b.roundDown(b.sub(end, begin), word));
  buildLoop(begin, middle, word, anywhere);
  if (int64_t half = word / 2)
    buildLoop(middle, end, half, anywhere, b.sub(extent, b.index(half)));
}

/// Streams words up to the first whole granule, and after the last. A cached
/// store there would wait for its line, and hold up all stores behind it.
void RowVectorizer::buildUnaligned(const Stream &stream) {
  Value lead = b.min(stream.buildLead(b), extent);
  Value end =
      b.add(lead, b.roundDown(b.sub(extent, lead), stream.getGranule()));
  buildWords(stream, b.index(0), lead);
  buildGranules(stream, lead, end);
  buildWords(stream, end, extent);
}

/// The tests that all rows share come first, so that they can be hoisted.
void RowVectorizer::buildStreamed(const Stream &stream) {
  Value isLarge = stream.buildIsLarge(b);
  auto aligned = [&] { buildAligned(stream); };
  auto cached = [&] { buildCached(); };
  auto unaligned = [&] { buildUnaligned(stream); };
  Value bytes = b.mul(extent, b.index(stream.getElementBytes()));
  if (!isCheap) {
    // Words repeat the whole body for a few lanes. That pays only where memory
    // is the limit, which it is not if 16-bit floats must be converted.
    bool isLight = stream.getElementBytes() >= 4 &&
                   loop.getBody()->getOperations().size() <= kMaxLightOps;
    Value isLong =
        b.both(b.truth(isLight), b.less(b.index(2 * kMinSearchedBytes), bytes));
    return b.branch(
        b.both(isLarge, stream.buildIsAligned(b, extent)), aligned,
        [&] { b.branch(b.both(isLarge, isLong), unaligned, cached); });
  }

  Value isRagged =
      b.less(b.index(0), b.rem(bytes, b.index(Stream::kAlignment)));
  Value isShort = b.both(isRagged, b.less(bytes, b.index(kMinSearchedBytes)));
  auto inWords = [&] { buildWords(stream, b.index(0), extent); };
  auto inVectors = [&] {
    b.branch(stream.buildIsAligned(b, extent), aligned, unaligned);
  };
  b.branch(
      b.both(isLarge, b.less(b.index(kWordBytes - 1), bytes)),
      [&] { b.branch(isShort, inWords, inVectors); }, cached);
}

void RowVectorizer::run() {
  std::optional<Stream> stream;
  if (isRepeatable && target.canStream)
    stream = Stream::find(loop, lanes.getAccesses());
  if (stream)
    buildStreamed(*stream);
  else
    buildCached();
  loop.erase();
}

/// Linalg loads all operands first. Moved down to their first use, they leave
/// their registers to the arithmetic in between.
static void sinkLoads(Block &body) {
  for (auto load : llvm::to_vector(body.getOps<memref::LoadOp>())) {
    Operation *next = load->getNextNode();
    while (next != body.getTerminator() && next->getNumRegions() == 0 &&
           (isMemoryEffectFree(next) || isa<memref::LoadOp>(next)) &&
           !llvm::is_contained(next->getOperands(), load.getResult()))
      next = next->getNextNode();
    load->moveBefore(next);
  }
}

void nsa::vectorizeRow(scf::ForOp row, const VectorTarget &target,
                       AliasAnalysis &aliases) {
  sinkLoads(*row.getBody());
  auto ops = llvm::to_vector(
      llvm::make_pointer_range(row.getBody()->without_terminator()));
  Operation *obstacle = nullptr;
  if (std::optional<Lanes> lanes =
          Lanes::analyze(ops, row.getInductionVar(), target, &obstacle))
    return RowVectorizer(row, *lanes, target, aliases).run();
  // A loop around vector code has nothing left to gain.
  auto isVectorCode = [](vector::StoreOp) { return WalkResult::interrupt(); };
  if (!obstacle || row.walk(isVectorCode).wasInterrupted())
    return;
  remarkOnLoop(row, "scalar",
               "its '" + obstacle->getName().getStringRef() +
                   (Access::of(obstacle)
                        ? "' does not touch consecutive elements"
                        : "' has no vector form"));
}
