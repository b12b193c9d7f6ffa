//===- FlashAttention.cpp - Launching window attention and its gradient ---===//

#include "Conversion/NSAToAscend/Attention/FlashAttention.h"

#include "Conversion/NSAToAscend/Attention/AttentionLimits.h"

using namespace mlir;
using namespace mlir::nsa;

/// The band ends at a sequence's last key, so the queries need no padding.
static KernelLayout getBandLayout() { return {/*countsFromFirstToken=*/false}; }

void nsa::launchFlashGradient(const AttentionProblem &problem,
                              const KernelBatch &batch,
                              const KernelGradient &tensors,
                              const FlashMask &mask,
                              const DeviceView &hasKeys) {
  // With zeros for earlier tokens, the batch has more queries than the op.
  HostCodeBuilder &host = problem.host;
  host.require(host.atMost(batch.queries.total, kMaxFlashQueries),
               "on Ascend, expected at most {} tokens in the sequences that "
               "have queries, but found {}",
               {kMaxFlashQueries, batch.queries.total});
  auto [max, sum] = batch.getStatistics(tensors.lse, hasKeys, /*isSlabs=*/true);
  callOperator(host, "FlashAttentionUnpaddingScoreGrad",
               {tensors.q, tensors.k, tensors.v, tensors.dy, mask.mask, max,
                sum, tensors.out, batch.queryEnds, batch.keyEnds, problem.scale,
                mask.preTokens, mask.nextTokens, problem.heads, mask.sparseMode,
                tensors.gradients[0], tensors.gradients[1],
                tensors.gradients[2]});
}

void WindowAttentionOp::lowerToAscend(HostCodeBuilder &host, Adaptor,
                                      ArrayRef<DeviceResult> results) {
  AttentionProblem problem(host, *this);
  KernelBatch batch(problem, getBandLayout());
  FlashMask band = FlashMask::band(host, getWindow());
  DeviceView result(host, results[0]), out = batch.queries.allocateFor(result);
  DeviceView max = batch.allocateStatistic(), sum = batch.allocateStatistic();
  callOperator(host, "FlashAttentionVarLenScore",
               {batch.queries.pack(problem.q), batch.keys.pack(problem.k),
                batch.keys.pack(problem.v), band.mask, batch.queryEnds,
                batch.keyEnds, problem.scale, band.preTokens, band.nextTokens,
                problem.heads, band.sparseMode, max, sum, out});
  batch.queries.unpack(out, result, 0, /*isInPlace=*/true);
  batch.queries.unpack(batch.getLogSum(max, sum, /*isSlabs=*/true),
                       {host, results[1]}, -kInfinity);
}

void WindowAttentionGradOp::lowerToAscend(HostCodeBuilder &host, Adaptor,
                                          ArrayRef<DeviceResult> results) {
  AttentionProblem problem(host, *this);
  KernelBatch batch(problem, getBandLayout());
  KernelGradient tensors(problem, batch, results);
  if (getWindow() > 1) {
    launchFlashGradient(problem, batch, tensors,
                        FlashMask::band(host, getWindow()));
  } else {
    // CANN refuses so narrow a band, where `out` is just the query's value.
    tensors.gradients[0].fill(0);
    tensors.gradients[1].fill(0);
    tensors.gradients[2].assign(
        reduceDims("ReduceSum", problem.groupHeads(tensors.dy), 2).at(2, 0));
  }
  tensors.unpack();
}
