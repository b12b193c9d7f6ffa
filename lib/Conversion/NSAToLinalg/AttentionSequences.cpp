//===- AttentionSequences.cpp - The sequences of an attention op ----------===//

#include "Conversion/NSAToLinalg/AttentionSequences.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::nsa;

AttentionSequences::AttentionSequences(const AttentionView &op, CodeBuilder &b,
                                       IRShapeEvaluator &sizes)
    : op(op), b(b), sizes(sizes) {
  Shape q = sizes.getOperandShape(*op.q), v = sizes.getOperandShape(*op.v);
  tokens = q[0], heads = q[1], headSize = q[2];
  keyHeads = v.end()[-2], valueSize = v.back();
  group = sizes.div(heads, sizes.max(keyHeads, 1));
  count = op.lens ? sizes.getOperandShape(*op.lens).front() : Size(1);
  if (op.pages)
    pageSize = sizes.max(v[1], 1);
}

Values AttentionSequences::forEach(ValueRange state, Step step) const {
  if (!op.lens)
    return step({0, 0, tokens, 0, 0, op.keys.countRows(sizes, tokens)}, state);
  auto visit = [&](Value number, ValueRange carried) {
    Value firstToken = carried[0], firstQuery = carried[1],
          firstKey = carried[2];
    auto readLength = [&](OpOperand *list, Value begin) {
      return getSequenceLength(
          sizes, op.keys.seqLenType, begin,
          sizes.readEntry(list->getOperandNumber(), Size(number)));
    };
    Size length = readLength(op.lens, firstToken);
    Size queries = op.queries ? readLength(op.queries, firstQuery) : length;
    Size keys = op.keys.countRows(sizes, length);
    Values next = {b.add(firstToken, length), b.add(firstQuery, queries),
                   b.add(firstKey, keys)};
    next.append(step(
        {number, firstQuery, queries, b.sub(length, queries), firstKey, keys},
        carried.drop_front(3)));
    return next;
  };
  Values carried(3, b.index(0));
  llvm::append_range(carried, state);
  carried = b.loop(0, count, carried, visit);
  return llvm::to_vector(llvm::drop_begin(carried, 3));
}

Value AttentionSequences::getScale() const {
  if (op.scale)
    return arith::ConstantOp::create(b, op.scale);
  Value size =
      b.createOrFold<arith::IndexCastOp>(b.getI64Type(), b.max(headSize, 1));
  Value root = b.createOrFold<math::SqrtOp>(
      b.createOrFold<arith::SIToFPOp>(b.getF64Type(), size));
  return b.createOrFold<arith::DivFOp>(
      arith::ConstantOp::create(b, b.getF64FloatAttr(1)), root);
}

std::pair<Value, Value> AttentionSequences::locateKey(const Size &sequence,
                                                      const Size &key) const {
  Value column = b.div(key, pageSize);
  return {
      sizes.readEntry(op.pages->getOperandNumber(), {sequence, column}).value,
      b.rem(key, pageSize)};
}

Value AttentionSequences::countSharedTokens(const BlockChoice &choice,
                                            Value key, Value block) {
  // Counted from the block's first token, and clipped so that nothing
  // overflows.
  Value start = b.mul(b.sub(key, int64_t{choice.isShifted}), op.keys.stride);
  start = b.sub(start, b.mul(block, choice.selectSize));
  Value inWindow = b.add(b.min(start, 0), op.keys.blockSize);
  Value inBlock = b.sub(choice.selectSize, b.max(start, 0));
  return b.max(b.min(inWindow, inBlock), 0);
}

Value AttentionSequences::isKept(const BlockChoice &choice, Value block,
                                 Value last) {
  Value isFirst = b.less(block, choice.keepFirst);
  return b.either(isFirst, b.less(b.sub(last, block), choice.keepLast));
}
