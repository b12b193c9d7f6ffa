//===- Decoding.cpp - Attention for a few queries a sequence --------------===//

#include "Conversion/NSAToAscend/Attention/Decoding.h"

#include "Conversion/NSAToAscend/Attention/Blocks.h"

using namespace mlir;
using namespace mlir::nsa;

QueryList::QueryList(const AttentionProblem &problem, Filter filter)
    : problem(problem), host(problem.host), positions(host.createArray()),
      sequences(host.createArray()), firstRows(host.createArray()) {
  Value places = host.createArray();
  auto addSequence = [&](const AttentionSequence &sequence,
                         const Shape &before) {
    return host.iterate(sequence.queries, before, [&](Size query, Shape state) {
      Size position = host.add(sequence.firstPosition, query);
      Condition isListed = filter ? filter(position) : true;
      host.b.branch(isListed, [&] {
        host.append(places, state[0]);
        host.append(positions, position);
        host.append(sequences, sequence.number);
        host.append(firstRows, sequence.firstKey);
      });
      return Shape{
          host.add(state[0], 1),
          host.add(state[1], host.select(isListed, 1, 0)),
          host.max(state[2], host.select(isListed, host.add(position, 1), 0))};
    });
  };
  Shape totals = problem.forEachSequence({0, 0, 0}, addSequence);
  allQueries = totals[0];
  rows.count = rows.total = totals[1];
  mostTokens = totals[2];
  if (filter)
    rows.opRows = DeviceView::ofArray(host, places, rows.count);
}

Value QueryList::listPositions(function_ref<Size(const Size &)> entry) const {
  return host.mapArray(positions, rows.count, entry);
}

DeviceView
QueryList::mapPositions(function_ref<Size(const Size &)> entry) const {
  return DeviceView::ofArray(host, listPositions(entry), rows.count)
      .permute({0, -1, -1});
}

DeviceView QueryList::getPages() const {
  return gatherRows({host, *problem.op.pages},
                    DeviceView::ofArray(host, sequences, rows.count));
}

DeviceView QueryList::getFirstRows() const {
  return DeviceView::ofArray(host, firstRows, rows.count);
}

using QueryServer = function_ref<void(const QueryList &)>;

/// Gives the queries that `fit` to CANN's kernel, if that `takesOp`, and the
/// others to `gather`. Then it fills the padding of `results`.
static void splitQueries(const AttentionProblem &problem, Condition takesOp,
                         QueryList::Filter fits, QueryServer launch,
                         QueryServer gather, ArrayRef<DeviceResult> results) {
  HostCodeBuilder &host = problem.host;
  auto isForKernel = [&](const Size &t) { return host.both(takesOp, fits(t)); };
  auto isLeft = [&](const Size &t) {
    return host.equal(host.select(isForKernel(t), 1, 0), 0);
  };
  QueryList left(problem, takesOp.isFalse() ? QueryList::Filter() : isLeft);
  host.b.unless(host.equal(left.rows.count, 0), [&] { gather(left); });
  if (!takesOp.isFalse()) {
    QueryList taken(problem, isForKernel);
    host.b.unless(host.equal(taken.rows.count, 0), [&] { launch(taken); });
  }
  constexpr double padding[] = {0, -kInfinity, -1};
  for (auto [result, number] : llvm::zip(results, padding))
    fillPadding({host, result}, left.allQueries, number);
}

static Condition isMultiple(HostCodeBuilder &host, const Size &size,
                            int64_t unit) {
  return host.equal(host.mul(host.div(size, unit), unit), size);
}

/// A pool as the kernels take it, with the heads of a row side by side.
static DeviceView mergeHeads(const AttentionProblem &problem, OpOperand *pool) {
  HostCodeBuilder &host = problem.host;
  DeviceView view(host, *pool);
  return view.reshape({view.getSize(0), view.getSize(1),
                       host.product(view.getSizes().take_back(2))});
}

