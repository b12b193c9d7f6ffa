//===- Sums.cpp - Accurate sums at the speed of f32 -----------------------===//
//
// An f32 sum of up to 64 products is within 2^-18 of the sum of their
// magnitudes. So runs of that length are added in f32, and only their totals in
// f64. The runs follow from the loop's bounds alone.
//
//===----------------------------------------------------------------------===//

#include "CPU/Vectors/Lanes.h"
#include "CPU/Vectors/Vectorize.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::nsa;

static constexpr int64_t kScalarRun = 64;
/// Leaves room for the remainder's terms and for adding up the lanes.
static constexpr int64_t kRunPerLane = 32;
/// Shorter sums are unrolled, so that their invariant parts can be hoisted.
static constexpr int64_t kMaxUnrolledTerms = 4;

namespace {
/// A loop from 0 that computes `total + extf(term)`.
class Sum {
public:
  static std::optional<Sum> match(scf::ForOp loop);
  void rewrite(const VectorTarget &target);

private:
  Sum(scf::ForOp loop, Value term) : loop(loop), term(term), b(loop) {}

  Value add(Value lhs, Value rhs) {
    return arith::AddFOp::create(b, lhs, rhs, arith::FastMathFlags::contract);
  }
  Value getZero(Type type) {
    return arith::ConstantOp::create(b, b.getZeroAttr(type));
  }
  Value buildTerm(Value index);
  Value addScalars(Value sum, Value begin, Value end);
  Value narrow(Value vector, int64_t width);
  Value addVectors(const Lanes &lanes, ArrayRef<int64_t> widths, Value begin,
                   Value length);

  scf::ForOp loop;
  Value term;
  /// The ops that compute `term`.
  SmallVector<Operation *> ops;
  IndexBuilder b;
};
} // namespace

std::optional<Sum> Sum::match(scf::ForOp loop) {
  if (loop.getNumResults() != 1 || !loop.getResult(0).getType().isF64() ||
      !loop.getInductionVar().getType().isIndex() ||
      !matchPattern(loop.getLowerBound(), m_Zero()) ||
      !matchPattern(loop.getStep(), m_One()))
    return std::nullopt;
  Value total = loop.getRegionIterArg(0);
  auto add = loop.getYieldedValues().front().getDefiningOp<arith::AddFOp>();
  if (!add || add.getLhs() != total || !total.hasOneUse() ||
      !add->hasOneUse() ||
      !bitEnumContainsAll(add.getFastmath(), arith::FastMathFlags::reassoc |
                                                 arith::FastMathFlags::afn))
    return std::nullopt;
  auto extension = add.getRhs().getDefiningOp<arith::ExtFOp>();
  if (!extension || !extension.getIn().getType().isF32())
    return std::nullopt;

  Sum sum(loop, extension.getIn());
  for (Operation &op : loop.getBody()->without_terminator())
    if (&op != add && (&op != extension || !extension->hasOneUse()))
      sum.ops.push_back(&op);
  return sum;
}

Value Sum::buildTerm(Value index) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), index);
  for (Operation *op : ops)
    b.clone(*op, mapping);
  return mapping.lookupOrDefault(term);
}

Value Sum::addScalars(Value sum, Value begin, Value end) {
  std::optional<int64_t> first = getConstantIntValue(begin);
  std::optional<int64_t> last = getConstantIntValue(end);
  if (first && last && *last - *first <= kMaxUnrolledTerms) {
    for (int64_t index = *first; index < *last; ++index)
      sum = add(sum, buildTerm(b.index(index)));
    return sum;
  }
  auto addTerm = [&](OpBuilder &, Location, Value index, ValueRange carried) {
    scf::YieldOp::create(b, add(carried.front(), buildTerm(index)));
  };
  return scf::ForOp::create(b, begin, end, b.index(1), sum, addTerm)
      .getResult(0);
}

/// Adds the halves of `vector` until `width` lanes remain.
Value Sum::narrow(Value vector, int64_t width) {
  int64_t lanes = cast<VectorType>(vector.getType()).getNumElements();
  for (; lanes > width; lanes /= 2) {
    auto take = [&](int64_t first) -> Value {
      return vector::ShuffleOp::create(
          b, vector, vector,
          llvm::to_vector(llvm::seq(first, first + lanes / 2)));
    };
    Value low = take(0);
    vector = add(low, take(lanes / 2));
  }
  return vector;
}

/// Each width takes what it can, and folds its lanes into the next one's.
Value Sum::addVectors(const Lanes &lanes, ArrayRef<int64_t> widths, Value begin,
                      Value length) {
  Value sum, position = begin;
  for (int64_t width : widths) {
    Value end = b.add(begin, b.roundDown(length, width));
    if (isEqualConstantIntOrValue(position, end))
      continue;
    sum = sum ? narrow(sum, width)
              : getZero(VectorType::get(width, b.getF32Type()));
    auto addTerms = [&](OpBuilder &, Location, Value first,
                        ValueRange carried) {
      scf::YieldOp::create(
          b, add(carried.front(), lanes.widen(b, first, width, term)));
    };
    sum = scf::ForOp::create(b, position, end, b.index(width), sum, addTerms)
              .getResult(0);
    position = end;
  }
  sum = sum ? vector::ExtractOp::create(b, narrow(sum, 1), 0)
            : getZero(b.getF32Type());
  return addScalars(sum, position, b.add(begin, length));
}

void Sum::rewrite(const VectorTarget &target) {
  std::optional<Lanes> lanes = Lanes::analyze(ops, loop.getInductionVar());
  if (lanes &&
      llvm::any_of(lanes->getAccesses(), std::mem_fn(&Access::isStore)))
    return;
  // Four registers hide the latency of the additions.
  int64_t perRegister = target.registerBits / 32;
  SmallVector<int64_t> widths = {4 * perRegister, 2 * perRegister, 4};
  int64_t runLength = lanes ? kRunPerLane * widths.front() : kScalarRun;

  auto addRun = [&](Value total, Value begin, Value length) -> Value {
    Value run = lanes ? addVectors(*lanes, widths, begin, length)
                      : addScalars(getZero(b.getF32Type()), begin,
                                   b.add(begin, length));
    run = arith::ExtFOp::create(b, total.getType(), run);
    return matchPattern(total, m_PosZeroFloat()) ? run : add(total, run);
  };
  Value count = loop.getUpperBound(), total = loop.getInitArgs().front();
  std::optional<int64_t> known = getConstantIntValue(count);
  if (known && *known <= runLength) {
    total = addRun(total, b.index(0), b.max(count, b.index(0)));
  } else {
    Value step = b.index(runLength);
    auto buildRun = [&](OpBuilder &, Location, Value begin,
                        ValueRange carried) {
      Value length = b.min(step, b.sub(count, begin));
      scf::YieldOp::create(b, addRun(carried.front(), begin, length));
    };
    total = scf::ForOp::create(b, b.index(0), count, step, total, buildRun)
                .getResult(0);
  }

  // A single run that is rounded again need not pass through f64.
  if (auto run = total.getDefiningOp<arith::ExtFOp>())
    for (Operation *user : loop->getUsers())
      if (isa<arith::TruncFOp>(user) && user->getResult(0).getType().isF32())
        user->getResult(0).replaceAllUsesWith(run.getIn());
  loop.getResult(0).replaceAllUsesWith(total);
  loop.erase();
}

void nsa::optimizeSum(scf::ForOp loop, const VectorTarget &target) {
  if (std::optional<Sum> sum = Sum::match(loop))
    sum->rewrite(target);
}
