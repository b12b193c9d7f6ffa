//===- NormalizeControlFlow.cpp - Loops and switches, made plain ----------===//

#include "Dialect/NSA/IR/Checks.h"
#include "Dialect/NSA/Transforms/ScalarWorkarounds.h"

using namespace mlir;
using namespace mlir::nsa;

/// Makes one dimension of `loop` count from 0 by 1, and gives its trip count.
/// Upstream overflows when it counts the trips of a constant loop (#179985),
/// and its last step may wrap round and go on.
static Value countTrips(Operation *loop, Value counter, Value begin, Value end,
                        Value step, bool isUnsigned) {
  using Predicate = arith::CmpIPredicate;
  CodeBuilder b(loop);
  Type type = counter.getType();
  bool isNarrow = type.isInteger() && type.getIntOrFloatBitWidth() < 64;
  Type wide = isNarrow ? b.getI64Type() : type;
  for (Value *bound : {&begin, &end, &step})
    if (isNarrow)
      *bound = isUnsigned ? b.createOrFold<arith::ExtUIOp>(wide, *bound)
                          : b.createOrFold<arith::ExtSIOp>(wide, *bound);
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantOp::create(b, b.getIntegerAttr(wide, value));
  };
  Predicate less = isUnsigned ? Predicate::ult : Predicate::slt;
  Value zero = constant(0), one = constant(1);
  Value advances = b.createOrFold<arith::CmpIOp>(less, zero, step);
  buildCheck(b, loop, advances, "expected a step of at least 1, but found {}",
             wide.isIndex()
                 ? step
                 : b.createOrFold<arith::IndexCastOp>(b.getIndexType(), step));

  Value distance = b.createOrFold<arith::SubIOp>(
      b.createOrFold<arith::SubIOp>(end, begin), one);
  Value steps =
      b.createOrFold<arith::DivUIOp>(distance, b.select(advances, step, one));
  steps = b.createOrFold<arith::MinUIOp>(steps, constant(INT64_MAX - 1));
  Value runs = b.createOrFold<arith::CmpIOp>(less, begin, end);
  Value trips = b.select(runs, b.createOrFold<arith::AddIOp>(steps, one), zero);

  b.setInsertionPointToStart(counter.getParentBlock());
  counter.setType(wide);
  auto offset = arith::MulIOp::create(b, counter, step);
  Value position = arith::AddIOp::create(b, offset, begin);
  if (isNarrow)
    position = arith::TruncIOp::create(b, type, position);
  counter.replaceAllUsesExcept(position, offset);
  return trips;
}

static void normalizeFor(scf::ForOp loop) {
  Value counter = loop.getInductionVar();
  if (counter.getType().isIndex() && !loop.getUnsignedCmp() &&
      matchPattern(loop.getStep(), m_One()))
    return;
  Value trips =
      countTrips(loop, counter, loop.getLowerBound(), loop.getUpperBound(),
                 loop.getStep(), loop.getUnsignedCmp());
  CodeBuilder b(loop);
  Type type = trips.getType();
  loop.setLowerBound(arith::ConstantOp::create(b, b.getZeroAttr(type)));
  loop.setUpperBound(trips);
  loop.setStep(arith::ConstantOp::create(b, b.getIntegerAttr(type, 1)));
  loop.setUnsignedCmp(false);
}

/// The trip counts of `scf.parallel` or `scf.forall`; none if it is plain.
static Values countTrips(LoopLikeOpInterface loop) {
  SmallVector<OpFoldResult> begins = *loop.getLoopLowerBounds();
  SmallVector<OpFoldResult> ends = *loop.getLoopUpperBounds();
  SmallVector<OpFoldResult> steps = *loop.getLoopSteps();
  if (areAllConstantIntValue(begins, 0) && areAllConstantIntValue(steps, 1))
    return {};
  CodeBuilder b(loop);
  Values counters = *loop.getLoopInductionVars(), trips;
  for (auto [counter, begin, end, step] :
       llvm::zip_equal(counters, begins, ends, steps)) {
    Values bounds = {b.index(begin), b.index(end), b.index(step)};
    trips.push_back(countTrips(loop, counter, bounds[0], bounds[1], bounds[2],
                               /*isUnsigned=*/false));
  }
  return trips;
}

static void normalizeParallel(scf::ParallelOp loop) {
  Values trips = countTrips(loop);
  if (trips.empty())
    return;
  CodeBuilder b(loop);
  loop.getLowerBoundMutable().assign(Values(trips.size(), b.index(0)));
  loop.getUpperBoundMutable().assign(trips);
  loop.getStepMutable().assign(Values(trips.size(), b.index(1)));
}

static void normalizeForall(scf::ForallOp loop) {
  Values trips = countTrips(loop);
  if (trips.empty())
    return;
  using Bounds = SmallVector<int64_t>;
  loop.getDynamicLowerBoundMutable().clear();
  loop.setStaticLowerBound(Bounds(trips.size(), 0));
  loop.getDynamicUpperBoundMutable().assign(trips);
  loop.setStaticUpperBound(Bounds(trips.size(), ShapedType::kDynamic));
  loop.getDynamicStepMutable().clear();
  loop.setStaticStep(Bounds(trips.size(), 1));
}

/// Numbers the cases from 0, as upstream compares only 32 bits (#111589).
static void normalizeSwitch(scf::IndexSwitchOp op) {
  CodeBuilder b(op);
  Value chosen = b.index(op.getNumCases());
  for (auto [number, value] : llvm::enumerate(op.getCases())) {
    Value isIts = b.equal(op.getArg(), value);
    chosen = b.select(isIts, b.index(number), chosen);
  }
  op.getArgMutable().set(chosen);
  op.setCases(llvm::to_vector(llvm::seq<int64_t>(op.getNumCases())));
}

void nsa::normalizeControlFlow(Operation *root) {
  root->walk(normalizeFor);
  root->walk(normalizeParallel);
  root->walk(normalizeForall);
  root->walk(normalizeSwitch);
}
