//===- RowReductions.cpp - Maxima and sums along a row --------------------===//

#include "Target/CPU/Vectors/RowReductions.h"

#include "Target/CPU/IR/CPUOps.h"
#include "Target/CPU/Vectors/AcrossLanes.h"
#include "Target/CPU/Vectors/Lanes.h"

using namespace mlir;
using namespace mlir::nsa;

/// Independent registers, which hide the latency of each step.
static constexpr int64_t kReductionRegisters = 4;

namespace {
struct RowReduction {
  Lanes lanes;
  SmallVector<cpu::CombineOp> combiners;
};
} // namespace

static std::optional<RowReduction> matchReduction(scf::ForOp loop,
                                                  const VectorTarget &target) {
  if (loop.getNumResults() == 0 ||
      !loop.getInductionVar().getType().isIndex() ||
      !matchPattern(loop.getStep(), m_One()) ||
      !matchPattern(loop.getLowerBound(), m_Zero()))
    return std::nullopt;
  SmallVector<cpu::CombineOp> combiners;
  for (auto [total, next] :
       llvm::zip_equal(loop.getRegionIterArgs(), loop.getYieldedValues())) {
    auto combine = next.getDefiningOp<cpu::CombineOp>();
    if (!combine || combine.getAccumulator() != total || !total.hasOneUse() ||
        !next.hasOneUse() || isa<VectorType>(total.getType()))
      return std::nullopt;
    combiners.push_back(combine);
  }
  SmallVector<Operation *> ops;
  for (Operation &op : loop.getBody()->without_terminator()) {
    if (!isMemoryEffectFree(&op) && !isa<memref::LoadOp>(op))
      return std::nullopt;
    if (!llvm::is_contained(combiners, dyn_cast<cpu::CombineOp>(op)))
      ops.push_back(&op);
  }
  std::optional<Lanes> lanes =
      Lanes::analyze(ops, loop.getInductionVar(), target);
  if (!lanes)
    return std::nullopt;
  return RowReduction{*lanes, combiners};
}

bool nsa::hasRowReduction(scf::ForOp outer, const VectorTarget &target) {
  return outer.getBody()
      ->walk([&](scf::ForOp loop) {
        return matchReduction(loop, target) ? WalkResult::interrupt()
                                            : WalkResult::advance();
      })
      .wasInterrupted();
}

void nsa::vectorizeReduction(scf::ForOp loop, const VectorTarget &target) {
  std::optional<RowReduction> reduction = matchReduction(loop, target);
  if (!reduction)
    return;
  CodeBuilder b(loop);
  auto &[lanes, combiners] = *reduction;
  Values terms =
      llvm::map_to_vector(combiners, [](cpu::CombineOp combiner) -> Value {
        return combiner.getTerm();
      });
  Value extent = b.max(loop.getUpperBound(), 0), position = b.index(0);
  Values totals(loop.getInitArgs());

  // The first vector of terms starts the partial results, as not every kind of
  // reduction has a neutral element.
  auto reduceVectors = [&, &lanes = lanes,
                        &combiners = combiners](Value end, int64_t width) {
    auto addVector = [&](Value first, ValueRange partial) {
      Values next = lanes.widen(b, {{first, width}}, terms);
      for (auto [term, old, combiner] : llvm::zip(next, partial, combiners))
        term = cpu::CombineOp::create(b, combiner.getKind(), old, term);
      return next;
    };
    Values partial = b.loop(b.add(position, width), end,
                            addVector(position, {}), addVector, width);
    for (auto [value, total, combiner] : llvm::zip(partial, totals, combiners))
      value =
          cpu::CombineOp::create(b, combiner.getKind(), total,
                                 combineLanes(b, combiner.getKind(), value));
    return partial;
  };
  int64_t perRegister =
      target.registerBits / llvm::bit_ceil(lanes.getWidestBits());
  for (int64_t width : {kReductionRegisters * perRegister, perRegister}) {
    Value end = b.roundDown(extent, width);
    totals = b.choose(
        b.less(position, end), [&] { return reduceVectors(end, width); },
        [&] { return totals; });
    position = end;
  }
  loop.setLowerBound(position);
  loop.getInitArgsMutable().assign(totals);
}
