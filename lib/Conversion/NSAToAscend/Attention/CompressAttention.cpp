//===- CompressAttention.cpp - Launching compress attention ---------------===//
//
// CANN's kernel knows nothing of causality, scores each block by the windows
// one stride later, and wants select_count blocks in every sequence. So masks
// hide the future, a key of zeros before the first window undoes the shift, and
// hidden keys at the end make up the blocks.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NSAToAscend/Attention/AttentionLimits.h"
#include "Conversion/NSAToAscend/Attention/Blocks.h"
#include "Conversion/NSAToAscend/Attention/Decoding.h"
#include "Conversion/NSAToAscend/Attention/FlashAttention.h"

using namespace mlir;
using namespace mlir::nsa;

/// [most queries, most keys]: true where a window is not yet complete. A
/// leading key is shown only to the queries that see no window, since the
/// kernels need a key in every row.
static DeviceView hideFutureWindows(const AttentionProblem &problem,
                                    const KernelBatch &batch,
                                    int64_t leadingKeys) {
  HostCodeBuilder &host = problem.host;
  const KeyPattern &keys = problem.op.keys;
  DeviceView position = DeviceView::iota(host, batch.mostQueries).unsqueeze(1);
  DeviceView lastToken =
      DeviceView::tabulate(host, batch.mostKeys, [&](const Size &key) {
        return host.add(host.mul(host.sub(key, leadingKeys), keys.stride),
                        keys.blockSize - 1);
      });
  DeviceView hidden = lastToken > position;
  if (leadingKeys > 0)
    hidden.slice(1, 0, 1).assign(position >=
                                 position.getScalar(keys.blockSize - 1));
  return hidden;
}

/// Whether each of the kernel's queries sees a window, as [queries, 1, 1].
static DeviceView seesWindow(const AttentionProblem &problem,
                             const KernelBatch &batch) {
  DeviceView position = batch.mapPositions([](const Size &t) { return t; });
  return position >= position.getScalar(problem.op.keys.blockSize - 1);
}

static void launchCompressAttention(const AttentionProblem &problem,
                                    const BlockChoice &choice,
                                    ArrayRef<DeviceResult> results) {
  HostCodeBuilder &host = problem.host;
  const KeyPattern &keys = problem.op.keys;
  int64_t keysPerBlock = choice.selectSize / keys.stride;
  int64_t leadingKeys = choice.isShifted ? 0 : 1;
  int64_t count = std::max<int64_t>(choice.selectCount, 1);
  auto countKeys = [&](const AttentionSequence &sequence) {
    Size blocks =
        host.countGroups(host.add(sequence.keys, leadingKeys), keysPerBlock);
    blocks = host.max(blocks, host.countGroups(problem.countTokens(sequence),
                                               choice.selectSize));
    return host.mul(host.max(blocks, count), keysPerBlock);
  };
  KernelBatch batch(problem, {true, leadingKeys, countKeys});
  host.require(host.atMost(batch.mostKeys, kMaxCompressedKeys),
               "on Ascend, expected a sequence to have at most {} windows, "
               "rounded up to whole blocks, but found {}",
               {kMaxCompressedKeys, batch.mostKeys});

  auto getBlock = [&](const Size &t) { return host.div(t, choice.selectSize); };
  DeviceView blocks =
      DeviceView::iota(host, host.div(batch.mostKeys, keysPerBlock));
  DeviceView kept = areKept(
      choice, blocks,
      DeviceView::tabulate(host, batch.mostQueries, getBlock).unsqueeze(1));
  Value blockEnds =
      host.mapArray(batch.keyEnds, batch.sequences, [&](const Size &end) {
        return host.div(end, keysPerBlock);
      });

  Size queries = batch.queries.total;
  auto out = DeviceView::allocate(host, problem.q.getElementType(),
                                  {queries, problem.heads, problem.valueSize});
  auto best = DeviceView::allocate(host, host.b.getI32Type(),
                                   {queries, problem.keyHeads, count});
  DeviceView max = batch.allocateStatistic(), sum = batch.allocateStatistic();
  callOperator(host, "NsaCompressAttention",
               {batch.queries.pack(problem.q), batch.keys.pack(problem.k),
                batch.keys.pack(problem.v),
                hideFutureWindows(problem, batch, leadingKeys), kept,
                batch.queryEnds, batch.keyEnds, blockEnds, problem.scale,
                problem.heads, keys.blockSize, keys.stride, choice.selectSize,
                count, max, sum, out, best});

  // A query that sees no window has got the leading key's zeros, or else the
  // mean of all values.
  DeviceView hasKeys = seesWindow(problem, batch);
  if (leadingKeys == 0)
    out = where(hasKeys, out, out.getScalar(0));
  batch.queries.unpack(out, {host, results[0]}, 0);
  DeviceView lse = batch.getLogSum(max, sum, /*isSlabs=*/true);
  batch.queries.unpack(where(hasKeys.at(2, 0), lse, lse.getScalar(-kInfinity)),
                       {host, results[1]}, -kInfinity);
  if (choice.selectCount > 0)
    batch.queries.unpack(listBlocks(best, batch.mapPositions(getBlock)),
                         {host, results[2]}, -1);
}

void CompressAttentionOp::lowerToAscend(HostCodeBuilder &host, Adaptor,
                                        ArrayRef<DeviceResult> results) {
  AttentionProblem problem(host, *this);
  BlockChoice choice = BlockChoice::of(*this);
  host.b.branch(
      problem.isDecoding(), [&] { decode(*this, problem, results); },
      [&] { launchCompressAttention(problem, choice, results); });
}

/// CANN has no gradient of its own for this branch.
void CompressAttentionGradOp::lowerToAscend(HostCodeBuilder &host, Adaptor,
                                            ArrayRef<DeviceResult> results) {
  AttentionProblem problem(host, *this);
  constexpr int64_t leadingKeys = 1;
  auto countKeys = [&](const AttentionSequence &sequence) {
    return host.add(sequence.keys, leadingKeys);
  };
  KernelBatch batch(problem, {true, leadingKeys, countKeys});
  KernelGradient tensors(problem, batch, results);
  DeviceView hidden = hideFutureWindows(problem, batch, leadingKeys);
  launchFlashGradient(problem, batch, tensors, FlashMask::full(hidden),
                      seesWindow(problem, batch).at(2, 0));
  tensors.unpack();
}
