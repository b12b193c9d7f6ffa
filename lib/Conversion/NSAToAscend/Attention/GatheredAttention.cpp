//===- GatheredAttention.cpp - Decoding with the general operators --------===//

#include "Conversion/NSAToAscend/Attention/Blocks.h"
#include "Conversion/NSAToAscend/Attention/Decoding.h"

using namespace mlir;
using namespace mlir::nsa;

static DeviceView uploadSize(HostCodeBuilder &host, const Size &size) {
  return DeviceView::ofScalar(host, host.b.mixed(size));
}

/// Where `rows` of each query's sequence are in `k` and `v`.
static DeviceView locateRows(const QueryList &queries, const DeviceView &rows) {
  const AttentionProblem &problem = queries.problem;
  HostCodeBuilder &host = problem.host;
  if (!problem.op.pages)
    return rows + queries.getFirstRows().permute({0, -1, -1});
  DeviceView table = queries.getPages();
  DeviceView start =
      DeviceView::tabulate(host, table.getSize(0), [&](const Size &query) {
        return host.mul(query, table.getSize(1));
      }).permute({0, -1, -1});
  DeviceView pageSize = uploadSize(host, problem.pageSize);
  DeviceView column = applyOperator("FloorDivide", {rows, pageSize});
  DeviceView page = convertElements(
      gatherRows(table.mergeLeading(), column + start), rows.getElementType());
  return (page - column) * pageSize + rows;
}

/// Attends to `rows` of each query's sequence where `isSeen`. Both
/// broadcast to [queries, N, keys]. Sets `out` and `lse`, and gives the
/// probabilities as [queries, N, H / N, keys].
static DeviceView attendToRows(const QueryList &list, const DeviceView &rows,
                               const DeviceView &isSeen,
                               ArrayRef<DeviceResult> results) {
  const AttentionProblem &problem = list.problem;
  HostCodeBuilder &host = problem.host;
  Size queries = list.rows.count;
  // A key that is not seen is read from row 0, which may hold anything.
  DeviceView zero = rows.getScalar(0);
  DeviceView located =
      where(isSeen, locateRows(list, where(isSeen, rows, zero)), zero);
  DeviceView firstHead = located * uploadSize(host, problem.keyHeads);
  DeviceView places =
      firstHead + DeviceView::iota(host, problem.keyHeads).unsqueeze(1);

  Type f32 = host.b.getF32Type();
  Size keys = places.getSize(2), groups = host.mul(queries, problem.keyHeads);
  auto gather = [&](const DeviceView &pool) {
    return gatherRows(pool.mergeLeading(1), places);
  };
  DeviceView q = list.rows.pack(problem.q).reshape(
      {groups, problem.group, problem.headSize});
  DeviceView k = gather(problem.k).reshape({groups, keys, problem.headSize});
  DeviceView scores =
      multiplyMatrices(q, k.permute({0, 2, 1}), f32)
          .reshape({queries, problem.keyHeads, problem.group, keys});
  scores = scores *
           DeviceView::ofScalar(
               host, host.b.createOrFold<arith::TruncFOp>(f32, problem.scale));
  scores = where(isSeen.unsqueeze(2), scores, scores.getScalar(-kInfinity));

  // With these two floors, a query without keys gets 0 and -inf, never NaN.
  DeviceView max = applyOperator(
      "Maximum", {reduceDims("Amax", scores, 3),
                  scores.getScalar(std::numeric_limits<float>::lowest())});
  DeviceView weights = applyOperator("Exp", scores - max);
  DeviceView sum = reduceDims("ReduceSum", weights, 3);
  DeviceView probabilities = applyOperator(
      "Div", {weights, applyOperator("Maximum", {sum, sum.getScalar(1)})});

  DeviceView v = gather(problem.v);
  v = where(isSeen.unsqueeze(3), v, v.getScalar(0));
  DeviceView values = multiplyMatrices(
      convertElements(probabilities, v.getElementType())
          .reshape({groups, problem.group, keys}),
      v.reshape({groups, keys, problem.valueSize}), v.getElementType());
  list.rows.place(values.reshape({queries, problem.heads, problem.valueSize}),
                  {host, results[0]});
  DeviceView lse = max + applyOperator("Log", sum);
  list.rows.place(lse.reshape({queries, problem.heads}), {host, results[1]});
  return probabilities;
}

