//===- Problem.cpp - An attention op, as host code sees it ----------------===//

#include "Conversion/NSAToAscend/Attention/Problem.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::nsa;

/// The most queries of one sequence that CANN calls decoding.
static constexpr int64_t kMaxDecodingQueries = 4;

static Value buildScale(CodeBuilder &b, FloatAttr given, const Size &headSize) {
  auto constant = [&](double number) -> Value {
    return arith::ConstantOp::create(b, b.getF64FloatAttr(number));
  };
  if (given)
    return constant(given.getValueAsDouble());
  Value size =
      b.createOrFold<arith::IndexCastOp>(b.getI64Type(), b.index(headSize));
  Value root = b.createOrFold<math::SqrtOp>(
      b.createOrFold<arith::SIToFPOp>(b.getF64Type(), size));
  return b.createOrFold<arith::DivFOp>(constant(1), root);
}

AttentionProblem::AttentionProblem(HostCodeBuilder &host,
                                   const AttentionView &op)
    : host(host), op(op), q(host, host.getDeviceOperand(*op.q)),
      k(host, host.getDeviceOperand(*op.k)),
      v(host, host.getDeviceOperand(*op.v)), heads(q.getSize(1)),
      keyHeads(k.getSizes().end()[-2]),
      group(host.div(heads, host.max(keyHeads, 1))), headSize(q.getSize(2)),
      valueSize(v.getSizes().back()),
      scale(buildScale(host.b, op.scale, headSize)) {
  if (op.lens)
    sequences = host.getOperandShape(*op.lens).front();
  if (op.pages)
    pageSize = k.getSize(1);
  Size rows = host.product(k.getSizes().drop_back(2));
  k = k.reshape({rows, keyHeads, headSize});
  v = v.reshape({rows, keyHeads, valueSize});
}

Shape AttentionProblem::forEachSequence(const Shape &state,
                                        SequenceStep step) const {
  // Without heads or blocks, all queries get what padding gets.
  Condition isVoid = host.equal(heads, 0);
  if (op.blocks)
    isVoid =
        host.either(isVoid, host.isEmpty(host.getOperandShape(*op.blocks)));

  // The loop carries the sequence's first token, query and row after `state`.
  auto visit = [&](const Size &index, const Shape &carried) {
    ArrayRef<Size> begins = ArrayRef(carried).take_back(3);
    auto readLength = [&](OpOperand *list, const Size &begin) {
      return getSequenceLength(host, op.keys.seqLenType, begin,
                               host.readEntry(list->getOperandNumber(), index));
    };
    Size tokens = op.lens ? readLength(op.lens, begins[0]) : q.getSize(0);
    Size queries = op.queries ? readLength(op.queries, begins[1]) : tokens;
    Size rows = op.keys.countRows(host, tokens);
    Shape before(carried.begin(), carried.end() - begins.size());
    Shape after = host.choose(
        host.either(isVoid, host.equal(queries, 0)), [&] { return before; },
        [&] {
          return step({index, tokens, queries, rows, begins[2]}, before);
        });
    after.append({host.add(begins[0], tokens), host.add(begins[1], queries),
                  host.add(begins[2], rows)});
    return after;
  };
  Shape carried = state;
  carried.append(3, 0);
  carried =
      op.lens ? host.iterate(sequences, carried, visit) : visit(0, carried);
  carried.pop_back_n(3);
  return carried;
}

Size AttentionProblem::locateRow(const QueriedSequence &sequence,
                                 const Size &row) const {
  if (!op.pages)
    return host.add(sequence.firstRow, row);
  Size column = host.div(row, host.max(pageSize, 1));
  Size page =
      host.readEntry(op.pages->getOperandNumber(), {sequence.index, column});
  return host.add(host.mul(host.sub(page, column), pageSize), row);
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
  return host.atMost(q.getSize(0), host.mul(sequences, kMaxDecodingQueries));
}
