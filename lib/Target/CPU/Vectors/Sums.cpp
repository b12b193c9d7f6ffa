//===- Sums.cpp - Accurate sums at the speed of f32 -----------------------===//

#include "Target/CPU/Vectors/Sums.h"

#include "Target/CPU/IR/CPUOps.h"
#include "Target/CPU/Vectors/AcrossLanes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::nsa;

static constexpr int64_t kScalarRun = 64;
/// Leaves room for the remainder's terms and for adding up the lanes.
static constexpr int64_t kRunPerLane = 48;
static constexpr int64_t kMinLanes = 4;
/// Shorter sums are unrolled, so that their invariant parts can be hoisted.
static constexpr int64_t kMaxUnrolledSteps = 4;

std::optional<Sums> Sums::match(scf::ForOp loop, const VectorTarget &target,
                                AliasAnalysis &aliases) {
  if (loop.getNumResults() == 0 ||
      !loop.getInductionVar().getType().isIndex() ||
      !matchPattern(loop.getLowerBound(), m_Zero()) ||
      !matchPattern(loop.getStep(), m_One()) ||
      getConstantIntValue(loop.getUpperBound()).value_or(1) < 1)
    return std::nullopt;

  Sums sums(loop, target);
  SmallPtrSet<Operation *, 8> replaced;
  for (auto [total, next] :
       llvm::zip_equal(loop.getRegionIterArgs(), loop.getYieldedValues())) {
    auto add = next.getDefiningOp<cpu::AccumulateOp>();
    if (!add || add.getSum() != total || !total.getType().isF64() ||
        !total.hasOneUse() || !add->hasOneUse())
      return std::nullopt;
    sums.terms.push_back(add.getTerm());
    replaced.insert(add);
  }
  if (llvm::range_size(loop.getOps<memref::StoreOp>()) > 1)
    return std::nullopt;
  for (Operation &op : loop.getBody()->without_terminator()) {
    if (!isMemoryEffectFree(&op) && !Access::of(&op))
      return std::nullopt;
    if (!replaced.contains(&op))
      sums.ops.push_back(&op);
  }
  sums.lanes = Lanes::analyze(sums.ops, loop.getInductionVar(), target);
  if (sums.lanes && !sums.lanes->writesOnlyUnreadBuffers(aliases))
    sums.lanes.reset();
  return sums;
}

Value Sums::add(Value lhs, Value rhs) {
  return arith::AddFOp::create(b, lhs, rhs, arith::FastMathFlags::contract);
}

Values Sums::add(ValueRange lhs, ValueRange rhs) {
  Values sums;
  for (auto [left, right] : llvm::zip_equal(lhs, rhs)) {
    // Right after its term, an addition frees that term's registers.
    OpBuilder::InsertionGuard guard(b);
    if (isa<BlockArgument>(left) &&
        right.getParentBlock() == b.getInsertionBlock())
      b.setInsertionPointAfterValue(right);
    auto type = dyn_cast<VectorType>(left.getType());
    Value sum = left;
    if (!type)
      sum = add(sum, right);
    for (int64_t lane = 0; type && lane < countLanes(right);
         lane += countLanes(left))
      sum = add(sum, takeLanes(b, right, lane, countLanes(left)));
    sums.push_back(sum);
  }
  return sums;
}

Values Sums::getZeros(Type type) {
  return Values(terms.size(),
                arith::ConstantOp::create(b, b.getZeroAttr(type)));
}

Values Sums::buildLoop(Value begin, Value end, int64_t step, ValueRange sums,
                       function_ref<Values(Value)> buildTerms) {
  std::optional<int64_t> first = getConstantIntValue(begin);
  std::optional<int64_t> last = getConstantIntValue(end);
  if (first && last && *last - *first <= kMaxUnrolledSteps * step) {
    Values next(sums);
    for (int64_t index = *first; index < *last; index += step)
      next = add(next, buildTerms(b.index(index)));
    return next;
  }
  auto addTerms = [&](OpBuilder &, Location, Value index, ValueRange carried) {
    scf::YieldOp::create(b, add(carried, buildTerms(index)));
  };
  return scf::ForOp::create(b, begin, end, b.index(step), sums, addTerms)
      .getResults();
}

Values Sums::buildScalarTerms(Value index) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), index);
  for (Operation *op : ops)
    b.clone(*op, mapping);
  return llvm::map_to_vector(
      terms, [&](Value term) { return mapping.lookupOrDefault(term); });
}

Values Sums::addScalars(const Values &sums, Value begin, Value end) {
  return buildLoop(begin, end, 1, sums,
                   [&](Value index) { return buildScalarTerms(index); });
}

/// Each width takes what it can from `position` on, and moves it.
Values Sums::addVectors(Value &position, Value end, int64_t widest,
                        int64_t narrowest, llvm::MaybeAlign streamAlignment) {
  Values sums;
  for (int64_t width = widest; width >= narrowest; width /= 2) {
    Value stop = b.add(position, b.roundDown(b.sub(end, position), width));
    if (isEqualConstantIntOrValue(position, stop))
      continue;
    if (sums.empty())
      sums =
          getZeros(VectorType::get(std::min(width, sumLanes), b.getF32Type()));
    for (Value &sum : sums)
      sum = addHalves(b, sum, width);
    auto buildTerms = [&](Value first) {
      return lanes->widen(b, {{first, width}}, terms, streamAlignment);
    };
    auto addOnce = [&] { return add(sums, buildTerms(position)); };
    sums = width == widest ? buildLoop(position, stop, width, sums, buildTerms)
                           : b.choose(b.less(position, stop), addOnce,
                                      [&] { return sums; });
    position = stop;
  }
  return sums;
}