/// The score of each of `blocks` blocks, from the windows' `probabilities`,
/// [queries, N, windows].
static DeviceView scoreBlocks(const KeyPattern &keys, const BlockChoice &choice,
                              const DeviceView &probabilities,
                              const Size &blocks) {
  HostCodeBuilder &host = probabilities.getHost();
  int64_t perBlock = choice.selectSize / keys.stride;
  int64_t perWindow = keys.blockSize / keys.stride;
  // The strides that each of a block's windows shares with it.
  int64_t span = perBlock + perWindow - 1;
  DeviceView shares = DeviceView::tabulate(host, span, [&](const Size &window) {
    return host.min(host.min(host.add(window, 1), host.sub(span, window)),
                    perWindow);
  });

  // Here the windows of block j begin at j * perBlock + 1.
  Size length = host.add(host.mul(blocks, perBlock), perWindow);
  DeviceView padded = DeviceView::allocate(
      host, probabilities.getElementType(),
      {probabilities.getSize(0), probabilities.getSize(1), length});
  padded.fill(0);
  padded.slice(2, perWindow - choice.isShifted, probabilities.getSize(2))
      .assign(probabilities);
  DeviceView windows =
      padded.slice(2, 1, length).unfold(blocks, span, perBlock);
  return reduceDims("ReduceSum",
                    windows * convertElements(shares, padded.getElementType()),
                    3)
      .at(3, 0);
}

void nsa::gatherCompressAttention(const QueryList &queries,
                                  const BlockChoice &choice,
                                  ArrayRef<DeviceResult> results) {
  const AttentionProblem &problem = queries.problem;
  HostCodeBuilder &host = problem.host;
  const KeyPattern &keys = problem.op.keys;
  DeviceView windows = DeviceView::iota(
      host, host.max(keys.countRows(host, queries.mostTokens), 1));
  DeviceView complete = queries.mapPositions(
      [&](const Size &t) { return keys.getVisibleRows(host, t).second; });
  DeviceView probabilities =
      attendToRows(queries, windows, complete > windows, results);
  if (choice.selectCount == 0)
    return;

  Size count = host.max(host.countGroups(queries.mostTokens, choice.selectSize),
                        choice.selectCount);
  DeviceView scores = scoreBlocks(
      keys, choice, reduceDims("ReduceSum", probabilities, 2).at(2, 0), count);
  DeviceView own = queries.mapPositions(
      [&](const Size &t) { return host.div(t, choice.selectSize); });
  // Future blocks score 0, and the stable sort puts them last.
  DeviceView isKept = areKept(choice, DeviceView::iota(host, count), own);
  DeviceView ranking =
      sortRows(where(isKept, scores.getScalar(kInfinity), scores), true).second;
  queries.rows.place(listBlocks(ranking.slice(2, 0, choice.selectCount), own),
                     {host, results[2]});
}

void nsa::gatherSelectedAttention(const QueryList &queries,
                                  ArrayRef<DeviceResult> results) {
  const AttentionProblem &problem = queries.problem;
  HostCodeBuilder &host = problem.host;
  int64_t size = problem.op.keys.selectSize;
  DeviceView position = queries.mapPositions([](const Size &t) { return t; });
  DeviceView blocks = convertElements(
      queries.rows.pack({host, *problem.op.blocks}), position.getElementType());
  // A skipped block starts in the future, and is too small to overflow.
  DeviceView own =
      queries.mapPositions([&](const Size &t) { return host.div(t, size); });
  DeviceView future = own + own.getScalar(1);
  DeviceView first =
      where(areVisible(blocks, own), blocks, future) * own.getScalar(size);
  DeviceView tokens = (first.unsqueeze(3) + DeviceView::iota(host, size))
                          .reshape({queries.rows.count, problem.keyHeads,
                                    host.mul(blocks.getSize(2), size)});
  attendToRows(queries, tokens, position >= tokens, results);
}
