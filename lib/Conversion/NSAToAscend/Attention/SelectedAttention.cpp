//===- SelectedAttention.cpp - Launching selected attention ---------------===//
//
// CANN's kernels read every block that a list names, so each sequence gets keys
// of zeros up to whole blocks, and each entry to be skipped is replaced.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NSAToAscend/Attention/AttentionLimits.h"
#include "Conversion/NSAToAscend/Attention/Blocks.h"
#include "Conversion/NSAToAscend/Attention/Decoding.h"
#include "Conversion/NSAToAscend/Attention/FlashAttention.h"

using namespace mlir;
using namespace mlir::nsa;

/// The kernels' values of `sparseMode`.
static constexpr int64_t kSeesAllListed = 0, kSeesUpToItself = 2;

namespace {
/// What the forward op and its gradient share.
struct SelectedBatch {
  /// If it `isCausal`, each sequence gets as many blocks as a list has places,
  /// and one that lies in every query's future.
  SelectedBatch(const AttentionProblem &problem, bool isCausal);

  /// The lists as the kernels take them: `filler` unless an entry `isUsed`.
  DeviceView getIndices(const DeviceView &isUsed,
                        const DeviceView &filler) const {
    return convertElements(where(isUsed, blocks, filler), host.b.getI32Type());
  }
  /// How many of each list's entries are true in `flags`, as an f32.
  DeviceView countEntries(const DeviceView &flags) const {
    return reduceDims("ReduceSum", convertElements(flags, host.b.getF32Type()),
                      2);
  }
  void launchGradient(const KernelGradient &tensors, const DeviceView &indices,
                      const DeviceView &hasKeys, int64_t sparseMode) const;

  const AttentionProblem &problem;
  HostCodeBuilder &host;
  int64_t selectSize;
  Size count;
  KernelBatch batch;
  DeviceView own, blocks, mask;
};
} // namespace

SelectedBatch::SelectedBatch(const AttentionProblem &problem, bool isCausal)
    : problem(problem), host(problem.host),
      selectSize(problem.op.keys.selectSize),
      count(host.getOperandShape(*problem.op.blocks).back()),
      batch(problem, {true, 0, [&](const AttentionSequence &sequence) {
                        Size all = host.countGroups(
                            problem.countTokens(sequence), selectSize);
                        if (isCausal)
                          all = host.max(host.add(all, 1), count);
                        return host.mul(all, selectSize);
                      }}) {
  own = batch.mapPositions(
      [&](const Size &t) { return host.div(t, selectSize); });
  blocks = convertElements(batch.queries.pack({host, *problem.op.blocks}),
                           own.getElementType());
  mask = getCausalMask(host);
}

static void launchSelectedAttention(const AttentionProblem &problem,
                                    ArrayRef<DeviceResult> results) {
  HostCodeBuilder &host = problem.host;
  SelectedBatch selected(problem, /*isCausal=*/true);
  const KernelBatch &batch = selected.batch;
  DeviceView q = batch.queries.pack(problem.q);
  Value scale = problem.scale;
  // The kernel masks before it scales, so the scale's sign goes into `q`.
  if (!problem.hasPositiveScale()) {
    double size = -problem.op.scale.getValueAsDouble();
    q = q * q.getScalar(size == 0 ? 0 : -1);
    scale = arith::ConstantOp::create(
        host.b, host.b.getF64FloatAttr(size == 0 ? 1 : size));
  }

  DeviceView isVisible = areVisible(selected.blocks, selected.own);
  DeviceView future = selected.own + selected.own.getScalar(1);
  DeviceView result(host, results[0]), out = batch.queries.allocateFor(result);
  DeviceView max = batch.allocateStatistic(), sum = batch.allocateStatistic();
  callOperator(host, "NsaSelectedAttention",
               {q, batch.keys.pack(problem.k), batch.keys.pack(problem.v),
                selected.getIndices(isVisible, future), selected.mask,
                batch.queryEnds, batch.keyEnds, scale, problem.heads,
                kSeesUpToItself, selected.selectSize, selected.count, max, sum,
                out});

  DeviceView lse = batch.getLogSum(max, sum, /*isSlabs=*/false);
  if (!host.hasRegularBlocks()) {
    // A query whose entries are all skipped has got the mean of their values.
    DeviceView hasKeys = selected.countEntries(isVisible) > lse.getScalar(0);
    out = where(hasKeys.unsqueeze(3), problem.groupHeads(out), out.getScalar(0))
              .reshape(out.getSizes());
    lse = where(hasKeys, problem.groupHeads(lse), lse.getScalar(-kInfinity))
              .reshape(lse.getSizes());
  }
  batch.queries.unpack(out, result, 0, /*isInPlace=*/host.hasRegularBlocks());
  batch.queries.unpack(lse, {host, results[1]}, -kInfinity);
}