/// Adds the terms from `position` on, in one vector that reaches back from
/// `end`. Its earlier lanes store again what they stored before.
Values Sums::addOverlapping(const Values &sums, Value position, Value end,
                            int64_t width) {
  auto narrowed = llvm::map_to_vector(
      sums, [&](Value sum) { return addHalves(b, sum, width); });
  auto addLast = [&] {
    Values wanted = terms;
    wanted.push_back(loop.getInductionVar());
    Values last =
        lanes->widen(b, {{b.sub(end, b.index(width)), width}}, wanted);
    Value columns = last.pop_back_val();
    Value isOld = b.less(columns, Value(vector::BroadcastOp::create(
                                      b, columns.getType(), position)));
    Value zero = getZeros(last.front().getType()).front();
    for (Value &term : last)
      term = b.select(isOld, zero, term);
    return add(narrowed, last);
  };
  return b.choose(b.less(position, end), addLast, [&] { return narrowed; });
}

Values Sums::sumContiguous(Value begin, Value end) {
  Value extent = loop.getUpperBound();
  int64_t width = target.registerBits / 32;
  if (std::optional<int64_t> known = getConstantIntValue(extent))
    while (width > kMinLanes && width > *known)
      width /= 2;

  auto inShortRow = [&] {
    Value position = begin;
    Values sums = addVectors(position, end, kMinLanes, kMinLanes);
    return addScalars(sums.empty() ? getZeros(b.getF32Type())
                                   : addLanes(b, sums),
                      position, end);
  };
  auto inLongRow = [&] {
    Value position = begin;
    Values sums = addVectors(position, end, 2 * sumLanes, width);
    return addLanes(b, addOverlapping(sums, position, end, width));
  };
  return b.choose(b.less(extent, b.index(width)), inShortRow, inLongRow);
}

/// Sums a whole row, whose store bypasses the cache.
Values Sums::sumStreamed(const Stream &stream) {
  Value position = b.index(0);
  int64_t granule = stream.getGranule();
  return addLanes(b, addVectors(position, loop.getUpperBound(),
                                std::max(2 * sumLanes, granule), granule,
                                llvm::Align(Stream::kAlignment)));
}

/// The loop's results, given the f32 sums of its only run.
Values Sums::addOnlyRun(const Values &run) {
  Values results;
  for (auto [initial, sum] : llvm::zip_equal(loop.getInitArgs(), run)) {
    Value wide = arith::ExtFOp::create(b, b.getF64Type(), sum);
    results.push_back(
        matchPattern(initial, m_PosZeroFloat()) ? wide : add(initial, wide));
  }
  return results;
}

Values Sums::addRuns(int64_t runLength) {
  Value count = b.max(loop.getUpperBound(), b.index(0));
  auto sumRun = [&](Value begin) {
    Value end = b.add(begin, b.min(b.index(runLength), b.sub(count, begin)));
    return lanes ? sumContiguous(begin, end)
                 : addScalars(getZeros(b.getF32Type()), begin, end);
  };
  if (getConstantIntValue(count).value_or(INT64_MAX) <= runLength)
    return addOnlyRun(sumRun(b.index(0)));

  auto addRun = [&](OpBuilder &, Location, Value begin, ValueRange totals) {
    Values run = sumRun(begin);
    for (Value &sum : run)
      sum = arith::ExtFOp::create(b, b.getF64Type(), sum);
    scf::YieldOp::create(b, add(totals, run));
  };
  return scf::ForOp::create(b, b.index(0), count, b.index(runLength),
                            loop.getInitArgs(), addRun)
      .getResults();
}

/// A single run that is rounded again need not pass through f64.
static void skipRoundTrip(Value result) {
  auto extension = result.getDefiningOp<arith::ExtFOp>();
  for (Operation *user : result.getUsers())
    if (extension && isa<arith::TruncFOp>(user) &&
        user->getResult(0).getType().isF32())
      user->getResult(0).replaceAllUsesWith(extension.getIn());
}

void Sums::rewrite() {
  // A sum that is alone needs two registers to hide its additions' latency.
  sumLanes = (terms.size() == 1 ? 2 : 1) * target.registerBits / 32;
  int64_t runLength = lanes ? kRunPerLane * sumLanes : kScalarRun;

  std::optional<Stream> stream;
  if (lanes && target.canStream)
    stream = Stream::find(loop, lanes->getAccesses());
  Value streams = b.truth(false), extent = loop.getUpperBound();
  if (stream) {
    Value isOneRun = b.both(b.less(b.index(0), extent),
                            b.less(extent, b.index(runLength + 1)));
    streams = b.both(isOneRun, stream->buildIsLarge(b));
    streams = b.both(streams, stream->buildIsAligned(b, extent));
  }
  Values results = b.choose(
      streams, [&] { return addOnlyRun(sumStreamed(*stream)); },
      [&] { return addRuns(runLength); });
  loop->replaceAllUsesWith(results);
  loop.erase();
  llvm::for_each(results, skipRoundTrip);
}