/// The kernel always keeps the first block and the last two, and has the
/// shifted scores. It counts only the blocks that a window reaches, which may
/// lack the query's own, and needs `select_count` of them.
void nsa::decode(CompressAttentionOp op, const AttentionProblem &problem,
                 ArrayRef<DeviceResult> results) {
  HostCodeBuilder &host = problem.host;
  const KeyPattern &keys = problem.op.keys;
  BlockChoice choice = BlockChoice::of(op);
  Condition takesOp = false;
  if (op.getPages() && op.getLse().use_empty() && choice.isShifted &&
      choice.keepFirst == 1 && choice.keepLast == 2)
    takesOp = host.allOf(
        {host.atMost(problem.headSize, 192),
         host.atMost(problem.valueSize, 128),
         isMultiple(host, problem.pageSize, 16),
         host.atMost(problem.pageSize, 128),
         host.atMost(problem.q.getSize(0), 10000),
         host.atMost(host.product(problem.k.getSizes()), UINT32_MAX)});
  auto countWindows = [&](const Size &t) {
    return keys.getVisibleRows(host, t).second;
  };
  auto getBlock = [&](const Size &t) { return host.div(t, choice.selectSize); };
  auto fits = [&](const Size &t) {
    Size windows = countWindows(t), own = getBlock(t);
    Size lastReached = host.add(host.mul(windows, keys.stride),
                                keys.blockSize - keys.stride - 1);
    return host.allOf({host.equal(getBlock(lastReached), own),
                       host.atMost(choice.selectCount - 1, own),
                       host.atMost(own, 4095), host.atMost(windows, 8192)});
  };

  auto launch = [&](const QueryList &queries) {
    DeviceView result(host, results[0]), out = queries.rows.allocateFor(result);
    auto best = DeviceView::allocate(
        host, host.b.getI32Type(),
        {queries.rows.count, problem.keyHeads, choice.selectCount});
    callOperator(
        host, "NsaCompressAttentionInfer",
        {queries.rows.pack(problem.q), mergeHeads(problem, problem.op.k),
         mergeHeads(problem, problem.op.v),
         convertElements(queries.getPages(), host.b.getI32Type()),
         queries.listPositions([](const Size &) { return 1; }),
         queries.listPositions(countWindows),
         queries.listPositions([&](const Size &t) { return host.add(t, 1); }),
         problem.heads, problem.keyHeads, choice.selectSize, choice.selectCount,
         keys.blockSize, keys.stride, problem.scale, problem.pageSize, out,
         best});
    queries.rows.place(out, result);
    queries.rows.place(listBlocks(best, queries.mapPositions(getBlock)),
                       {host, results[2]});
  };
  auto gather = [&](const QueryList &queries) {
    gatherCompressAttention(queries, choice, results);
  };
  splitQueries(problem, takesOp, fits, launch, gather, results);
}

/// The kernel takes only regular lists. It reads the first key head's list for
/// all heads, so it is launched for each.
void nsa::decode(SelectedAttentionOp op, const AttentionProblem &problem,
                 ArrayRef<DeviceResult> results) {
  HostCodeBuilder &host = problem.host;
  int64_t selectSize = op.getSelectSize();
  Condition takesOp = false;
  if (op.getPages() && op.getLse().use_empty() && host.hasRegularBlocks() &&
      problem.hasPositiveScale())
    takesOp = host.allOf(
        {host.equal(problem.headSize, 192), host.equal(problem.valueSize, 128),
         isMultiple(host, problem.pageSize, 64),
         host.atMost(problem.pageSize, 128), host.atMost(problem.group, 16),
         host.atMost(problem.keyHeads, 256),
         host.atMost(problem.q.getSize(0), 3072)});

  auto launch = [&](const QueryList &queries) {
    DeviceView result(host, results[0]), out = queries.rows.allocateFor(result);
    DeviceView q = queries.rows.pack(problem.q);
    DeviceView blocks = queries.rows.pack({host, *problem.op.blocks});
    DeviceView pages = convertElements(queries.getPages(), host.b.getI32Type());
    Value ones = queries.listPositions([](const Size &) { return 1; });
    Value lengths =
        queries.listPositions([&](const Size &t) { return host.add(t, 1); });
    host.b.repeat(0, problem.keyHeads, [&](const Size &head) {
      bool isOnlyHead = problem.keyHeads.known == 1;
      DeviceView all = isOnlyHead ? out : queries.rows.allocateFor(result);
      callOperator(
          host, "NsaSelectedAttentionInfer",
          {q, mergeHeads(problem, problem.op.k),
           mergeHeads(problem, problem.op.v),
           blocks.slice(1, head, 1).broadcast(blocks.getSizes()).toTensor(),
           pages, ones, lengths, problem.heads, problem.keyHeads, selectSize,
           blocks.getSize(2), problem.pageSize, problem.scale, all});
      Size first = host.mul(head, problem.group);
      if (!isOnlyHead)
        out.slice(1, first, problem.group)
            .assign(all.slice(1, first, problem.group));
    });
    queries.rows.place(out, result);
  };
  auto gather = [&](const QueryList &queries) {
    gatherSelectedAttention(queries, results);
  };
  splitQueries(
      problem, takesOp, [](const Size &) { return true; }, launch, gather,
      results);
}
