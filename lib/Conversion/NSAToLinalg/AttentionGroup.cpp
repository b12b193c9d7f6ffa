//===- AttentionGroup.cpp - Attention of one key head ---------------------===//

#include "Conversion/NSAToLinalg/AttentionGroup.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cfloat>

using namespace mlir;
using namespace mlir::nsa;

AttentionGroup::AttentionGroup(TensorBuilder &b, IRShapeEvaluator &sizes,
                               AttentionSequences &sequences,
                               const AttentionSequence &sequence, Value keyHead)
    : b(b), sizes(sizes), sequences(sequences), sequence(sequence),
      keyHead(keyHead) {}

Value AttentionGroup::constant(double value) {
  return arith::ConstantOp::create(b, b.getF64FloatAttr(value));
}

Value AttentionGroup::getPosition() {
  return b.add(b.getLoopIndex(Query), sequence.firstPosition);
}

Value AttentionGroup::sliceQueries(Value tensor) {
  Value firstHead = b.mul(keyHead, sequences.group);
  return b.extractSlice(tensor, {{0, sequence.firstQuery, sequence.queries},
                                 {1, firstHead, sequences.group}});
}

Value AttentionGroup::sliceKeyHead(Value tensor, const Size &first,
                                   const Size &rows) {
  return b.extractSlice(tensor, {{0, first, rows}, {1, keyHead}});
}

Value AttentionGroup::readKeys(OpOperand &operand) {
  if (!sequences.op.pages)
    return b.convertFloats(
        sliceKeyHead(operand.get(), sequence.firstKey, sequence.keys),
        b.getF64Type());
  Value rows = b.createEmpty(
      {sequence.keys, sizes.getOperandShape(operand).back()}, b.getF64Type());
  return b.createGeneric({}, Indexed(rows), [&](ValueRange) {
    auto [page, row] = sequences.locateKey(sequence.number, b.getLoopIndex(0));
    Value element = tensor::ExtractOp::create(
        b, operand.get(), ValueRange{page, row, keyHead, b.getLoopIndex(1)});
    return b.convertFloat(element, b.getF64Type());
  });
}

Value AttentionGroup::contract(const Indexed &lhs, const Indexed &rhs,
                               ArrayRef<Size> shape, ArrayRef<int> loops) {
  return b.addProducts(lhs, rhs, {b.createZeros(shape, b.getF64Type()), loops});
}

/// How often each query sees each key, as [queries, keys].
Value AttentionGroup::countSightings() {
  enum : uint8_t { Row = 1, Place };
  const AttentionView &op = sequences.op;
  SmallVector<Indexed, 1> lists;
  if (op.blocks)
    lists.push_back(
        {sliceKeyHead(op.blocks->get(), sequence.firstQuery, sequence.queries),
         {Query, Place}});
  Value counts =
      b.createZeros({sequence.queries, sequence.keys}, b.getF64Type());
  return b.createGeneric(lists, Indexed(counts), [&](ValueRange elements) {
    Value key = b.getLoopIndex(Row);
    auto [first, end] = op.keys.getVisibleRows(sizes, getPosition());
    Value isSeen = b.less(b.sub(first, 1), key);
    isSeen = b.both(isSeen, b.less(key, end));
    if (op.blocks) {
      Value block =
          arith::IndexCastOp::create(b, b.getIndexType(), elements[0]);
      isSeen = b.both(isSeen, b.equal(block, b.div(key, op.keys.selectSize)));
    }
    // Upstream's fusion miscompiles a parallel op that reads its destination.
    Value count = op.blocks ? elements.back() : constant(0);
    return b.select(isSeen, arith::AddFOp::create(b, count, constant(1)),
                    count);
  });
}

Value AttentionGroup::getLogits() {
  Shape shape = {sequence.queries, sequences.group, sequence.keys};
  Indexed q(sliceQueries(sequences.op.q->get()), {Query, Head, Channel});
  Value products = contract(q, {readKeys(*sequences.op.k), {Key, Channel}},
                            shape, {Query, Head, Key});
  Value scale = sequences.getScale();
  Indexed inputs[] = {Indexed(products), {countSightings(), {Query, Key}}};
  return b.createGeneric(
      inputs, Indexed(b.createEmpty(shape, b.getF64Type())),
      [&](ValueRange elements) {
        Value count = elements[1], logCount = math::LogOp::create(b, count);
        Value logit = arith::AddFOp::create(
            b, arith::MulFOp::create(b, elements[0], scale), logCount);
        // A key that is not seen may hold NaN.
        Value isSeen = arith::CmpFOp::create(b, arith::CmpFPredicate::OGT,
                                             count, constant(0));
        return b.select(isSeen, logit, logCount);
      });
}

Value AttentionGroup::getProbabilities(Value logits, Value lse) {
  Value empty = b.createEmpty(
      {sequence.queries, sequences.group, sequence.keys}, b.getF64Type());
  return b.createGeneric(
      {Indexed(logits), Indexed(lse)}, Indexed(empty),
      [&](ValueRange elements) -> Value {
        // A query that sees no key has an `lse` of -inf.
        Value finite = arith::MaximumFOp::create(
            b, b.convertFloat(elements[1], b.getF64Type()), constant(-DBL_MAX));
        return math::ExpOp::create(
            b, arith::SubFOp::create(b, elements[0], finite));
      });
}

Values
nsa::forEachGroup(TensorBuilder &b, IRShapeEvaluator &sizes,
                  const AttentionView &op, ValueRange results,
                  function_ref<Values(AttentionGroup &, ValueRange)> step) {
  AttentionSequences sequences(op, b, sizes);
  return sequences.forEach(results, [&](const AttentionSequence &sequence,
                                        ValueRange state) {
    Size groups =
        sizes.select(sizes.equal(sequence.queries, 0), 0, sequences.keyHeads);
    return b.loop(0, groups, state, [&](Value keyHead, ValueRange state) {
      AttentionGroup group(b, sizes, sequences, sequence, keyHead);
      return step(group, state);
    });
  });
}
