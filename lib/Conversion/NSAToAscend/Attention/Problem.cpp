//===- Problem.cpp - An attention op, as host code sees it ----------------===//

#include "Conversion/NSAToAscend/Attention/Problem.h"

using namespace mlir;
using namespace mlir::nsa;

/// The most queries of one sequence that CANN calls decoding.
static constexpr int64_t kMaxDecodingQueries = 4;

AttentionProblem::AttentionProblem(HostCodeBuilder &host,
                                   const AttentionView &op)
    : AttentionSequences(op, host.b, host), host(host), q(host, *op.q),
      k(DeviceView(host, *op.k).mergeLeading(2)),
      v(DeviceView(host, *op.v).mergeLeading(2)), scale(getScale()) {}

Shape AttentionProblem::forEachSequence(const Shape &state,
                                        SequenceStep step) const {
  // Without heads or blocks, all queries get what padding gets.
  Condition isVoid = host.equal(heads, 0);
  if (op.blocks)
    isVoid =
        host.either(isVoid, host.isEmpty(host.getOperandShape(*op.blocks)));

  auto visit = [&](const AttentionSequence &sequence, ValueRange before) {
    return host.b.choose(
        host.either(isVoid, host.equal(sequence.queries, 0)),
        [&] { return Values(before); },
        [&] {
          return host.toValues(
              step(sequence, Shape(before.begin(), before.end())));
        });
  };
  Values after = forEach(host.toValues(state), visit);
  return Shape(after.begin(), after.end());
}

Size AttentionProblem::locateRow(const AttentionSequence &sequence,
                                 const Size &row) const {
  if (!op.pages)
    return host.add(sequence.firstKey, row);
  auto [page, rowOnPage] = locateKey(sequence.number, row);
  return host.add(host.mul(page, pageSize), rowOnPage);
}

DeviceView AttentionProblem::groupHeads(const DeviceView &x) const {
  Shape shape(x.getSizes());
  shape[1] = group;
  shape.insert(shape.begin() + 1, keyHeads);
  return x.reshape(shape);
}

Condition AttentionProblem::isDecoding() const {
  if (!op.queries)
    return false;
  return host.atMost(tokens, host.mul(count, kMaxDecodingQueries));
}
