//===- Sums.cpp - Accurate sums at the speed of f32 -----------------------===//

#include "CPU/Vectors/Sums.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::nsa;

static constexpr int64_t kScalarRun = 64;
/// Leaves room for the remainder's terms and for adding up the lanes.
static constexpr int64_t kRunPerLane = 32;
static constexpr int64_t kMinLanes = 4;
/// Shorter sums are unrolled, so that their invariant parts can be hoisted.
static constexpr int64_t kMaxUnrolledTerms = 4;

std::optional<Sums> Sums::match(scf::ForOp loop) {
  if (loop.getNumResults() == 0 ||
      !loop.getInductionVar().getType().isIndex() ||
      !matchPattern(loop.getLowerBound(), m_Zero()) ||
      !matchPattern(loop.getStep(), m_One()))
    return std::nullopt;

  Sums sums(loop);
  SmallPtrSet<Operation *, 8> replaced;
  for (auto [total, next] :
       llvm::zip_equal(loop.getRegionIterArgs(), loop.getYieldedValues())) {
    using arith::FastMathFlags;
    auto add = next.getDefiningOp<arith::AddFOp>();
    if (!add || add.getLhs() != total || !total.getType().isF64() ||
        !total.hasOneUse() || !add->hasOneUse() ||
        !bitEnumContainsAll(add.getFastmath(),
                            FastMathFlags::reassoc | FastMathFlags::afn))
      return std::nullopt;
    auto extension = add.getRhs().getDefiningOp<arith::ExtFOp>();
    if (!extension || !extension.getIn().getType().isF32())
      return std::nullopt;
    sums.terms.push_back(extension.getIn());
    replaced.insert(add);
    if (extension->hasOneUse())
      replaced.insert(extension);
  }
  for (Operation &op : loop.getBody()->without_terminator()) {
    if (!isMemoryEffectFree(&op) && !isa<memref::LoadOp>(op))
      return std::nullopt;
    if (!replaced.contains(&op))
      sums.ops.push_back(&op);
  }
  sums.lanes = Lanes::analyze(sums.ops, loop.getInductionVar());
  return sums;
}

Value Sums::add(Value lhs, Value rhs) {
  return arith::AddFOp::create(b, lhs, rhs, arith::FastMathFlags::contract);
}

Sums::Values Sums::add(ValueRange lhs, ValueRange rhs) {
  Values sums;
  for (auto [left, right] : llvm::zip_equal(lhs, rhs)) {
    // Right after its term, an addition frees that term's registers.
    OpBuilder::InsertionGuard guard(b);
    if (isa<BlockArgument>(left) &&
        right.getParentBlock() == b.getInsertionBlock())
      b.setInsertionPointAfterValue(right);
    sums.push_back(add(left, right));
  }
  return sums;
}

Sums::Values Sums::getZeros(Type type) {
  return Values(terms.size(),
                arith::ConstantOp::create(b, b.getZeroAttr(type)));
}

Sums::Values Sums::buildLoop(Value begin, Value end, int64_t step,
                             ValueRange sums,
                             function_ref<Values(Value)> buildTerms) {
  auto addTerms = [&](OpBuilder &, Location, Value index, ValueRange carried) {
    scf::YieldOp::create(b, add(carried, buildTerms(index)));
  };
  return scf::ForOp::create(b, begin, end, b.index(step), sums, addTerms)
      .getResults();
}

Sums::Values Sums::buildScalarTerms(Value index) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), index);
  for (Operation *op : ops)
    b.clone(*op, mapping);
  return llvm::map_to_vector(
      terms, [&](Value term) { return mapping.lookupOrDefault(term); });
}

Sums::Values Sums::addScalars(Values sums, Value begin, Value end) {
  std::optional<int64_t> first = getConstantIntValue(begin);
  std::optional<int64_t> last = getConstantIntValue(end);
  if (!first || !last || *last - *first > kMaxUnrolledTerms)
    return buildLoop(begin, end, 1, sums,
                     [&](Value index) { return buildScalarTerms(index); });
  for (int64_t index = *first; index < *last; ++index)
    sums = add(sums, buildScalarTerms(b.index(index)));
  return sums;
}

/// Adds the halves of `vector` until `width` lanes remain.
Value Sums::narrow(Value vector, int64_t width) {
  int64_t count = cast<VectorType>(vector.getType()).getNumElements();
  for (; count > width; count /= 2) {
    auto take = [&](int64_t first) -> Value {
      return vector::ShuffleOp::create(
          b, vector, vector,
          llvm::to_vector(llvm::seq(first, first + count / 2)));
    };
    Value low = take(0);
    vector = add(low, take(count / 2));
  }
  return vector;
}

/// Each width takes what it can, and folds its lanes into the next one's.
Sums::Values Sums::addVectors(ArrayRef<int64_t> widths, Value begin,
                              Value length) {
  Values sums;
  Value position = begin;
  for (int64_t width : widths) {
    Value end = b.add(begin, b.roundDown(length, width));
    if (isEqualConstantIntOrValue(position, end))
      continue;
    for (Value &sum : sums)
      sum = narrow(sum, width);
    if (sums.empty())
      sums = getZeros(VectorType::get(width, b.getF32Type()));
    sums = buildLoop(position, end, width, sums, [&](Value first) {
      return lanes->widen(b, {{first, width}}, terms);
    });
    position = end;
  }
  for (Value &sum : sums)
    sum = vector::ExtractOp::create(b, narrow(sum, 1), 0);
  return addScalars(sums.empty() ? getZeros(b.getF32Type()) : sums, position,
                    b.add(begin, length));
}

void Sums::rewrite(unsigned registerBits) {
  // Four registers of accumulators hide the latency of the additions.
  int64_t perRegister = registerBits / 32;
  SmallVector<int64_t> widths = {(terms.size() == 1 ? 4 : 2) * perRegister};
  while (widths.back() > kMinLanes)
    widths.push_back(widths.back() / 2);
  int64_t runLength = lanes ? kRunPerLane * widths.front() : kScalarRun;

  Value count = b.max(loop.getUpperBound(), b.index(0));
  auto buildRun = [&](Value begin) {
    Value length = b.min(b.index(runLength), b.sub(count, begin));
    Values runs = lanes ? addVectors(widths, begin, length)
                        : addScalars(getZeros(b.getF32Type()), begin,
                                     b.add(begin, length));
    for (Value &run : runs)
      run = arith::ExtFOp::create(b, b.getF64Type(), run);
    return runs;
  };
  std::optional<int64_t> known = getConstantIntValue(count);
  if (!known || *known > runLength) {
    loop->replaceAllUsesWith(
        buildLoop(b.index(0), count, runLength, loop.getInitArgs(), buildRun));
    return loop.erase();
  }

  Values runs = buildRun(b.index(0));
  for (auto [result, initial, run] :
       llvm::zip_equal(loop.getResults(), loop.getInitArgs(), runs)) {
    if (!matchPattern(initial, m_PosZeroFloat())) {
      result.replaceAllUsesWith(add(initial, run));
      continue;
    }
    // A single run that is rounded again need not pass through f64.
    for (Operation *user : result.getUsers())
      if (isa<arith::TruncFOp>(user) && user->getResult(0).getType().isF32())
        user->getResult(0).replaceAllUsesWith(
            run.getDefiningOp()->getOperand(0));
    result.replaceAllUsesWith(run);
  }
  loop.erase();
}