void SelectedAttentionOp::lowerToAscend(HostCodeBuilder &host, Adaptor,
                                        ArrayRef<DeviceResult> results) {
  AttentionProblem problem(host, *this);
  host.b.branch(
      problem.isDecoding(), [&] { decode(*this, problem, results); },
      [&] { launchSelectedAttention(problem, results); });
}

//===----------------------------------------------------------------------===//
// The gradient
//===----------------------------------------------------------------------===//

void SelectedBatch::launchGradient(const KernelGradient &tensors,
                                   const DeviceView &indices,
                                   const DeviceView &hasKeys,
                                   int64_t sparseMode) const {
  auto [max, sum] = batch.getStatistics(problem.groupHeads(tensors.lse),
                                        hasKeys, /*isSlabs=*/false);
  callOperator(host, "NsaSelectedAttentionGrad",
               {tensors.q, tensors.k, tensors.v, tensors.out, tensors.dy, max,
                sum, indices.toTensor(), batch.queryEnds, batch.keyEnds, mask,
                problem.scale, selectSize, indices.getSize(2), problem.heads,
                sparseMode, tensors.gradients[0], tensors.gradients[1],
                tensors.gradients[2]});
}

/// The part of the gradients that comes from each query's own block: that of
/// causal attention within each block.
static void launchOwnBlocks(const SelectedBatch &selected,
                            KernelGradient tensors) {
  const AttentionProblem &problem = selected.problem;
  HostCodeBuilder &host = problem.host;
  KernelBatch blocks = selected.batch.cutIntoBlocks(selected.selectSize);
  host.require(host.atMost(blocks.sequences, kMaxFlashSequences),
               "on Ascend, expected at most {} blocks in all sequences "
               "together, but found {}",
               {kMaxFlashSequences, blocks.sequences});
  // A block that is listed n times has n times the probabilities.
  DeviceView times = selected.countEntries(
      applyComparison("EqTensor", selected.blocks, selected.own));
  DeviceView logTimes = applyOperator("Log", times);
  tensors.lse = problem.groupHeads(tensors.lse) - logTimes;
  DeviceView key = DeviceView::iota(host, blocks.mostKeys);
  DeviceView hidden =
      key > DeviceView::iota(host, blocks.mostQueries).unsqueeze(1);
  launchFlashGradient(problem, blocks, tensors, FlashMask::full(hidden),
                      times > times.getScalar(0));
}

/// The gradients are sums over a list's places. So each place takes a launch
/// without a mask, for the queries that have a past block there.
static void launchEachPlace(const SelectedBatch &selected,
                            const KernelGradient &tensors) {
  HostCodeBuilder &host = selected.host;
  launchOwnBlocks(selected, tensors);
  auto sums = llvm::map_to_vector<3>(tensors.gradients, [&](auto &gradient) {
    return convertElements(gradient, host.b.getF32Type());
  });
  DeviceView isPast =
      areVisible(selected.blocks, selected.own - selected.own.getScalar(1));
  DeviceView indices = selected.getIndices(isPast, selected.own.getScalar(0));
  host.b.repeat(0, selected.count, [&](const Size &place) {
    selected.launchGradient(tensors, indices.slice(2, place, 1),
                            isPast.slice(2, place, 1), kSeesAllListed);
    for (auto [sum, part] : llvm::zip_equal(sums, tensors.gradients))
      callOperator(host, "Add",
                   {sum, convertElements(part, sum.getElementType()), sum});
  });
  for (auto [sum, gradient] : llvm::zip_equal(sums, tensors.gradients))
    callOperator(host, "Cast", {sum, gradient});
}

/// The kernel's causal mask is right only at the paper's sizes, and only if an
/// early query lists blocks 0, 1, 2 and so on, and a later one no future block.
/// A regular list is like that once each -1 is replaced by its place.
void SelectedAttentionGradOp::lowerToAscend(HostCodeBuilder &host, Adaptor,
                                            ArrayRef<DeviceResult> results) {
  AttentionProblem problem(host, *this);
  Condition takesOneLaunch = false;
  if (host.hasRegularBlocks() && getSelectSize() == 64 &&
      problem.hasPositiveScale())
    takesOneLaunch = host.allOf(
        {host.equal(host.getOperandShape(getBlocksMutable())[2], 16),
         host.atMost(problem.group, 16), host.atMost(problem.headSize, 192),
         host.atMost(problem.valueSize, 128)});
  auto lower = [&](bool isOneLaunch) {
    SelectedBatch selected(problem, /*isCausal=*/isOneLaunch);
    KernelGradient tensors(problem, selected.batch, results);
    if (isOneLaunch) {
      DeviceView places = DeviceView::iota(host, selected.count);
      DeviceView isVisible = areVisible(selected.blocks, selected.own);
      selected.launchGradient(tensors, selected.getIndices(isVisible, places),
                              {}, kSeesUpToItself);
    } else {
      launchEachPlace(selected, tensors);
    }
    tensors.unpack();
  };
  host.b.branch(takesOneLaunch, [&] { lower(true); }, [&] { lower(false); });
}
